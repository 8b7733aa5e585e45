import { normalizeName } from '../../definition/catalog.ts';
import { LIMITS } from '../../definition/limits.ts';
import { isReviewStep } from '../../definition/step-kinds.ts';
import type { FieldValues } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import type { Actor, ApprovalOutcome } from '../run.ts';
import { type AnswerResult, answerRun, combineVoteTexts, recordVote } from '../runs/answer-run.ts';
import { checkFields, checkNote, checkSize, getRunFields, hasSameFieldValues } from '../runs/validation.ts';
import { recordReviewDecision } from './auto-answer.ts';
import { chooseDestination } from './destinations.ts';
import { forwardReviewedResult } from './forward-result.ts';

export interface ApproveCommand {
  id: string;
  actor: Actor;
  outcome: ApprovalOutcome;
  note?: string;
  fields?: FieldValues;
  ticks?: string[];
  /** The label or step name of a destination. */
  to?: string;
  /** `tip` is the current commit of the chain's branch; `commit` is the one that the reviewer saw. */
  tip?: string;
  commit?: string;
}

/** Handles Approve, "Approve, I fixed it" and Skip, the three outcomes that continue the chain. */
export function approveRun(
  work: UnitOfWork,
  { id, actor, outcome, note = '', fields = {}, ticks, to, tip, commit }: ApproveCommand,
): AnswerResult {
  checkSize('The text of the fields', JSON.stringify([fields, ticks]), LIMITS.responseBytes);
  return answerRun(work, {
    id,
    actor,
    text: note,
    isDuplicate(run, definition) {
      const chosenDestination = definition.destinations.find(
        (destination) => destination.to === run.destination,
      );
      const isSameDestination = [chosenDestination?.to, chosenDestination?.label].some(
        (name) => normalizeName(name ?? '') === normalizeName(to ?? ''),
      );
      return (
        run.outcome === outcome &&
        (run.note ?? '') === combineVoteTexts(run, note) &&
        isSameDestination &&
        hasSameFieldValues(run, definition, fields)
      );
    },
    apply(run, definition) {
      if (!isReviewStep(run))
        throw new AppError('invalid', `Run ${run.id} is not a review. Submit it instead.`);
      if (run.ask && outcome !== 'approved')
        throw new AppError('invalid', 'An approval request can only be approved unchanged or rejected.');
      if (outcome === 'fixed') checkNote(note, '"Approve, I fixed it"');
      if (commit !== undefined && commit !== tip)
        throw new AppError(
          'conflict',
          'The branch has moved since you opened the review. Review its changes again.',
        );
      const values = checkFields(getRunFields(run, definition), fields);
      const destination = chooseDestination(work, run, definition, to);
      work.updateRun(run, { ticks: ticks ?? run.ticks });
      if (!recordVote(work, run, definition, actor, note, [values, destination, tip]))
        return work.updateRun(run, { defaults: values });
      if (outcome !== 'skipped') recordReviewDecision(work, run, definition, outcome === 'fixed');
      work.updateRun(run, { destination });
      forwardReviewedResult(work, run, actor, outcome, {
        fields: values,
        note: combineVoteTexts(run, note) || null,
        commit: tip ?? run.previous?.commit ?? null,
      });
    },
  });
}
