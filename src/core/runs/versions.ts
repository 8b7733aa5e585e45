import {
  type AutomationFile,
  type AutomationRef,
  PERSONAL,
  getAutomationKey,
} from '../../definition/catalog.ts';
import { isProcessStep } from '../../definition/step-kinds.ts';
import type { Definition } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import type { VersionedFiles } from '../records.ts';

/** True for a project automation that executes or sends anything. A `git pull` alone must not cause either. */
export const requiresAllow = ({ scope }: AutomationRef, definition: Definition): boolean =>
  scope !== PERSONAL &&
  (isProcessStep(definition) || definition.notify.length > 0 || definition.deadline?.escalate !== undefined);

/** True if `step.version` may run. Personal automations and versions pushed to a team server always may. */
export const isAllowed = (work: UnitOfWork, step: AutomationRef & { version: string | null }): boolean =>
  step.scope === PERSONAL ||
  work.catalog.team !== undefined ||
  work.getRecord('allowed', getAutomationKey(step), step.version ?? '') !== undefined;

export function getVersionedFiles({ name, text, named, definition }: AutomationFile): VersionedFiles {
  const instructions = definition?.bodyPath === undefined ? {} : { [definition.bodyPath]: definition.body };
  return { own: { [`.automations/${name}.md`]: text, ...instructions }, named };
}

/** Stores `definition` under `entry.version` unless it is already stored. */
export function saveVersion(work: UnitOfWork, entry: AutomationFile, definition: Definition): void {
  if (work.getRecord('definition', entry.version)) return;
  work.putRecord('definition', entry.version, definition);
  if (requiresAllow(entry, definition)) work.putRecord('covered', entry.version, getVersionedFiles(entry));
}
