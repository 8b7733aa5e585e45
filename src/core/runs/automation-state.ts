import { type AutomationRef, getAutomationKey } from '../../definition/catalog.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import type { AutomationState } from '../records.ts';
import type { Actor } from '../run.ts';
import { checkCanManage } from '../team/permissions.ts';

export function updateAutomationState(
  work: UnitOfWork,
  automation: AutomationRef,
  changes: AutomationState,
): void {
  work.putRecord('automation', getAutomationKey(automation), {
    ...work.getRecord('automation', getAutomationKey(automation)),
    ...changes,
  });
}

export function setAutomationPaused(
  work: UnitOfWork,
  { automation, paused, actor }: { automation: AutomationRef; paused: boolean; actor: Actor },
): void {
  checkCanManage(work, { scope: automation.scope, name: automation.name }, actor, 'pause or resume it');
  if (paused === (work.getRecord('automation', getAutomationKey(automation))?.paused ?? false)) return;
  updateAutomationState(work, automation, paused ? { paused } : { paused, resumedAt: work.now });
}

/** Records an intentional removal and clears the cursors, so that a later automation with this name has no state. */
export function markAutomationRemoved(work: UnitOfWork, { automation }: { automation: AutomationRef }): void {
  updateAutomationState(work, automation, { paused: false, removedAt: work.now });
  const key = getAutomationKey(automation);
  work.putRecord('schedule', key, undefined);
  for (const cursor of work.listRecords('cursor', key)) work.putRecord('cursor', key, undefined, cursor.key);
}
