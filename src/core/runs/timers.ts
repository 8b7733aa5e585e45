import { formatDuration } from '../../definition/describe.ts';
import { isReviewStep } from '../../definition/step-kinds.ts';
import type { Deadline, Definition } from '../../definition/types.ts';
import { incrementUnattendedRunCount } from '../chains/loop-guard.ts';
import { ON_TIME_TOLERANCE_MS } from '../chains/schedules.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError, isAppError } from '../errors.ts';
import { enqueueNotification, notifyRunEvent } from '../notifications/enqueue-notifications.ts';
import { forwardReviewedResult } from '../reviews/forward-result.ts';
import { applyRejection } from '../reviews/reject-run.ts';
import { applySendBack } from '../reviews/send-back.ts';
import type { Actor, Run } from '../run.ts';
import { toIsoString } from './expression-context.ts';
import { endRunAndQueueSuccessors, setTimers } from './lifecycle.ts';
import { checkFields, getRunFields } from './validation.ts';

const DEADLINE_ACTOR: Actor = { kind: 'deadline', name: 'deadline' };
/** The delay before a missed deadline acts, so that a returning user has time to answer. */
const GRACE_PERIOD_MS = 10 * 60_000;

export interface RunTimersCommand {
  id: string;
  /** The runner's start time. */
  upSince: number;
  /** The current commit of the chain's branch. */
  tip?: string;
}

function applyDeadlineAction(
  work: UnitOfWork,
  run: Run,
  definition: Definition,
  { action, afterMs }: Deadline,
  tip: string | undefined,
): void {
  const note = `No answer within ${formatDuration(afterMs)}.`;
  if (definition.destinations.length > 0)
    throw new AppError('invalid', 'A destination must be chosen manually.');
  if (action === 'send-back') return applySendBack(work, run, definition, DEADLINE_ACTOR, note);
  if (action === 'reject') return applyRejection(work, run, definition, DEADLINE_ACTOR, note);
  const fields = checkFields(getRunFields(run, definition), {});
  incrementUnattendedRunCount(work, run);
  if (isReviewStep(run))
    return forwardReviewedResult(work, run, DEADLINE_ACTOR, 'skipped', {
      fields,
      note,
      commit: tip ?? run.previous?.commit ?? null,
    });
  work.updateRun(run, { fields, note, answeredBy: DEADLINE_ACTOR });
  endRunAndQueueSuccessors(work, run, 'done', DEADLINE_ACTOR);
}

function handleDeadline(
  work: UnitOfWork,
  run: Run,
  definition: Definition,
  deadline: Deadline,
  { upSince, tip }: RunTimersCommand,
): void {
  const wasMissed =
    deadline.action !== 'wait' && (run.actAt ?? 0) < Math.max(upSince, work.now - ON_TIME_TOLERANCE_MS);
  if (run.actAt === run.dueAt) {
    work.appendTimelineEntry(
      run,
      'overdue',
      DEADLINE_ACTOR,
      deadline.escalate === undefined
        ? null
        : `Escalation contact: ${deadline.escalate} (notification only).`,
    );
    notifyRunEvent(work, run, 'overdue');
    if (deadline.escalate?.includes('@'))
      enqueueNotification(work, run, 'overdue', { channel: 'email', target: deadline.escalate });
  }
  setTimers(work, run, { actAt: wasMissed ? work.now + GRACE_PERIOD_MS : null });
  work.addAlert('overdue', run);
  if (wasMissed) {
    work.updateRun(run, {
      reason: `The deadline passed while the runner was inactive. Without an answer, the deadline action "${deadline.action}" runs at ${toIsoString(run.actAt)}.`,
    });
    work.appendTimelineEntry(run, 'postponed', DEADLINE_ACTOR, run.reason);
  } else if (deadline.action !== 'wait') {
    try {
      applyDeadlineAction(work, run, definition, deadline, tip);
    } catch (error) {
      if (!isAppError(error)) throw error;
      work.updateRun(run, {
        reason: `The deadline action "${deadline.action}" failed, so the run is still waiting. ${error.message}`,
      });
      work.appendTimelineEntry(run, 'waits', DEADLINE_ACTOR, run.reason);
    }
  }
}

/**
 * Handles a due snooze, reminder or deadline. Uses the run's current state, which may have changed since the timer
 * was set.
 */
export function processRunTimers(work: UnitOfWork, command: RunTimersCommand): void {
  const run = work.getRun(command.id);
  const definition = work.getDefinition(run);
  const isDue = (time: number | null): boolean => time !== null && time <= work.now;
  if (run.endedAt !== null) return work.updateRun(run, { wakeAt: null });
  if (isDue(run.snoozedUntil ?? run.remindAt)) {
    if (run.snoozedUntil !== null) work.appendTimelineEntry(run, 'woken');
    const remindMs = definition?.remindMs;
    setTimers(work, run, {
      snoozedUntil: null,
      remindAt: remindMs === undefined ? null : work.now + remindMs,
    });
    if (!isDue(run.actAt)) work.addAlert('reminder', run);
  }
  if (isDue(run.actAt) && definition?.deadline)
    handleDeadline(work, run, definition, definition.deadline, command);
  else setTimers(work, run, isDue(run.actAt) ? { actAt: null } : {});
}
