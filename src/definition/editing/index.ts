export { addTrigger, setFrontMatterKey } from './edit-keys.ts';
export { createAutomationText } from './create-automation.ts';
export { renameReferences } from './rename-references.ts';
export type { TriggerDraft } from '../syntax/write-yaml.ts';
