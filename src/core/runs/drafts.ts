import { LIMITS } from '../../definition/limits.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import type { Draft } from '../run.ts';
import { checkSize } from './validation.ts';

export interface SaveDraftCommand {
  id: string;
  draft: Draft;
}

/** Returns the saved draft, or undefined if it arrived after its own submission and contains no new text. */
export function saveDraft(work: UnitOfWork, { id, draft }: SaveDraftCommand): SaveDraftCommand | undefined {
  checkSize('The draft', JSON.stringify(draft), LIMITS.draftBytes);
  const run = work.getRun(id);
  if (
    run.answeredBy?.via === 'editor' &&
    draft.response !== '' &&
    (run.note ?? run.summary).startsWith(draft.response)
  )
    return undefined;
  const isEmpty =
    draft.response === '' &&
    Object.keys(draft.fields).length === 0 &&
    draft.ticks.join() === run.ticks.join();
  work.putRecord('draft', run.id, isEmpty ? undefined : draft);
  return { id: run.id, draft };
}

/** Saves an answer that lost a conflict as a draft, merged with any existing draft. */
export function saveConflictingDraft(work: UnitOfWork, { id, draft }: SaveDraftCommand): SaveDraftCommand {
  const existingDraft = work.getRecord('draft', id);
  const texts =
    !existingDraft || draft.response.startsWith(existingDraft.response)
      ? [draft.response]
      : existingDraft.response.includes(draft.response)
        ? [existingDraft.response]
        : [existingDraft.response, draft.response];
  const mergedDraft = {
    response: texts.join('\n\n---\n\n'),
    fields: { ...existingDraft?.fields, ...draft.fields },
    ticks: existingDraft?.ticks ?? draft.ticks,
  };
  work.putRecord('draft', id, mergedDraft);
  return { id, draft: mergedDraft };
}

/** Stores the draft of a team server run locally. Deletes it if `draft` is undefined. */
export function putTeamDraft(
  work: UnitOfWork,
  { id, draft }: { id: string; draft: Draft | undefined },
): void {
  checkSize('The draft', JSON.stringify(draft ?? null), LIMITS.draftBytes);
  work.putRecord('draft', id, draft);
}
