import { getAutomationKey } from '../../definition/catalog.ts';
import { getPredecessors } from '../../definition/graph/chain-graph.ts';
import { propagateAgentRunEnd } from '../agents/agent-lifecycle.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { partitionSuccessors, resolveDestination } from '../reviews/destinations.ts';
import type { PreviousResult, Run } from '../run.ts';
import { toPreviousResult } from '../runs/expression-context.ts';
import {
  buildRun,
  evaluateTriggerConditions,
  getStartQueries,
  isPaused,
  startRun,
} from '../runs/start-run.ts';
import { consumeLaneRuns, mergeLaneResults } from './joins.ts';
import { type ResolvedStep, type SuccessorStep, getSuccessorSteps } from './successors.ts';

function markNotSelected(work: UnitOfWork, resolvedStep: ResolvedStep, parents: Run[], chain: string): void {
  const detail = `Not selected after ${parents.map(({ name }) => name).join(', ')}`;
  startRun(work, buildRun(work, { ...resolvedStep, chain, parents }), resolvedStep.entry, {
    actor: null,
    detail,
    isNotSelected: true,
  });
}

/** Starts a successor run. Returns false if its trigger conditions evaluate to false. */
function startSuccessor(
  work: UnitOfWork,
  { step, entry, checkout, triggers }: SuccessorStep,
  parents: Run[],
  previous: PreviousResult | null,
  detail: string,
): boolean {
  const run = buildRun(work, { step, entry, checkout, chain: parents[0]?.chain, parents, previous });
  const conditionResult = entry?.definition ? evaluateTriggerConditions(work, run, triggers) : true;
  if (conditionResult === false) return false;
  startRun(work, run, entry, {
    actor: null,
    detail,
    error: conditionResult === true ? undefined : conditionResult.error,
    isPaused: isPaused(work, step),
  });
  return true;
}

function tryStartJoins(work: UnitOfWork, run: Run, successor: SuccessorStep): void {
  const { name, scope } = successor.step;
  for (const trigger of successor.triggers) {
    // A join that was a review's destination does not start again when its lanes finish.
    if (trigger.kind !== 'finished-all' || work.findLatestRun(run.chain, name, scope)?.wasChosen) continue;
    const laneRuns = consumeLaneRuns(work, run.chain, successor, trigger.automations);
    if (!laneRuns) continue;
    const previous = mergeLaneResults(work.catalog, laneRuns);
    if (!previous) return markNotSelected(work, successor, laneRuns, run.chain);
    if (
      startSuccessor(
        work,
        { ...successor, triggers: [trigger] },
        laneRuns,
        previous,
        `After ${previous.automation}`,
      )
    )
      return;
  }
}

/** True if every path to `step` in this chain passes through a step that was not selected. */
function isUnreachable(work: UnitOfWork, run: Run, { step, entry }: SuccessorStep): boolean {
  if (work.findLatestRun(run.chain, step.name, step.scope)) return false;
  const plan = work.getRecord('plan', work.getChain(run).plan) ?? {};
  const predecessors = (entry ? getPredecessors(work.catalog, entry) : []).filter(
    (predecessor) => getAutomationKey(predecessor) in plan && predecessor !== entry,
  );
  return predecessors.every(({ name, scope }) => {
    const latestRun = work.findLatestRun(run.chain, name, scope);
    return (
      latestRun?.state === 'not-selected' || (latestRun?.state === 'done' && latestRun.destination !== null)
    );
  });
}

function startDestination(
  work: UnitOfWork,
  review: Run,
  name: string,
  successors: SuccessorStep[],
): SuccessorStep[] {
  const destination = resolveDestination(work, review, name);
  const run = buildRun(work, {
    ...destination,
    chain: review.chain,
    parents: [review],
    previous: toPreviousResult(work.catalog, review),
  });
  startRun(work, Object.assign(run, { wasChosen: true }), destination.entry, {
    actor: review.answeredBy,
    detail: `Chosen at ${review.name}`,
  });
  const { notSelected, unaffected } = partitionSuccessors(work, review, destination, successors);
  for (const successor of notSelected) markNotSelected(work, successor, [review], review.chain);
  return unaffected;
}

function startDirectSuccessors(work: UnitOfWork, run: Run): void {
  const successors = getSuccessorSteps(work, run, run.state === 'failed' ? 'failed' : 'finished');
  if (successors.length > 1)
    work.prefetch(successors.flatMap(({ entry }) => (entry ? getStartQueries(entry) : [])));
  const detail = run.state === 'failed' ? `After ${run.name} failed` : `After ${run.name}`;
  for (const successor of run.destination === null
    ? successors
    : startDestination(work, run, run.destination, successors)) {
    const triggers = successor.triggers.filter(({ kind }) => kind !== 'finished-all');
    if (triggers.length > 0 && run.state === 'not-selected' && isUnreachable(work, run, successor))
      markNotSelected(work, successor, [run], run.chain);
    else if (triggers.length === 0 || run.state === 'not-selected') tryStartJoins(work, run, successor);
    else if (
      !startSuccessor(work, { ...successor, triggers }, [run], toPreviousResult(work.catalog, run), detail)
    )
      tryStartJoins(work, run, successor);
  }
}

/** Starts the successors of finished runs and propagates agent run ends, until both queues are empty. */
export function startSuccessorRuns(work: UnitOfWork): void {
  while (work.endedAgentRuns.length + work.finishedRuns.length > 0) {
    for (const run of work.endedAgentRuns.splice(0)) propagateAgentRunEnd(work, run);
    for (const run of work.finishedRuns.splice(0)) startDirectSuccessors(work, run);
  }
}
