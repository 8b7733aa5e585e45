import { getAutomationKey } from '../../definition/catalog.ts';
import { type ChainTrigger, getDescendantSteps } from '../../definition/graph/chain-graph.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { type Run, isRunOpen } from '../run.ts';
import { type Lane, getLanes, isLaneComplete } from './joins.ts';
import { type SuccessorStep, getRunCheckouts, getSuccessorSteps, resolveStep } from './successors.ts';

export interface BlockedJoin {
  join: SuccessorStep;
  reason: string;
}

/** The status of a chain. `reason` explains every status other than open and complete. */
export interface ChainStatus {
  status: 'open' | 'complete' | 'blocked' | 'stopped' | 'failed' | 'rejected';
  reason: string | null;
  blocked: BlockedJoin[];
}

function getLaneBlockedReason({ name, latestRun }: Lane): string {
  if (!latestRun) return `"${name}" did not start, and no open run leads to it.`;
  return `"${name}" ${latestRun.state === 'failed' ? 'failed' : `was ${latestRun.state}`}.`;
}

/** Finds the joins that a run has reached but that have a lane which can no longer complete. */
function findBlockedJoins(work: UnitOfWork, runs: Run[]): BlockedJoin[] {
  const latestRuns = [...new Map(runs.map((run) => [getAutomationKey(run), run])).values()];
  const reachableNames = new Set(
    runs.filter(isRunOpen).flatMap((run) => {
      const checkouts = getRunCheckouts(work, run);
      const { entry } = resolveStep(work.catalog, run, checkouts);
      return [run, ...(entry ? getDescendantSteps(work.catalog, entry, checkouts) : [])].map(
        ({ name }) => name,
      );
    }),
  );
  const blocked = new Map<string, BlockedJoin>();
  // All lanes of a join lead to the same trigger, so check each trigger once.
  const seenTriggers = new Set<ChainTrigger>();
  for (const run of latestRuns.filter(({ state }) => state !== 'not-selected')) {
    for (const join of getSuccessorSteps(work, run, 'finished')) {
      if (join.triggers.every((trigger) => seenTriggers.has(trigger))) continue;
      for (const trigger of join.triggers) seenTriggers.add(trigger);
      const lanes = join.triggers.flatMap((trigger) =>
        trigger.kind === 'finished-all' ? getLanes(work, run.chain, join, trigger.automations) : [],
      );
      const blockedLanes = lanes.filter((lane) => !isLaneComplete(lane) && !reachableNames.has(lane.name));
      const wasChosen = latestRuns.some(
        (latestRun) => latestRun.wasChosen && getAutomationKey(latestRun) === getAutomationKey(join.step),
      );
      if (blockedLanes.length > 0 && !wasChosen)
        blocked.set(getAutomationKey(join.step), {
          join,
          reason: blockedLanes.map(getLaneBlockedReason).join(' '),
        });
    }
  }
  return [...blocked.values()];
}

export function computeChainStatus(work: UnitOfWork, { chain }: { chain: string }): ChainStatus {
  const runs = work.listRunsAfter(chain, 0);
  const rejectedRun = runs.find(({ state }) => state === 'rejected');
  if (rejectedRun)
    return {
      status: 'rejected',
      reason: `"${rejectedRun.name}" was rejected: ${rejectedRun.note}`,
      blocked: [],
    };
  const blocked = findBlockedJoins(work, runs);
  if (runs.some(isRunOpen)) return { status: 'open', reason: null, blocked };
  const [firstBlocked] = blocked;
  if (firstBlocked)
    return {
      status: 'blocked',
      reason: `"${firstBlocked.join.step.name}" cannot start. ${firstBlocked.reason}`,
      blocked,
    };
  const endedRun =
    runs.findLast(({ state }) => state === 'failed') ?? runs.findLast(({ state }) => state === 'stopped');
  if (!endedRun) return { status: 'complete', reason: null, blocked };
  const status = endedRun.state === 'failed' ? 'failed' : 'stopped';
  return {
    status,
    reason:
      `${getLaneBlockedReason({ name: endedRun.name, latestRun: endedRun })} ${endedRun.reason ?? ''}`.trim(),
    blocked,
  };
}
