import { type AutomationFile, getAutomationKey } from '../../definition/catalog.ts';
import {
  type ExpressionContext,
  evaluateCondition,
  evaluatePlaceholders,
  resolveFieldDefaults,
} from '../../definition/expressions/evaluate.ts';
import { validateFields } from '../../definition/fields.ts';
import type { Predecessor } from '../../definition/graph/chain-graph.ts';
import { LIMITS } from '../../definition/limits.ts';
import { isAgentStep, isReviewStep } from '../../definition/step-kinds.ts';
import type { Definition, FieldValues, Trigger } from '../../definition/types.ts';
import { interpolateText } from '../../markdown/placeholders.ts';
import { getPlan } from '../chains/plan.ts';
import type { ResolvedStep } from '../chains/successors.ts';
import { type StoreQuery, buildRecordQuery } from '../engine/store-query.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { type Actor, DEFAULT_RUN, type PreviousResult, type Run, type RunInput } from '../run.ts';
import { buildInitialAgentState, getInitialCheckedTaskIds } from './checklist.ts';
import { buildExpressionContext, getDefinitionExpressions } from './expression-context.ts';
import { RULE_ACTOR, endRun, endRunAndQueueSuccessors } from './lifecycle.ts';
import { failRun, scheduleRun } from './schedule-run.ts';
import { saveVersion } from './versions.ts';

const MAX_TITLE_LENGTH = 300;

interface BuildRunOptions extends ResolvedStep {
  /** Absent for the first run of a new chain. */
  chain?: string;
  parents?: Run[];
  input?: RunInput;
  previous?: PreviousResult | null;
}

/** Returns the queries needed to start a run of `entry`. */
export function getStartQueries(entry: AutomationFile): StoreQuery[] {
  const { scope, name } = entry;
  return [
    buildRecordQuery('automation', getAutomationKey(entry)),
    buildRecordQuery('definition', entry.version),
    { type: 'openCount', scope, name },
  ];
}

export const isPaused = (work: UnitOfWork, step: Pick<Predecessor, 'scope' | 'name'>): boolean =>
  work.getRecord('automation', getAutomationKey(step))?.paused === true;

/** Builds an unsaved run, so that trigger conditions can be evaluated against it. */
export function buildRun(work: UnitOfWork, options: BuildRunOptions): Run {
  const id = work.environment.generateId();
  const { step, entry, checkout, chain, parents = [] } = options;
  const redo = chain === undefined ? undefined : work.getChain({ chain }).redo[getAutomationKey(step)];
  return {
    ...DEFAULT_RUN,
    id,
    seq: Math.max(work.environment.getNextSeq(), ...parents.map(({ seq }) => seq + 1)),
    scope: step.scope,
    name: step.name,
    repository: step.repository,
    chain: chain ?? id,
    title: entry?.title ?? step.name,
    by: entry?.by ?? 'person',
    round: redo?.round ?? 1,
    assignees: entry?.definition?.assignees ?? [],
    carries: work.catalog.team
      ? [...new Set(parents.flatMap((parent) => [parent.repository ?? '', ...parent.carries]))].filter(
          (projectId) => projectId !== step.repository,
        )
      : [],
    createdAt: work.now,
    checkout,
    version: entry?.definition ? entry.version : null,
    parents: parents.map((parent) => parent.id),
    supersedes: redo?.id ?? null,
    input: options.input ?? {},
    previous: options.previous ?? null,
  };
}

/** A chain caused by another run's commits, file changes or calls inherits that chain's unattended run counts. */
function getInheritedRunCounts(work: UnitOfWork, causedBy: string[]): Record<string, number> {
  const runCounts: Record<string, number> = {};
  for (const causingRun of causedBy.flatMap((id) => work.findRun(id) ?? [])) {
    for (const [key, count] of Object.entries(work.getChain(causingRun).streak))
      runCounts[key] = Math.max(count, runCounts[key] ?? 0);
  }
  return runCounts;
}

export function createChain(
  work: UnitOfWork,
  run: Run,
  entry: AutomationFile,
  startedBy: Actor | null,
  causedBy: string[],
): void {
  const runCounts = getInheritedRunCounts(work, causedBy);
  const { hash, plan } = getPlan(work.catalog, entry, run.checkout);
  if (!work.getRecord('plan', hash)) work.putRecord('plan', hash, plan);
  const { id, checkout, input, createdAt } = run;
  work.putRecord('chain', id, {
    id,
    checkout,
    input,
    startedBy,
    createdAt,
    plan: hash,
    streak: runCounts,
    sendBacks: {},
    redo: {},
    closedBy: null,
  });
}

/**
 * Returns true if any of `triggers` lets `run` start. Otherwise returns false, or the error of a condition that
 * cannot be evaluated.
 */
export function evaluateTriggerConditions(
  work: UnitOfWork,
  run: Run,
  triggers: Trigger[],
): boolean | { error: string } {
  if (triggers.some((trigger) => trigger.if === undefined)) return true;
  const conditions = triggers.flatMap((trigger) => trigger.if ?? []);
  const context = buildExpressionContext(work, run, conditions);
  let conditionResult: false | { error: string } = false;
  for (const condition of conditions) {
    const result = evaluateCondition(condition, context);
    if ('error' in result)
      conditionResult = { error: `Cannot evaluate condition "${condition}": ${result.error}` };
    else if (result.value) return true;
  }
  return conditionResult;
}

export function getInvalidFileReason(entry: AutomationFile): string {
  const error = entry.diagnostics.find(({ severity }) => severity === 'error');
  return `${entry.path}:${error?.line ?? 1}: ${error?.message ?? 'The file has an error.'}`;
}

export const getRunLimitReason = (entry: AutomationFile): string =>
  `"${entry.name}" has reached the limit of ${LIMITS.openRuns.toLocaleString('en')} open runs. Answer or stop some of them.`;

export interface StartRunOptions {
  actor: Actor | null;
  /** The cause of the start, for the timeline. */
  detail: string;
  /** If set, the run fails immediately with this reason. */
  error?: string;
  isPaused?: boolean;
  isNotSelected?: boolean;
}

/** Stores a run created by `buildRun`, then schedules it or ends it. */
export function startRun(
  work: UnitOfWork,
  run: Run,
  entry: AutomationFile | undefined,
  options: StartRunOptions,
): Run {
  const isAtRunLimit = entry !== undefined && work.countOpenRuns(entry) >= LIMITS.openRuns;
  work.createRun(run);
  work.appendTimelineEntry(run, 'started', options.actor, options.detail);
  if (run.supersedes !== null) {
    const { [getAutomationKey(run)]: _, ...redo } = work.getChain(run).redo;
    work.updateChain(run, { redo });
  }
  const definition = entry?.definition;
  if (definition) {
    saveVersion(work, entry, definition);
    resolveRunValues(work, run, definition);
  }

  if (options.isNotSelected) {
    endRunAndQueueSuccessors(work, run, 'not-selected', null);
  } else if (options.isPaused) {
    endRun(work, run, 'stopped', RULE_ACTOR, `"${run.name}" is paused. Rerun this step to continue.`);
  } else if (!entry) {
    failRun(
      work,
      run,
      `Automation "${run.name}" is missing, but existed when this chain started. Restore its file, then rerun.`,
    );
  } else if (!definition) {
    failRun(work, run, `${getInvalidFileReason(entry)} Fix the file, then rerun.`);
  } else if (options.error !== undefined || isAtRunLimit) {
    failRun(work, run, options.error ?? getRunLimitReason(entry));
  } else {
    if (isAgentStep(definition))
      work.updateRun(run, { agent: buildInitialAgentState(work, run, definition) });
    scheduleRun(work, run, definition);
  }
  return run;
}

/** Resolves the input, placeholder values, field defaults and title of `run` at its start time. */
function resolveRunValues(work: UnitOfWork, run: Run, definition: Definition): void {
  const { fields, inputs, title } = definition;
  const { displayed, all: allExpressions } = getDefinitionExpressions(definition);
  const context: ExpressionContext =
    allExpressions.length > 0 ? buildExpressionContext(work, run, allExpressions) : {};
  const input = Object.assign(validateFields(resolveFieldDefaults(inputs, context), {}).values, run.input);
  context.input = input;
  const values = displayed.length > 0 ? evaluatePlaceholders(displayed, context) : {};
  const defaults: FieldValues = {};
  for (const field of resolveFieldDefaults(fields, context)) {
    // A review's fields default to the values of the reviewed result.
    const value = (isReviewStep(definition) ? run.previous?.fields[field.name] : undefined) ?? field.default;
    if (value !== undefined) defaults[field.name] = value;
  }
  const singleLineTitle = interpolateText(title, values).replace(/\s+/g, ' ').trim();
  const truncatedTitle =
    singleLineTitle.length > MAX_TITLE_LENGTH
      ? `${singleLineTitle.slice(0, MAX_TITLE_LENGTH - 1)}…`
      : singleLineTitle;
  work.updateRun(run, {
    input,
    values,
    defaults,
    title: truncatedTitle || run.name,
    ticks: getInitialCheckedTaskIds(definition),
  });
}
