import { getAutomationKey } from '../../definition/catalog.ts';
import { type ExpressionContext, evaluatePlaceholders } from '../../definition/expressions/evaluate.ts';
import type { Definition, Execution } from '../../definition/types.ts';
import { replacePlaceholders } from '../../markdown/placeholders.ts';
import { handleAgentExit } from '../agents/agent-lifecycle.ts';
import { buildAgentPrompt } from '../agents/prompt.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import type { StoredLog } from '../records.ts';
import { type Run, type RunResult, isRunOpen } from '../run.ts';
import { buildExpressionContext } from './expression-context.ts';
import { completeProcessRun, endRunAndQueueSuccessors } from './lifecycle.ts';

/** The inputs needed to start a run's process. */
export interface Job {
  run: Run;
  definition: Definition;
  execution: Execution;
  expressionContext: ExpressionContext;
  /** The definition's `env`, with placeholders replaced. */
  env: Record<string, string>;
  /** The allowed contents of the files that the `run` command references. Undefined if no allow is required. */
  named: Record<string, string> | undefined;
  /** Defined only for an agent run. */
  prompt: string | undefined;
  /** The branch that an agent continues on: this run's, or that of the round that was sent back. */
  ownBranch: string | null;
  /** The output of this run's earlier processes. */
  log: StoredLog | undefined;
}

/** True if `expression` refers to an optional value, which is treated as empty instead of missing. */
function isOptionalValue(work: UnitOfWork, run: Run, expression: string): boolean {
  if (/^(chain\.)?input\.context$|\.(note|branch)$|^(review|last)\./.test(expression)) return true;
  const name = /([\w-]+)["'\]]*$/.exec(expression)?.[1];
  const definitions = [run, ...work.listRunsAfter(run.chain, 0)].flatMap(
    (step) => work.getDefinition(step) ?? [],
  );
  return definitions.some(({ inputs, fields }) =>
    [...inputs, ...fields].some((field) => field.name === name && !field.required),
  );
}

/** Marks a queued run as running. The state is committed before the process is spawned. */
export function claimQueuedRun(
  work: UnitOfWork,
  { id, isBusy }: { id: string; isBusy?: boolean },
): Job | undefined {
  const run = work.getRun(id);
  const definition = work.getDefinition(run);
  if (isBusy || run.state !== 'queued' || !definition?.execution) return undefined;
  const { execution } = definition;
  const expressionContext = buildExpressionContext(work, run, 'all');
  const values = {
    ...(run.agent ? run.values : {}),
    ...evaluatePlaceholders(Object.values(execution.env), expressionContext),
  };
  const missingExpressions = Object.keys(values).filter(
    (expression) => values[expression] === null && !isOptionalValue(work, run, expression),
  );
  if (missingExpressions.length > 0) {
    endRunAndQueueSuccessors(
      work,
      run,
      'failed',
      null,
      `Not started: {{ ${missingExpressions[0]} }} has no value.`,
    );
    return undefined;
  }
  const env = Object.entries(execution.env).map(
    ([name, text]) => [name, replacePlaceholders(text, (expression) => values[expression] ?? '')] as const,
  );
  const prompt = run.agent ? buildAgentPrompt(work, run, definition, run.agent) : undefined;
  // The prompt includes all existing answers, so only open asks remain undelivered.
  const undeliveredAskIds = work
    .getRunsById(run.agent?.unheard ?? [])
    .filter(isRunOpen)
    .map((ask) => ask.id);
  const sentBackRun = run.review && run.supersedes !== null ? work.getRun(run.supersedes) : undefined;
  const ownBranch = run.branch ?? (sentBackRun?.author === run.name ? sentBackRun.branch : null);
  work.updateRun(run, {
    state: 'running',
    reason: null,
    agent: run.agent && { ...run.agent, unheard: undeliveredAskIds },
  });
  work.appendTimelineEntry(run, 'running');
  work.putRecord('process', run.id, {
    automation: getAutomationKey(run),
    startedAt: work.now,
    seenAt: work.now,
  });
  return {
    run,
    definition,
    execution,
    expressionContext,
    prompt,
    ownBranch,
    log: run.agent ? work.getRecord('log', run.id) : undefined,
    env: Object.fromEntries(env),
    named: work.getRecord('covered', run.version ?? '')?.named,
  };
}

/** Stores `pid`. Needed on Windows, where a run's processes cannot be found by their environment. */
export function recordProcessId(work: UnitOfWork, { id, pid }: { id: string; pid: number }): void {
  const processRecord = work.getRecord('process', id);
  if (processRecord) work.putRecord('process', id, { ...processRecord, pid, startedAt: work.now });
}

/** Records that a replica is still executing run `id`, and stores the partial `log`. */
export function recordHeartbeat(
  work: UnitOfWork,
  { id, log }: { id: string; log: StoredLog | undefined },
): void {
  const processRecord = work.getRecord('process', id);
  if (!processRecord) return;
  work.putRecord('process', id, { ...processRecord, seenAt: work.now });
  if (!log) return;
  work.putRecord('log', id, log);
  work.updateRun(work.getRun(id), {});
}

export function recordRetry(work: UnitOfWork, { id, reason }: { id: string; reason: string }): void {
  const run = work.getRun(id);
  work.updateRun(run, {});
  work.appendTimelineEntry(run, 'retried', null, reason);
}

export interface ProcessOutcome extends Partial<Omit<RunResult, 'note' | 'commit' | 'author'>> {
  /** The failure reason. */
  error?: string;
  /** The part of the run's timeout used so far. */
  usedMs?: number;
}

/**
 * Stores `outcome` after a run's processes have exited. A run that was stopped meanwhile keeps only its log and
 * branch.
 */
export function handleProcessExit(
  work: UnitOfWork,
  { id, log, outcome }: { id: string; log: StoredLog | undefined; outcome: ProcessOutcome },
): void {
  const run = work.getRun(id);
  work.putRecord('process', id, undefined);
  if (log) work.putRecord('log', id, log);
  if (run.state !== 'running') return work.updateRun(run, { branch: run.branch ?? outcome.branch ?? null });
  const { agent, previous } = run;
  const {
    summary = '',
    links = run.links,
    files = run.files,
    branch = run.branch ?? previous?.branch ?? null,
  } = outcome;
  const origin =
    branch !== null && branch === previous?.branch
      ? previous
      : { author: branch === null ? null : run.name, commit: null };
  const fields = { ...run.fields, ...outcome.fields };
  work.updateRun(run, {
    summary: agent?.summary ?? summary,
    fields,
    links,
    files,
    branch,
    author: origin.author,
    commit: origin.commit,
  });
  const settings = work.getDefinition(run)?.agent;
  if (agent && settings && outcome.error === undefined)
    handleAgentExit(work, run, { ...agent, usedMs: outcome.usedMs ?? agent.usedMs }, settings);
  else completeProcessRun(work, run, outcome.error);
}
