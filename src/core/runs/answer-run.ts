import { isSameUser } from '../../definition/assignees.ts';
import { type Catalog, getAutomationKey } from '../../definition/catalog.ts';
import { getSuccessors } from '../../definition/graph/chain-graph.ts';
import { LIMITS } from '../../definition/limits.ts';
import type { Definition } from '../../definition/types.ts';
import { resetUnattendedRunCounts } from '../chains/loop-guard.ts';
import { startSuccessorRuns } from '../chains/start-successors.ts';
import { type StoreQuery, buildRecordQuery } from '../engine/store-query.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import type { Actor, ClientKind, Draft, Run } from '../run.ts';
import { getAnswerDenialReason } from '../team/permissions.ts';
import { filterDescendants } from './lifecycle.ts';
import { getStartQueries } from './start-run.ts';
import { checkIsPerson, checkSize, createAlreadyEndedError } from './validation.ts';

export interface AnswerResult {
  run: Run;
  started: Run[];
}

/** An answer to a waiting run, with the callbacks specific to its kind. */
export interface AnswerRequest {
  id: string;
  actor: Actor;
  /** The response or the note. */
  text: string;
  /** True if `run` already ended with an identical answer. */
  isDuplicate: (run: Run, definition: Definition) => boolean;
  apply: (run: Run, definition: Definition) => void;
}

/**
 * True if the send-back of `run` started `laterRun`. `laterRun.parents` cannot tell: it is copied from the replaced
 * run.
 */
export const isSentBackBy = (run: Run, laterRun: Run): boolean =>
  run.state === 'sent-back' && laterRun.createdAt === run.endedAt && laterRun.review?.feedback === run.note;

/** Lists the runs that the answer to `run` started, identified by `createdAt`. */
function listRunsStartedBy(work: UnitOfWork, run: Run): Run[] {
  const laterRuns = work
    .listRunsAfter(run.chain, run.seq)
    .filter(({ createdAt }) => createdAt === run.endedAt);
  return filterDescendants(run, laterRuns, (laterRun) => isSentBackBy(run, laterRun));
}

/** True if `draft` can be deleted. A draft that differs from `submittedText` is kept, unless the editor submitted. */
export const isDraftSubmitted = (draft: Draft, via: ClientKind | undefined, submittedText: string): boolean =>
  via === 'editor' || submittedText.startsWith(draft.response);

/** Returns the queries that an answer usually needs, so that the command completes without a retry. */
export const getAnswerQueries = (catalog: Catalog, run: Run): StoreQuery[] => [
  buildRecordQuery('chain', run.chain),
  buildRecordQuery('draft', run.id),
  ...catalog.memoize(`needs after ${run.checkout} ${getAutomationKey(run)}`, () =>
    getSuccessors(catalog, run, [run.checkout]).flatMap(({ entry }) => getStartQueries(entry)),
  ),
];

/** Applies an answer. The first answer wins, an identical repeat is a no-op, and any other throws `conflict`. */
export function answerRun(
  work: UnitOfWork,
  { id, actor, text, isDuplicate, apply }: AnswerRequest,
): AnswerResult {
  checkIsPerson(actor, 'answer');
  checkSize('The response', text, LIMITS.responseBytes);
  const run = work.getRun(id);

  const definition = work.getDefinition(run);
  const buildResult = (started: Run[]): AnswerResult => ({
    run,
    started: started.filter(({ state }) => state !== 'not-selected'),
  });

  if (run.state !== 'waiting' || !definition) {
    const isSameActor = run.answeredBy?.kind === 'person' && isSameUser(run.answeredBy.name, actor.name);
    if (definition && isSameActor && isDuplicate(run, definition))
      return buildResult(listRunsStartedBy(work, run));
    throw createAlreadyEndedError(run);
  }
  const denialReason = getAnswerDenialReason(work, run, definition, actor);
  if (denialReason !== undefined) throw new AppError('forbidden', denialReason);

  resetUnattendedRunCounts(work, run);
  apply(run, definition);
  const draft = work.getRecord('draft', run.id);
  if (draft && isDraftSubmitted(draft, actor.via, text)) work.putRecord('draft', run.id, undefined);
  startSuccessorRuns(work);
  return buildResult(work.getChanges().created);
}

/** Records the approval of `actor`. Returns true once `approvals` distinct users have approved the same `subject`. */
export function recordVote(
  work: UnitOfWork,
  run: Run,
  { approvals }: Definition,
  actor: Actor,
  text: string,
  subject: unknown,
): boolean {
  if (approvals <= 1) return true;
  const newVote = { name: actor.name, text, subject: JSON.stringify(subject) };
  if (
    run.votes.some(
      (vote) => isSameUser(vote.name, newVote.name) && vote.subject === newVote.subject && vote.text === text,
    )
  )
    return false;
  const matchingVotes = run.votes.filter(
    (vote) => vote.subject === newVote.subject && !isSameUser(vote.name, newVote.name),
  );
  if (run.votes.some((vote) => vote.subject !== newVote.subject))
    work.appendTimelineEntry(
      run,
      'changed',
      actor,
      'Earlier approvals were discarded because they were for different values.',
    );
  work.updateRun(run, { votes: [...matchingVotes, newVote] });
  if (run.votes.length >= approvals) return true;
  work.appendTimelineEntry(run, 'agreed', actor, `${run.votes.length} of ${approvals}${text && `: ${text}`}`);
  return false;
}

/**
 * Joins the texts of all votes, each under its author's name. With at most one vote, returns `actorText` unchanged.
 */
export const combineVoteTexts = ({ votes }: Run, actorText: string): string =>
  votes.length <= 1
    ? actorText
    : votes.flatMap(({ name, text }) => (text === '' ? [] : `${name}:\n\n${text}`)).join('\n\n');
