import { canShareData, getAutomationKey, normalizeName } from '../../definition/catalog.ts';
import { isReviewStep } from '../../definition/step-kinds.ts';
import { findClosestMatch, formatSuggestion } from '../../definition/suggest.ts';
import type { Definition } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import type { Actor, Run } from '../run.ts';
import { type AnswerResult, answerRun } from '../runs/answer-run.ts';
import { endRun, listDescendants, supersedeRun } from '../runs/lifecycle.ts';
import { buildReplacementRun, resolveCurrentStep } from '../runs/rerun-step.ts';
import { getInvalidFileReason, isPaused, startRun } from '../runs/start-run.ts';
import { checkNote, createAlreadyEndedError } from '../runs/validation.ts';
import { recordReviewDecision } from './auto-answer.ts';

const isSendBackTarget = (run: Run): boolean => !isReviewStep(run) && run.state !== 'not-selected';

/** Lists the newest run of each ancestor step of `run` that can receive a send-back, nearest first. */
export function listSendBackTargets(work: UnitOfWork, run: Run, afterSeq = 0): Run[] {
  const ancestorIds = new Set(run.parents);
  const runsByStep = new Map<string, Run>();
  for (const earlierRun of work.listRunsAfter(run.chain, afterSeq).toReversed()) {
    if (!ancestorIds.has(earlierRun.id)) continue;
    for (const parent of earlierRun.parents) ancestorIds.add(parent);
    if (
      isSendBackTarget(earlierRun) &&
      canShareData(work.catalog.team, run.repository, earlierRun.repository) &&
      !runsByStep.has(getAutomationKey(earlierRun))
    )
      runsByStep.set(getAutomationKey(earlierRun), earlierRun);
  }
  return [...runsByStep.values()];
}

/** Finds the target: `to`, else the definition's default, else the branch author, else the nearest step. */
export function findSendBackTarget(
  work: UnitOfWork,
  run: Run,
  { sendBack }: Definition,
  to?: string,
): Run | undefined {
  const name = to ?? (sendBack ? sendBack.to : undefined) ?? run.previous?.author ?? undefined;
  const matchesTarget = (candidate: Run): boolean =>
    name === undefined
      ? candidate.answeredBy?.kind !== 'rule'
      : normalizeName(candidate.name) === normalizeName(name);
  // The target is almost always near `run`, so search that range first to avoid loading a long chain in full.
  const nearbyRuns =
    name === undefined
      ? work.getRunsById(run.parents)
      : [work.findLatestRun(run.chain, name, undefined, run.seq) ?? []].flat();
  const afterSeq = Math.min(run.seq, ...nearbyRuns.map(({ seq }) => seq)) - 1;
  return (
    listSendBackTargets(work, run, afterSeq).find(matchesTarget) ??
    listSendBackTargets(work, run).find(matchesTarget)
  );
}

export const getSendBackCount = (work: UnitOfWork, target: Run): number =>
  work.getChain(target).sendBacks[getAutomationKey(target)] ?? 0;

function requireSendBackTarget(
  work: UnitOfWork,
  run: Run,
  definition: Definition,
  to: string | undefined,
): Run {
  if (!definition.sendBack) throw new AppError('invalid', `"${run.name}" does not offer Send back.`);
  const target = findSendBackTarget(work, run, definition, to);
  if (!target) {
    const name = to ?? definition.sendBack.to;
    if (name === undefined)
      throw new AppError('invalid', 'There is no earlier step in this chain to send it back to.');
    const suggestion = findClosestMatch(
      name,
      listSendBackTargets(work, run).map((candidate) => candidate.name),
    );
    throw new AppError(
      'invalid',
      `"${name}" is not an earlier step of this chain that can receive a send-back.${formatSuggestion(suggestion)}`,
    );
  }
  const { limit } = definition.sendBack;
  if (getSendBackCount(work, target) >= limit) {
    throw new AppError(
      'conflict',
      `Send-back limit reached for "${target.name}" (${limit}/${limit}). Approve or reject instead.`,
    );
  }
  const { entry } = resolveCurrentStep(work.catalog, target);
  if (!entry)
    throw new AppError('not-found', `Automation "${target.name}" not found. Restore its file first.`);
  if (!entry.definition) throw new AppError('invalid', getInvalidFileReason(entry));
  return target;
}

/** Validates before the first change, so that a deadline can catch the error and leave the run waiting. */
export function applySendBack(
  work: UnitOfWork,
  run: Run,
  definition: Definition,
  actor: Actor,
  note: string,
  to?: string,
): void {
  const target = requireSendBackTarget(work, run, definition, to);
  work.updateChain(run, {
    sendBacks: {
      ...work.getChain(run).sendBacks,
      [getAutomationKey(target)]: getSendBackCount(work, target) + 1,
    },
  });
  work.updateRun(run, { note, answeredBy: actor });
  endRun(work, run, 'sent-back', actor);
  supersedeRun(work, target, actor, `"${run.name}" sent it back to "${target.name}"`, 1);
  const resolvedStep = resolveCurrentStep(work.catalog, target);
  const review = {
    feedback: note,
    previousSummary: target.summary,
    round: run.round + 1,
    requestedBy: actor.name,
  };
  const startOptions = { actor, detail: `Sent back from ${run.name}`, isPaused: isPaused(work, target) };
  startRun(
    work,
    { ...buildReplacementRun(work, target, resolvedStep), review },
    resolvedStep.entry,
    startOptions,
  );
}

export function sendBackRun(
  work: UnitOfWork,
  { id, actor, note = '', to, tip }: { id: string; actor: Actor; note?: string; to?: string; tip?: string },
): AnswerResult {
  return answerRun(work, {
    id,
    actor,
    text: note,
    isDuplicate: (run) => run.state === 'sent-back' && run.note === note,
    apply(run, definition) {
      checkNote(note, 'Send back');
      recordReviewDecision(work, run, definition, true);
      // Store the commit so that the next round can show the changes since this review.
      work.updateRun(run, { commit: tip ?? null });
      applySendBack(work, run, definition, actor, note, to);
    },
  });
}

/** Lists the runs that a send-back would supersede, target first. Throws the same errors as the send-back. */
export function previewSendBack(work: UnitOfWork, { id, to }: { id: string; to?: string }): Run[] {
  const run = work.getRun(id);
  const definition = work.getDefinition(run);
  if (run.state !== 'waiting' || !definition) throw createAlreadyEndedError(run);
  const target = requireSendBackTarget(work, run, definition, to);
  return [target, ...listDescendants(work, target)];
}
