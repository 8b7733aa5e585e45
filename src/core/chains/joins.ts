import { type Catalog, PERSONAL, getAutomationKey } from '../../definition/catalog.ts';
import { resolveAutomationName } from '../../definition/graph/chain-graph.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { EMPTY_RESULT, type PreviousResult, type Run } from '../run.ts';
import { toPreviousResult } from '../runs/expression-context.ts';
import type { ResolvedStep } from './successors.ts';

export interface Lane {
  name: string;
  /** The lane's newest non-superseded run in the chain. */
  latestRun: Run | undefined;
}

export function getLanes(
  work: UnitOfWork,
  chain: string,
  { step, entry }: ResolvedStep,
  names: string[],
): Lane[] {
  const lanes = names.map((declaredName) => {
    const resolved = entry && resolveAutomationName(work.catalog, entry, declaredName)[0];
    return {
      name: resolved?.name ?? declaredName,
      scope: resolved?.scope ?? (step.scope === PERSONAL ? undefined : step.scope),
    };
  });
  work.prefetchLatestRuns(chain, lanes);
  return lanes.map(({ name, scope }) => ({ name, latestRun: work.findLatestRun(chain, name, scope) }));
}

export const isLaneComplete = ({ latestRun }: Lane): boolean =>
  latestRun?.state === 'done' || latestRun?.state === 'not-selected';

/**
 * Returns the lanes' runs and marks that set as consumed. Returns undefined if a lane is incomplete or `join` already
 * consumed the set.
 */
export function consumeLaneRuns(
  work: UnitOfWork,
  chain: string,
  join: ResolvedStep,
  names: string[],
): Run[] | undefined {
  const lanes = getLanes(work, chain, join, names);
  if (!lanes.every(isLaneComplete)) return undefined;
  const runs = lanes.flatMap(({ latestRun }) => latestRun ?? []);
  const joinKey = `${getAutomationKey(join.step)} ${runs
    .map(({ id }) => id)
    .toSorted()
    .join()}`;
  if (work.getRecord('join', chain, joinKey)) return undefined;
  work.putRecord('join', chain, { at: work.now }, joinKey);
  return runs;
}

/**
 * Merges the lanes into one result. Each summary goes under its title, and a later lane's field overrides an earlier
 * lane's.
 */
export function mergeLaneResults(catalog: Catalog, runs: Run[]): PreviousResult | null {
  const lanes = runs.filter(({ state }) => state === 'done').map((run) => toPreviousResult(catalog, run));
  const [latestLane] = lanes.toSorted((a, b) => Date.parse(b.endedAt ?? '') - Date.parse(a.endedAt ?? ''));
  if (!latestLane) return null;
  const [firstBranchLane, ...otherBranchLanes] = lanes.filter(({ branch }) => branch !== null);
  const { branch, commit, author } =
    firstBranchLane && otherBranchLanes.every((lane) => lane.branch === firstBranchLane.branch)
      ? firstBranchLane
      : EMPTY_RESULT;
  return {
    ...latestLane,
    automation: lanes.map((lane) => lane.automation).join(', '),
    title: lanes.map((lane) => lane.title).join(', '),
    summary: lanes.map(({ title, summary }) => `## ${title}\n\n${summary}`.trimEnd()).join('\n\n'),
    fields: Object.fromEntries(lanes.flatMap((lane) => Object.entries(lane.fields))),
    links: lanes.flatMap((lane) => lane.links),
    files: [...new Set(lanes.flatMap((lane) => lane.files))],
    branch,
    commit,
    author,
    note: null,
    lanes,
  };
}
