import { evaluateCondition } from '../../definition/expressions/evaluate.ts';
import { isProcessStep, isReviewStep } from '../../definition/step-kinds.ts';
import type { Definition } from '../../definition/types.ts';
import { MAX_UNATTENDED_RUNS, incrementUnattendedRunCount, isLooping } from '../chains/loop-guard.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { emailAssignees, notifyRunEvent } from '../notifications/enqueue-notifications.ts';
import { tryAutoAnswer } from '../reviews/auto-answer.ts';
import { EMPTY_RESULT, type Run, pickResult } from '../run.ts';
import { buildExpressionContext } from './expression-context.ts';
import { endRun, endRunAndQueueSuccessors, setTimers } from './lifecycle.ts';
import { isAllowed } from './versions.ts';

/** Fails a run that cannot start. Once the loop limit is reached, the failure starts no successors. */
export function failRun(work: UnitOfWork, run: Run, reason: string): void {
  const isPastLimit = isLooping(work, run);
  incrementUnattendedRunCount(work, run);
  (isPastLimit ? endRun : endRunAndQueueSuccessors)(work, run, 'failed', null, reason);
}

function holdRun(work: UnitOfWork, run: Run, holdKind: 'unallowed' | 'loop', reason: string): void {
  work.updateRun(run, { state: 'held', inInbox: true, hold: holdKind, reason });
  work.appendTimelineEntry(run, 'held', null, reason);
  work.addAlert('waiting', run);
}

function holdLoopingRun(work: UnitOfWork, run: Run): void {
  const loopEntries = Object.entries(work.getChain(run).streak).filter(
    ([, count]) => count >= MAX_UNATTENDED_RUNS,
  );
  const names = loopEntries.map(([key]) => key.slice(key.indexOf('/') + 1));
  const loopPath = [...names, names[0]].join(' → ');
  holdRun(
    work,
    run,
    'loop',
    `"${run.name}" ran ${MAX_UNATTENDED_RUNS} times without a user's answer in the loop ${loopPath}.`,
  );
}

function waitForAnswer(work: UnitOfWork, run: Run, definition: Definition): void {
  const { remindMs, deadline } = definition;
  const dueAt = deadline ? work.now + deadline.afterMs : null;
  work.updateRun(run, { state: 'waiting' });
  if (tryAutoAnswer(work, run, definition)) return;
  work.updateRun(run, { inInbox: true, dueAt });
  setTimers(work, run, { remindAt: remindMs === undefined ? null : work.now + remindMs, actAt: dueAt });
  work.addAlert('waiting', run);
  notifyRunEvent(work, run, 'waiting');
  emailAssignees(work, run, run.assignees);
}

function skipRun(work: UnitOfWork, run: Run, condition: string): void {
  work.updateRun(run, {
    ...pickResult(run.previous ?? EMPTY_RESULT),
    answeredBy: { kind: 'rule', name: 'skip-if' },
  });
  endRunAndQueueSuccessors(work, run, 'done', run.answeredBy, `Skipped by rule: ${condition}`);
}

/** Moves a new or released `run` to waiting, held, queued, done (skipped) or failed. */
export function scheduleRun(work: UnitOfWork, run: Run, definition: Definition): void {
  const { skipIf } = definition;
  const skipResult =
    skipIf === undefined
      ? { value: false }
      : evaluateCondition(skipIf, buildExpressionContext(work, run, [skipIf]));
  if ('error' in skipResult) failRun(work, run, `Cannot evaluate skip-if "${skipIf}": ${skipResult.error}`);
  else if (work.catalog.team && isReviewStep(definition) && !run.ask && run.assignees.length === 0)
    failRun(work, run, 'This review has no assignees. Add assignees, push, then rerun.');
  else if (isLooping(work, run)) holdLoopingRun(work, run);
  else if (!skipResult.value && !isProcessStep(definition)) waitForAnswer(work, run, definition);
  else if (!skipResult.value && !isAllowed(work, run))
    holdRun(work, run, 'unallowed', 'This version has not been allowed to run here.');
  else {
    incrementUnattendedRunCount(work, run);
    if (skipResult.value) skipRun(work, run, skipIf ?? '');
    else
      work.updateRun(run, {
        state: 'queued',
        reason: work.catalog.team
          ? 'Waiting for an available replica with a checkout of this repository.'
          : null,
      });
  }
}
