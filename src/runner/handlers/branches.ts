import { AppError } from '../../core/errors.ts';
import type { branchMethods } from '../../protocol/methods/branches.ts';
import { runGit } from '../../workspace/run-git.ts';
import { findRepositoryRoot, getBranchChanges, getRunBranch } from '../execution/worktrees/branches.ts';
import type { WorktreeManager } from '../execution/worktrees/worktree-manager.ts';
import { findRun } from './find-run.ts';
import type { Handlers } from './request-context.ts';

export interface BranchDependencies {
  worktrees: Pick<WorktreeManager, 'open'>;
}

/** Returns `root` if it has `branch` checked out, else a worktree for `branch`. */
export async function ensureBranchDirectory(
  { worktrees }: BranchDependencies,
  root: string,
  chain: string,
  branch: string,
): Promise<{ path: string }> {
  const isCheckedOut = (await runGit(root, ['branch', '--show-current'])) === branch;
  return { path: isCheckedOut ? root : await worktrees.open(root, chain, branch) };
}

export const createBranchHandlers = (dependencies: BranchDependencies): Handlers<typeof branchMethods> => ({
  async 'runs/changes'(context, { id, sinceLastRound = false }) {
    const run = await findRun(context, id);
    const supersededRun = run.supersedes === null ? undefined : await findRun(context, run.supersedes);
    return getBranchChanges(context.catalogProvider.cachedCatalog, run, supersededRun, sinceLastRound);
  },

  async 'runs/worktree'(context, { id }) {
    const run = await findRun(context, id);
    const [root, branch] = [
      findRepositoryRoot(context.catalogProvider.cachedCatalog, run),
      getRunBranch(run),
    ];
    if (root === undefined || branch === null)
      throw new AppError('not-found', `Run ${run.id} has no branch in a local checkout.`);
    return ensureBranchDirectory(dependencies, root, run.chain, branch);
  },
});
