// Commands that depend on the parser. They are loaded as one bundle on first use, to keep activation fast.
export { addNextStep } from './automations/create-automation.ts';
export { addTrigger } from './automations/edit-automation.ts';
export { approveRun } from './reviews/approve-run.ts';
export { replayCase, saveCase } from './runs/manage-cases.ts';
export { deleteAutomation } from './automations/delete-automation.ts';
export { duplicateAutomation } from './automations/create-automation.ts';
export { createAutomation } from './automations/create-automation.ts';
export { createFromDocument } from './automations/create-automation.ts';
export { createFromTemplate } from './automations/create-automation.ts';
export { renameAutomation } from './automations/rename-automation.ts';
export { runAutomation } from './automations/run-automation.ts';
export { switchKind } from './automations/edit-automation.ts';
export { previewRunPage } from './automations/run-automation.ts';
