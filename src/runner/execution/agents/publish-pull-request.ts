import type { Run } from '../../../core/run.ts';
import { runGit } from '../../../workspace/run-git.ts';
import { type ExecutionContext, runProcess } from '../process/run-process.ts';
import { AGENT_BRANCH_PREFIX } from '../worktrees/prepare-working-tree.ts';

/** GitHub's limit is 65,536 characters. */
const MAX_BODY_LENGTH = 60_000;

export interface PullRequestOptions {
  /** The user's checkout, whose git hooks the agent cannot have modified. */
  checkout: string;
  branch: string;
  title: string;
  body: string;
}

/**
 * Pushes `branch` and opens a pull request unless one is open. Returns undefined if `branch` has no commits of its
 * own.
 */
export async function publishPullRequest(
  context: ExecutionContext,
  { checkout, branch, title, body }: PullRequestOptions,
): Promise<Run['links'][number] | undefined> {
  const ref = `refs/heads/${branch}`;
  const excludeOtherBranches = ['--not', `--exclude=${AGENT_BRANCH_PREFIX}*`, '--branches'];
  if ((await runGit(checkout, ['rev-list', '--max-count=1', ref, ...excludeOtherBranches])) === '') {
    context.log.appendRunnerMessage('No changes were made, so no pull request was opened.');
    return undefined;
  }
  const environment = { ...context.environment, GIT_TERMINAL_PROMPT: '0', GH_PROMPT_DISABLED: '1' };
  async function runCommand(file: string, args: string[], stdin = ''): Promise<string> {
    const result = await runProcess({ ...context, cwd: checkout, environment }, { file, args }, stdin);
    if (result.error === undefined) return result.stdout;
    const cause = result.isNotFound
      ? `${result.error} Install the GitHub CLI and run \`gh auth login\`.`
      : `${file} failed: ${result.stderr || result.error}`;
    throw new Error(`The changes are on ${branch}, but the pull request was not opened or updated. ${cause}`);
  }

  await runCommand('git', ['push', '--quiet', 'origin', `${ref}:${ref}`]);
  const headArg = `--head=${branch}`;
  const output =
    (await runCommand('gh', ['pr', 'list', headArg, '--state=open', '--json=url', '--jq=.[].url'])) ||
    (await runCommand(
      'gh',
      ['pr', 'create', headArg, `--title=${title}`, '--body-file=-'],
      body.slice(0, MAX_BODY_LENGTH),
    ));
  const url = /^https?:\/\/\S+/m.exec(output)?.[0];
  if (url === undefined) throw new Error(`${branch} was pushed, but gh did not print a pull request URL.`);
  return { title: 'Pull request', url };
}
