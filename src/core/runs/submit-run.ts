import { LIMITS } from '../../definition/limits.ts';
import { isReviewStep, isSubmitStep } from '../../definition/step-kinds.ts';
import type { FieldValues } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import type { Actor } from '../run.ts';
import { type AnswerResult, answerRun, combineVoteTexts, recordVote } from './answer-run.ts';
import { endRunAndQueueSuccessors } from './lifecycle.ts';
import { checkFields, checkSize, getRunFields, hasSameFieldValues } from './validation.ts';

export interface SubmitCommand {
  id: string;
  actor: Actor;
  response?: string;
  fields?: FieldValues;
  ticks?: string[];
}

export function submitRun(
  work: UnitOfWork,
  { id, actor, response = '', fields = {}, ticks }: SubmitCommand,
): AnswerResult {
  checkSize('The text of the fields', JSON.stringify([fields, ticks]), LIMITS.responseBytes);
  return answerRun(work, {
    id,
    actor,
    text: response,
    isDuplicate: (run, definition) =>
      isSubmitStep(run) &&
      run.state === 'done' &&
      run.summary === combineVoteTexts(run, response) &&
      hasSameFieldValues(run, definition, fields),
    apply(run, definition) {
      if (isReviewStep(run))
        throw new AppError(
          'invalid',
          `Run ${run.id} is a review: approve it, skip it, send it back or reject it.`,
        );
      const isFreeText = run.ask?.takesText === true && response.trim() !== '';
      const values = checkFields(
        getRunFields(run, definition).map((field) => (isFreeText ? { ...field, required: false } : field)),
        fields,
      );
      if (run.ask?.buttons.length && !isFreeText && values.answer === undefined) {
        throw new AppError(
          'invalid',
          `Answer with one of ${run.ask.buttons.join(', ')}${run.ask.takesText ? ', or with free text' : ''}.`,
        );
      }
      work.updateRun(run, { ticks: ticks ?? work.getRecord('draft', run.id)?.ticks ?? run.ticks });
      if (!recordVote(work, run, definition, actor, response, values))
        return work.updateRun(run, { defaults: values });
      work.updateRun(run, { summary: combineVoteTexts(run, response), fields: values, answeredBy: actor });
      endRunAndQueueSuccessors(work, run, 'done', actor);
    },
  });
}
