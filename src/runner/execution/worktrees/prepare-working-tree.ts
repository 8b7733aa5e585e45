import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { AppError } from '../../../core/errors.ts';
import type { Job } from '../../../core/runs/execution.ts';
import { convertTitleToName } from '../../../definition/names.ts';
import { readReferencedFiles } from '../../../workspace/referenced-files.ts';
import { resolveCommit } from '../../../workspace/run-git.ts';
import type { CatalogProvider } from '../../catalog-provider.ts';
import type { WorktreeManager } from './worktree-manager.ts';

export const AGENT_BRANCH_PREFIX = 'yourturn/';

export const buildBranchName = ({ name, id }: Job['run']): string =>
  `${AGENT_BRANCH_PREFIX}${convertTitleToName(name)}-${id}`;

export interface WorkingTreeDependencies {
  catalogProvider: Pick<CatalogProvider, 'cachedCatalog' | 'getCatalog'>;
  worktrees: Pick<WorktreeManager, 'open'>;
}

export interface WorkingTree {
  /** The checkout, or a worktree of it. */
  root: string;
  /** The branch that this run commits to, and the checkout that contains it. */
  agentBranch?: { branch: string; checkout: string };
}

const createConflictError = (message: string): AppError => new AppError('conflict', message);

function requireCheckoutRoot(
  { catalogProvider }: WorkingTreeDependencies,
  { run, execution, named }: Job,
): string {
  const root = catalogProvider.getCatalog().getCheckout(run.checkout)?.path;
  if (!root || !existsSync(root))
    throw createConflictError(
      "The run's checkout is missing or was forgotten. Rerun it from another checkout.",
    );
  const currentFiles = named ? readReferencedFiles(root, execution) : {};
  const changedFile = Object.keys(currentFiles).find((file) => currentFiles[file] !== named?.[file]);
  if (changedFile !== undefined)
    throw createConflictError(
      `The run was not started, because ${changedFile} has changed since it was allowed. Rerun it to see the changes.`,
    );
  return root;
}

/** Returns the working tree for `job`. Throws if it cannot be prepared. */
export async function prepareWorkingTree(
  dependencies: WorkingTreeDependencies,
  job: Job,
): Promise<WorkingTree> {
  const { run, definition, ownBranch } = job;
  const changes = definition.agent?.changes ?? 'none';
  // A replay is a test run, so it must not modify the user's working tree either.
  const usesBranch =
    changes === 'branch' || changes === 'pull-request' || (changes === 'in-place' && run.replay !== null);
  if (run.repository === null && definition.repository !== undefined) {
    throw createConflictError(
      `No known repository matches "${definition.repository}". Open it or use yourturn in it, then rerun.`,
    );
  }
  if (run.repository === null && usesBranch)
    throw createConflictError('An agent that works on a branch needs a `repository`.');
  if (run.repository === null) return { root: homedir() };
  const root = requireCheckoutRoot(dependencies, job);

  const previousBranch = run.previous?.branch ?? null;
  const tip = previousBranch === null ? undefined : await resolveCommit(root, previousBranch);
  const approvedCommit = run.previous?.commit ?? undefined;
  if (usesBranch) {
    const branch = ownBranch ?? buildBranchName(run);
    const startPoint = (await resolveCommit(root, branch))
      ? undefined
      : (approvedCommit ?? tip ?? (await resolveCommit(root, 'HEAD')) ?? null);
    if (startPoint === null)
      throw createConflictError(
        `An agent that works on a branch needs a git repository with a commit, but ${root} has no commits.`,
      );
    return {
      root: await dependencies.worktrees.open(root, run.chain, branch, startPoint),
      agentBranch: { branch, checkout: root },
    };
  }
  if (!previousBranch?.startsWith(AGENT_BRANCH_PREFIX)) return { root };
  // The branch of a step in another repository does not exist in this one.
  if (
    tip === undefined &&
    run.previous?.repository !==
      dependencies.catalogProvider.cachedCatalog.getRepository(run.repository)?.label
  )
    return { root };
  if (tip === undefined)
    throw createConflictError(`The chain's branch, ${previousBranch}, no longer exists.`);
  if (approvedCommit !== undefined && approvedCommit !== tip)
    throw createConflictError(
      `${previousBranch} has moved since ${approvedCommit.slice(0, 7)} was approved. Rerun the review.`,
    );
  return { root: await dependencies.worktrees.open(root, run.chain, previousBranch) };
}
