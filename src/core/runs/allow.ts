import { type AutomationFile, type AutomationRef, getAutomationKey } from '../../definition/catalog.ts';
import { resetUnattendedRunCounts } from '../chains/loop-guard.ts';
import { buildRecordQuery } from '../engine/store-query.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import { type Actor, type Run, isRunOpen } from '../run.ts';
import { checkCanManage } from '../team/permissions.ts';
import { updateAutomationState } from './automation-state.ts';
import { scheduleRun } from './schedule-run.ts';
import { getInvalidFileReason } from './start-run.ts';
import { checkIsPerson } from './validation.ts';
import { isAllowed, requiresAllow, saveVersion } from './versions.ts';

function releaseRun(work: UnitOfWork, run: Run, actor: Actor): void {
  const definition = work.getDefinition(run);
  if (!definition) return;
  if (run.hold === 'loop') resetUnattendedRunCounts(work, run);
  work.updateRun(run, { hold: null, reason: null, inInbox: false, snoozedUntil: null, wakeAt: null });
  work.appendTimelineEntry(run, 'allowed', actor);
  scheduleRun(work, run, definition);
}

function releaseNotifications(work: UnitOfWork, automation: AutomationRef, version: string): void {
  const key = getAutomationKey(automation);
  const heldNotifications = work
    .listRecords('withheld', key)
    .filter(({ value }) => value.version === version);
  work.prefetch(heldNotifications.map(({ key: id }) => buildRecordQuery('delivery', id)));
  for (const { key: id } of heldNotifications) {
    const delivery = work.getRecord('delivery', id);
    if (delivery) work.putRecord('delivery', id, { ...delivery, state: 'pending' });
    work.putRecord('outbox', id, { dueAt: work.now });
    work.putRecord('withheld', key, undefined, id);
  }
  for (const run of work.getRunsById(heldNotifications.map(({ value }) => value.run))) {
    work.updateRun(run, {
      withholds: false,
      inInbox: run.inInbox && (isRunOpen(run) || run.state === 'failed'),
    });
  }
}

/** Allows `version`, and releases only the runs and notifications held for that version. */
function allowVersion(
  work: UnitOfWork,
  automation: AutomationRef,
  version: string,
  actor: Actor,
  holdKinds: Run['hold'][],
): Run[] {
  if (!isAllowed(work, { ...automation, version })) {
    work.putRecord('allowed', getAutomationKey(automation), { at: work.now, by: actor.name }, version);
    updateAutomationState(work, automation, { lastAllowed: version });
    releaseNotifications(work, automation, version);
  }
  const heldRuns = work
    .listOpenRuns(automation)
    .filter((run) => run.version === version && holdKinds.includes(run.hold));
  work.prefetch(heldRuns.map(({ chain }) => buildRecordQuery('chain', chain)));
  for (const run of heldRuns) releaseRun(work, run, actor);
  return heldRuns;
}

/** Allows the version of run `id`, or releases the run from a loop hold. */
export function allowRun(work: UnitOfWork, { id, actor }: { id: string; actor: Actor }): Run {
  checkIsPerson(actor, 'allow');
  const run = work.getRun(id);
  checkCanManage(work, run, actor, 'allow it to continue');
  if (run.hold === 'loop') releaseRun(work, run, actor);
  else if (run.version !== null && (run.hold === 'unallowed' || run.withholds))
    allowVersion(work, run, run.version, actor, ['unallowed']);
  else throw new AppError('conflict', `Run ${run.id} is ${run.state} and has nothing to allow.`);
  return run;
}

/** Allows the current version, which must equal `version` if that is given. Returns the released runs. */
export function allowAutomation(
  work: UnitOfWork,
  { entry, version, actor }: { entry: AutomationFile; version?: string; actor: Actor },
): Run[] {
  checkIsPerson(actor, 'allow');
  if (!entry.definition) throw new AppError('invalid', getInvalidFileReason(entry));
  if (version !== undefined && version !== entry.version) {
    throw new AppError(
      'conflict',
      `"${entry.name}" has changed since it was displayed. Review the new version.`,
    );
  }
  saveVersion(work, entry, entry.definition);
  if (requiresAllow(entry, entry.definition))
    return allowVersion(work, entry, entry.version, actor, ['unallowed', 'loop']);
  const loopingRuns = work.listOpenRuns(entry).filter((run) => run.hold === 'loop');
  for (const run of loopingRuns) releaseRun(work, run, actor);
  return loopingRuns;
}
