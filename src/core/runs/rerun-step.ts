import type { Catalog } from '../../definition/catalog.ts';
import { resetUnattendedRunCounts } from '../chains/loop-guard.ts';
import { type ResolvedStep, resolveStep } from '../chains/successors.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import { type Actor, type Run, isRunOpen } from '../run.ts';
import { canManage, checkCanManage } from '../team/permissions.ts';
import { listDescendants, supersedeRun } from './lifecycle.ts';
import { buildRun, getInvalidFileReason, startRun } from './start-run.ts';

export function getRerunDenialReason(work: UnitOfWork, run: Run): string | undefined {
  const { closedBy } = work.getChain(run);
  if (closedBy !== null) return `The chain is permanently closed because run ${closedBy} was rejected.`;
  if (run.ask) return 'An ask cannot be rerun. The requester must create a new ask.';
  if (isRunOpen(run)) return `Run ${run.id} is still ${run.state}. Stop it first.`;
  if (run.state === 'sent-back' || run.state === 'not-selected') return `A ${run.state} run cannot be rerun.`;
  return run.superseded ? `Run ${run.id} is superseded. Rerun the run that replaced it.` : undefined;
}

/**
 * Any member can rerun a failed run with no open descendants. Other reruns stop runs or discard a decision, so they
 * require `canManage`.
 */
export const canRerun = (work: UnitOfWork, run: Run, actor: Pick<Actor, 'name'>): boolean =>
  canManage(work, run, actor) || (run.state === 'failed' && !listDescendants(work, run).some(isRunOpen));

function prepareRerun(work: UnitOfWork, id: string): { originalRun: Run; resolvedStep: ResolvedStep } {
  const originalRun = work.getRun(id);
  const denialReason = getRerunDenialReason(work, originalRun);
  if (denialReason !== undefined) throw new AppError('conflict', denialReason);
  const resolvedStep = resolveCurrentStep(work.catalog, originalRun);
  const { entry } = resolvedStep;
  if (!entry)
    throw new AppError(
      'not-found',
      `Automation "${originalRun.name}" not found. Restore its file, then rerun.`,
    );
  if (!entry.definition) throw new AppError('invalid', getInvalidFileReason(entry));
  return { originalRun, resolvedStep };
}

export const previewRerun = (work: UnitOfWork, { id }: { id: string }): Run[] =>
  listDescendants(work, prepareRerun(work, id).originalRun);

export function rerunStep(work: UnitOfWork, { id, actor }: { id: string; actor: Actor }): Run {
  const { originalRun, resolvedStep } = prepareRerun(work, id);
  if (!canRerun(work, originalRun, actor)) checkCanManage(work, originalRun, actor, 'rerun it');
  supersedeRun(work, originalRun, actor, `"${originalRun.name}" was rerun`, 0);
  if (actor.insideRun === undefined) resetUnattendedRunCounts(work, originalRun);
  return startRun(work, buildReplacementRun(work, originalRun, resolvedStep), resolvedStep.entry, {
    actor,
    detail: `Rerun of ${originalRun.id}`,
  });
}

/** Resolves the current automation of `run` in its own checkout, or in another if that no longer exists. */
export const resolveCurrentStep = (catalog: Catalog, run: Run): ResolvedStep =>
  resolveStep(catalog, run, catalog.getCheckout(run.checkout)?.exists ? [run.checkout] : []);

/** Builds an unsaved run that replaces `supersededRun` and has the same input. */
export function buildReplacementRun(work: UnitOfWork, supersededRun: Run, resolvedStep: ResolvedStep): Run {
  const { chain, input, previous, parents, review, wasChosen, replay } = supersededRun;
  const run = buildRun(work, { ...resolvedStep, chain, input, previous, parents: [supersededRun] });
  return { ...run, parents, review, wasChosen, replay, supersedes: supersededRun.id };
}
