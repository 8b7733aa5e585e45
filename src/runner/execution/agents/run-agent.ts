import { writeFileSync } from 'node:fs';
import path from 'node:path';
import type { UnitOfWork } from '../../../core/engine/unit-of-work.ts';
import { getErrorMessage } from '../../../core/errors.ts';
import type { Job, ProcessOutcome } from '../../../core/runs/execution.ts';
import { runGit } from '../../../workspace/run-git.ts';
import type { Engine } from '../../engine/engine.ts';
import { buildMcpServerConfig } from '../bundled-cli.ts';
import { type ExecutionContext, runScript } from '../process/run-process.ts';
import type { WorkingTree } from '../worktrees/prepare-working-tree.ts';
import { publishPullRequest } from './publish-pull-request.ts';

export interface AgentDependencies {
  home: string;
  engine: Pick<Engine, 'execute'>;
}

/** One invocation of an agent's program. */
export interface AgentInvocation {
  job: Job;
  prompt: string;
  context: ExecutionContext;
  tree: WorkingTree;
  /** Temporary directory, private to the run. */
  scratchDirectory: string;
}

/** Commits the agent's uncommitted changes, so that `branch` contains all of its work. */
async function commitPendingChanges({ job, context, tree }: AgentInvocation, branch: string): Promise<void> {
  const runGitInTree = (...args: string[]): Promise<string> =>
    runGit(tree.root, args, { env: context.environment });
  if ((await runGitInTree('branch', '--show-current')) !== branch)
    throw new Error(`The agent switched away from branch ${branch}. Its changes are in ${tree.root}.`);
  if ((await runGitInTree('status', '--porcelain', '--untracked-files=normal')) === '') return;
  const hasIdentity = await runGitInTree('var', 'GIT_COMMITTER_IDENT').then(Boolean, () => false);
  const identityArgs = hasIdentity
    ? []
    : ['-c', 'user.name=Your Turn', '-c', 'user.email=yourturn@localhost'];
  await runGitInTree('add', '--all');
  // Hooks and signing may prompt for input, and the run is unattended.
  await runGitInTree(
    ...identityArgs,
    '-c',
    'core.hooksPath=/dev/null',
    'commit',
    '--quiet',
    '--no-gpg-sign',
    '--message',
    job.run.title,
  );
}

async function runAgentProgram(
  home: string,
  { job, prompt, context, scratchDirectory }: AgentInvocation,
): Promise<ProcessOutcome> {
  const server = buildMcpServerConfig(home, job.run.id);
  const mcpConfig = path.join(scratchDirectory, 'mcp.json');
  writeFileSync(mcpConfig, JSON.stringify({ mcpServers: { yourturn: server } }));
  const { agent } = job.definition;
  if (agent?.preset) {
    const { runPreset } = await import('./run-preset.ts');
    const { cwd, environment } = context;
    return runPreset(agent.preset, agent, prompt, context, {
      cwd,
      environment,
      scratchDirectory,
      server,
      mcpConfig,
    });
  }
  const agentVariables = { YOURTURN_MCP_CONFIG: mcpConfig, YOURTURN_MODEL: agent?.model };
  return runScript(
    job.execution,
    { ...context, environment: { ...context.environment, ...agentVariables } },
    prompt,
  );
}

/** Publishes the pull request and returns the run's links including it. Returns undefined if none is published. */
async function publishRunPullRequest(
  engine: Pick<Engine, 'execute'>,
  { job, context, tree }: AgentInvocation,
  fallbackSummary = '',
): Promise<ProcessOutcome['links']> {
  const settings = job.definition.agent;
  if (!tree.agentBranch || settings?.changes !== 'pull-request' || job.run.replay !== null) return undefined;
  const { title, links, agent } = await engine.execute(
    (unitOfWork: UnitOfWork, id: string) => unitOfWork.getRun(id),
    job.run.id,
  );
  // The agent is waiting for an answer, which may decide whether it should proceed.
  if (settings.keepGoing && agent?.unheard.length) return undefined;
  const link = await publishPullRequest(context, {
    ...tree.agentBranch,
    title,
    body: agent?.summary ?? fallbackSummary,
  });
  return link && [...links.filter(({ url }) => url !== link.url), link];
}

export async function runAgent(
  { home, engine }: AgentDependencies,
  invocation: AgentInvocation,
): Promise<ProcessOutcome> {
  const outcome = await runAgentProgram(home, invocation);
  try {
    if (invocation.tree.agentBranch)
      await commitPendingChanges(invocation, invocation.tree.agentBranch.branch);
    if (outcome.error !== undefined) return outcome;
    return { ...outcome, links: await publishRunPullRequest(engine, invocation, outcome.summary) };
  } catch (error) {
    return { ...outcome, error: outcome.error ?? getErrorMessage(error) };
  }
}
