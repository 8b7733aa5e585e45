import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import { type Actor, type Run, isRunOpen } from '../run.ts';
import { checkCanManage, getAnswerDenialReason } from '../team/permissions.ts';
import { toIsoString } from './expression-context.ts';
import { setTimers } from './lifecycle.ts';
import { createAlreadyEndedError } from './validation.ts';

const MAX_SNOOZE_MS = 366 * 24 * 3_600_000;

export function snoozeRun(
  work: UnitOfWork,
  { id, actor, forMs }: { id: string; actor: Actor; forMs?: number },
): Run {
  const run = work.getRun(id);
  if (!isRunOpen(run) || !run.inInbox) throw createAlreadyEndedError(run);
  if (forMs !== undefined && forMs > MAX_SNOOZE_MS)
    throw new AppError('invalid', 'A run can be snoozed for at most one year.');
  const definition = work.getDefinition(run);
  if (!definition || getAnswerDenialReason(work, run, definition, actor) !== undefined)
    checkCanManage(work, run, actor, 'snooze a run assigned to someone else');
  const snoozedUntil = forMs === undefined ? null : work.now + Math.ceil(forMs);
  setTimers(work, run, { snoozedUntil });
  work.appendTimelineEntry(
    run,
    snoozedUntil === null ? 'woken' : 'snoozed',
    actor,
    snoozedUntil === null ? null : `Until ${toIsoString(snoozedUntil)}`,
  );
  return run;
}

export function dismissRun(work: UnitOfWork, { id, actor }: { id: string; actor: Actor }): Run {
  const run = work.getRun(id);
  if (run.state !== 'failed' && (isRunOpen(run) || !run.withholds))
    throw new AppError('conflict', `Only a failed run can be dismissed, and ${run.id} is ${run.state}.`);
  if (!run.inInbox) return run;
  work.updateRun(run, { inInbox: false });
  work.appendTimelineEntry(run, 'dismissed', actor);
  return run;
}
