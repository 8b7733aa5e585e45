import type { FieldValues } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import {
  type Actor,
  type ApprovalOutcome,
  EMPTY_RESULT,
  type Run,
  type RunResult,
  pickResult,
} from '../run.ts';
import { endRunAndQueueSuccessors } from '../runs/lifecycle.ts';

/** Ends a review with `reviewResult` merged over the reviewed result. The original stays in `run.previous`. */
export function forwardReviewedResult(
  work: UnitOfWork,
  run: Run,
  actor: Actor,
  outcome: ApprovalOutcome,
  reviewResult: Partial<RunResult> & { fields: FieldValues },
): void {
  const reviewedResult = pickResult(run.previous ?? EMPTY_RESULT);
  // Declared fields are not inherited, so that a field that the review cleared stays cleared.
  const declaredNames = new Set(work.getDefinition(run)?.fields.map(({ name }) => name));
  const inheritedFields = Object.entries(reviewedResult.fields).filter(([name]) => !declaredNames.has(name));
  work.updateRun(run, {
    ...reviewedResult,
    note: null,
    ...reviewResult,
    fields: { ...Object.fromEntries(inheritedFields), ...reviewResult.fields },
    outcome,
    answeredBy: actor,
  });
  endRunAndQueueSuccessors(work, run, 'done', actor);
}
