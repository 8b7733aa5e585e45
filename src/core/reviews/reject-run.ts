import type { Definition } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import type { Actor, Run } from '../run.ts';
import { type AnswerResult, answerRun } from '../runs/answer-run.ts';
import { endRun } from '../runs/lifecycle.ts';
import { checkNote } from '../runs/validation.ts';
import { recordReviewDecision } from './auto-answer.ts';

export const supportsReject = ({ sendBack }: Definition): boolean => sendBack !== undefined;

/** Rejects `run`, stops the other open runs of its chain and closes the chain permanently. */
export function applyRejection(
  work: UnitOfWork,
  run: Run,
  definition: Definition,
  actor: Actor,
  note: string,
): void {
  if (!supportsReject(definition))
    throw new AppError('invalid', `"${run.name}" does not offer Reject. Stop it instead.`);
  work.updateRun(run, { note, answeredBy: actor });
  endRun(work, run, 'rejected', actor);
  work.updateChain(run, { closedBy: run.id });
  for (const openRun of work.listOpenRunsInChain(run.chain))
    endRun(work, openRun, 'stopped', actor, `The chain was rejected at "${run.name}".`);
}

export function rejectRun(
  work: UnitOfWork,
  { id, actor, note = '' }: { id: string; actor: Actor; note?: string },
): AnswerResult {
  return answerRun(work, {
    id,
    actor,
    text: note,
    isDuplicate: (run) => run.state === 'rejected' && run.note === note,
    apply(run, definition) {
      checkNote(note, 'Reject');
      recordReviewDecision(work, run, definition, true);
      applyRejection(work, run, definition, actor, note);
    },
  });
}
