import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { getErrorMessage } from '../../core/errors.ts';
import { type Job, type ProcessOutcome, recordProcessId } from '../../core/runs/execution.ts';
import { createPrivateDirectory } from '../../workspace/paths.ts';
import { type AgentDependencies, runAgent } from './agents/run-agent.ts';
import { addCliToPath } from './bundled-cli.ts';
import { readResults } from './process/read-results.ts';
import { type ExecutionContext, runScript } from './process/run-process.ts';
import type { RunEnvironments } from './run-environments.ts';
import { RunLog } from './run-log.ts';
import { type WorkingTreeDependencies, prepareWorkingTree } from './worktrees/prepare-working-tree.ts';

/** Operating systems limit the size of an environment variable. The full summary is passed on stdin. */
const MAX_SUMMARY_VARIABLE_LENGTH = 30_000;

export interface AttemptDependencies extends AgentDependencies, WorkingTreeDependencies {
  environments: Pick<RunEnvironments, 'getEnvironment'>;
}

export interface RunResources {
  log: RunLog;
  abortController: AbortController;
  /** Temporary directory, removed together with `log`. */
  scratchDirectory: string;
}

export const getRunningDirectory = (home: string): string => path.join(home, 'running');

export function openRunResources(home: string, id: string): RunResources {
  const scratchDirectory = path.join(getRunningDirectory(home), id);
  return { scratchDirectory, log: new RunLog(scratchDirectory), abortController: new AbortController() };
}

/** Executes one attempt of `job`. `isFinal` marks an error that a retry cannot fix. */
export async function runAttempt(
  dependencies: AttemptDependencies,
  job: Job,
  { log, abortController, scratchDirectory }: RunResources,
  isTimeoutPaused: () => boolean,
): Promise<ProcessOutcome & { isFinal?: true }> {
  const { run, execution } = job;
  const tree = await prepareWorkingTree(dependencies, job).catch((error: unknown) => getErrorMessage(error));
  if (typeof tree === 'string') return { error: tree, isFinal: true };
  const cwd = path.resolve(tree.root, execution.cwd ?? '.');
  if (!existsSync(cwd)) return { error: `Working directory ${cwd} does not exist.`, isFinal: true };

  const files = {
    summary: path.join(scratchDirectory, 'summary.md'),
    output: path.join(scratchDirectory, 'output.json'),
  };
  createPrivateDirectory(scratchDirectory);
  for (const file of Object.values(files)) rmSync(file, { force: true });
  const variables = {
    ...job.env,
    YOURTURN_PREVIOUS_SUMMARY: (run.previous?.summary ?? '').slice(0, MAX_SUMMARY_VARIABLE_LENGTH),
  };
  const context: ExecutionContext = {
    id: run.id,
    cwd,
    log,
    signal: abortController.signal,
    environment: addCliToPath(
      {
        ...dependencies.environments.getEnvironment(run),
        // An environment variable cannot contain NUL.
        ...Object.fromEntries(
          Object.entries(variables).map(([name, value]) => [name, value.replaceAll('\0', '')]),
        ),
        YOURTURN_HOME: dependencies.home,
        YOURTURN_RUN: run.id,
        YOURTURN_SUMMARY: files.summary,
        YOURTURN_OUTPUT: files.output,
      },
      scratchDirectory,
    ),
    timeout: {
      limitMs: execution.timeoutMs,
      remainingMs: execution.timeoutMs - (run.agent?.usedMs ?? 0),
      isPaused: isTimeoutPaused,
    },
    onSpawn: (pid) => {
      if (process.platform === 'win32')
        void dependencies.engine.execute(recordProcessId, { id: run.id, pid });
    },
  };
  const outcome =
    job.prompt === undefined
      ? await runScript(execution, context, `${JSON.stringify(job.expressionContext)}\n`)
      : await runAgent(dependencies, { job, prompt: job.prompt, context, tree, scratchDirectory });
  const results = readResults(files);
  return {
    ...outcome,
    fields: results.fields,
    links: results.links || outcome.links ? [...(results.links ?? []), ...(outcome.links ?? [])] : undefined,
    files: results.files,
    branch: tree.agentBranch?.branch ?? results.branch,
    summary: results.summary ?? outcome.summary,
    error: outcome.error ?? results.error,
    usedMs: execution.timeoutMs - context.timeout.remainingMs,
  };
}
