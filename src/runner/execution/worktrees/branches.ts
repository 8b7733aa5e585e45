import { AppError } from '../../../core/errors.ts';
import type { Run } from '../../../core/run.ts';
import type { Catalog } from '../../../definition/catalog.ts';
import type { BranchChanges } from '../../../protocol/views.ts';
import { resolveCommit, runGit } from '../../../workspace/run-git.ts';

/**
 * Returns the path of the checkout of `run`, or of its repository's primary checkout if that one no longer exists.
 */
export function findRepositoryRoot(catalog: Catalog, run: Run): string | undefined {
  const runCheckout = catalog.getCheckout(run.checkout);
  return (runCheckout?.exists ? runCheckout : catalog.getPrimaryCheckout(run.repository))?.path || undefined;
}

export const getRunBranch = (run: Pick<Run, 'branch' | 'previous'>): string | null =>
  run.branch ?? run.previous?.branch ?? null;

/** Returns the current tip commit of the branch of `run`. */
export async function resolveBranchTip(catalog: Catalog, run: Run): Promise<string | undefined> {
  const [root, branch] = [findRepositoryRoot(catalog, run), getRunBranch(run)];
  return root === undefined || branch === null ? undefined : resolveCommit(root, branch);
}

const FILE_STATUSES = { A: 'added', D: 'deleted', R: 'renamed' } as const;

export async function listChangedFiles(
  root: string,
  base: string,
  head: string,
): Promise<BranchChanges['files']> {
  const tokens = (
    await runGit(root, [
      'diff',
      '--no-ext-diff',
      '--no-textconv',
      '--find-renames',
      '--raw',
      '--numstat',
      '-z',
      base,
      head,
      '--',
    ])
  ).split('\0');
  const files: BranchChanges['files'] = [];
  let index = 0;
  for (; tokens[index]?.startsWith(':'); index += 2) {
    const statusCode = tokens[index]?.split(' ').at(-1)?.[0] ?? '';
    const oldPath = statusCode === 'R' ? (tokens[++index] ?? null) : null;
    files.push({
      path: tokens[index + 1] ?? '',
      oldPath,
      status: FILE_STATUSES[statusCode as keyof typeof FILE_STATUSES] ?? 'changed',
      added: 0,
      removed: 0,
    });
  }
  for (const file of files) {
    // `--numstat` prints `-` for the line counts of a binary file.
    const [added, removed] = (tokens[index] ?? '').split('\t').map((count) => Number(count) || 0);
    Object.assign(file, { added, removed });
    index += file.oldPath === null ? 1 : 3;
  }
  return files;
}

/** `previousRun` is the run that `run` repeats. With `sinceLastRound`, its commit is the diff base. */
export async function getBranchChanges(
  catalog: Catalog,
  run: Run,
  previousRun: Run | undefined,
  sinceLastRound: boolean,
): Promise<BranchChanges | null> {
  const [root, branch] = [findRepositoryRoot(catalog, run), getRunBranch(run)];
  if (root === undefined || branch === null) return null;
  const head = run.commit ?? (await resolveCommit(root, branch));
  if (head === undefined) throw new AppError('not-found', `Branch "${branch}" not found in ${root}.`);
  const previousCommit = previousRun?.commit ?? undefined;
  const base = (sinceLastRound ? previousCommit : undefined) ?? (await findBaseCommit(root, branch, head));
  return {
    root,
    branch,
    base,
    head,
    files: await listChangedFiles(root, base, head),
    hasEarlierRound: previousCommit !== undefined,
  };
}

/**
 * Returns the merge base of `head` and the checkout's HEAD. If `branch` is checked out or merged, returns the commit
 * at which it was created.
 */
async function findBaseCommit(root: string, branch: string, head: string): Promise<string> {
  const mergeBase = await runGit(root, ['merge-base', 'HEAD', head]).catch(() => head);
  const creationCommit = (
    await runGit(root, ['log', '--walk-reflogs', '--format=%H', '--end-of-options', branch, '--']).catch(
      () => '',
    )
  )
    .split('\n')
    .at(-1);
  if (!creationCommit) return mergeBase;
  // After a switch to an older branch, `mergeBase` precedes commits that do not belong to `branch`.
  const isMergeBaseOlder =
    (await runGit(root, ['merge-base', mergeBase, creationCommit]).catch(() => '')) === mergeBase;
  return mergeBase === head || (isMergeBaseOlder && creationCommit !== head) ? creationCommit : mergeBase;
}
