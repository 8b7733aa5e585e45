import { AppError } from '../../core/errors.ts';
import type { BranchChanges, RunView } from '../../protocol/views.ts';
import { resolveCommit, runGit } from '../../workspace/run-git.ts';
import { getRunBranch, listChangedFiles } from '../execution/worktrees/branches.ts';
import { ensureBranchDirectory } from '../handlers/branches.ts';
import { findProjectCheckout } from './checkouts.ts';
import { type RoutingContext, sendToRunServer } from './forward.ts';

const getRun = (context: RoutingContext, id: string) => sendToRunServer(context, 'runs/get', { id });

/** Finds the branch of a team run in the member's local checkout. */
async function locateBranch(
  context: RoutingContext,
  run: RunView,
  branch: string,
): Promise<{ root: string; head: string }> {
  const root = findProjectCheckout(context, run.team?.projects[0])?.path;
  if (root === undefined)
    throw new AppError('not-found', `Open a checkout of ${run.repository} to see the branch ${branch}.`);
  // Prefer the remote-tracking branch: a local branch of the same name may be behind.
  const tip = (await resolveCommit(root, `origin/${branch}`)) ?? (await resolveCommit(root, branch));
  const head = tip && run.commit !== null ? await resolveCommit(root, run.commit) : tip;
  if (head === undefined)
    throw new AppError(
      'not-found',
      `Fetch the branch ${branch} first: ${root} does not contain this run's commit.`,
    );
  return { root, head };
}

export async function getTeamRunChanges(
  context: RoutingContext,
  id: string,
  sinceLastRound: boolean,
): Promise<BranchChanges | null> {
  const run = await getRun(context, id);
  const branch = getRunBranch(run);
  if (branch === null) return null;
  const { root, head } = await locateBranch(context, run, branch);
  const previousCommit = run.supersedes === null ? null : (await getRun(context, run.supersedes)).commit;
  const lastRoundCommit = previousCommit === null ? undefined : await resolveCommit(root, previousCommit);
  // Prefer `origin/HEAD`, because HEAD may be the reviewed branch itself.
  const defaultBranch = (await resolveCommit(root, 'origin/HEAD')) ?? 'HEAD';
  const base =
    (sinceLastRound ? lastRoundCommit : undefined) ??
    (await runGit(root, ['merge-base', defaultBranch, head]));
  const files = await listChangedFiles(root, base, head);
  return { root, branch, base, head, files, hasEarlierRound: lastRoundCommit !== undefined };
}

export async function openTeamRunWorktree(context: RoutingContext, id: string): Promise<{ path: string }> {
  const run = await getRun(context, id);
  const branch = getRunBranch(run);
  if (branch === null) throw new AppError('not-found', `Run ${run.id} has no branch.`);
  return ensureBranchDirectory(context, (await locateBranch(context, run, branch)).root, run.chain, branch);
}
