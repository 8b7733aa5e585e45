import type { ChainStatusView, ChainStep, ChainView, RunRow } from '../../protocol/views.ts';
import { formatRunLine } from './runs.ts';
import { formatActor } from '../../presentation/people.ts';
import { applyStyle, formatTimeFromNow, toSingleLine } from './text.ts';

type Edge = ChainView['edges'][number];

export const formatBlockedJoins = ({ blocked }: ChainStatusView): string[] =>
  blocked.map(({ automation, why: reason }) =>
    toSingleLine(`The join at ${automation} is blocked. ${reason}`),
  );

/** Returns a lookup from a step key to the edges whose `endpoint` is that step. */
function indexEdges(edges: Edge[], endpoint: 'from' | 'to'): (key: string) => Edge[] {
  const groups = new Map<string, Edge[]>();
  for (const edge of edges) {
    const group = groups.get(edge[endpoint]);
    if (group) group.push(edge);
    else groups.set(edge[endpoint], [edge]);
  }
  return (key) => groups.get(key) ?? [];
}

/** Orders each step after its predecessors. In a cycle, the step visited first comes last. */
function sortTopologically(steps: ChainStep[], getIncomingEdges: (key: string) => Edge[]): ChainStep[] {
  const unvisited = new Map(steps.map((step) => [step.key, step]));
  const ordered: ChainStep[] = [];
  function visitStep(key: string): void {
    const step = unvisited.get(key);
    if (!step) return;
    unvisited.delete(key);
    for (const { from, kind } of getIncomingEdges(key)) if (kind !== 'send-back') visitStep(from);
    ordered.push(step);
  }
  for (const { key } of steps) visitStep(key);
  return ordered;
}

function formatChainRun(run: RunRow, { assignees }: ChainStep): string {
  const assignment =
    run.state === 'waiting' && assignees.length > 0 ? `assigned to ${assignees.join(' or ')}` : '';
  const notes = [
    run.round > 1 && `round ${run.round}`,
    run.answeredBy ? `by ${formatActor(run.answeredBy)}` : assignment,
    run.endedAt ? formatTimeFromNow(run.endedAt) : `started ${formatTimeFromNow(run.createdAt)}`,
  ];
  return `${formatRunLine(run)}  ${applyStyle('dim', toSingleLine(notes.filter(Boolean).join(', ')))}`;
}

export function formatChain({ chain, standing, steps, edges }: ChainView): string[] {
  const edgeIndex = { from: indexEdges(edges, 'from'), to: indexEdges(edges, 'to') };
  const names = new Map(steps.map(({ key, automation }) => [key, automation]));

  function formatStepEdges({ key, starts }: ChainStep): string[] {
    const formatEdges = (
      prefix: string,
      kind: Edge['kind'],
      endpoint: 'from' | 'to',
      separator: string,
    ): string[] => {
      const neighbors = edgeIndex[endpoint](key)
        .filter((edge) => edge.kind === kind)
        .map(
          (edge) =>
            `${names.get(endpoint === 'to' ? edge.from : edge.to)}${edge.label ? ` (${edge.label})` : ''}`,
        );
      return neighbors.length > 0 ? [`${prefix} ${neighbors.join(separator)}`] : [];
    };
    return [
      ...starts,
      ...formatEdges('After', 'finished', 'to', ' or '),
      ...formatEdges('After a failure of', 'failed', 'to', ' or '),
      ...formatEdges('Joins', 'join', 'to', ' and '),
      ...formatEdges('Chooses', 'destination', 'from', ' or '),
      ...formatEdges('Sends back to', 'send-back', 'from', ' or '),
    ];
  }

  const blocks = sortTopologically(steps, edgeIndex.to).map((step) => {
    const labels = [step.by, step.isPaused && 'paused', step.isBroken && 'has errors'];
    const runs = step.runs.map((run) => formatChainRun(run, step));
    return [
      `${applyStyle('bold', toSingleLine(step.automation))} (${labels.filter(Boolean).join(', ')})`,
      ...formatStepEdges(step).map((line) => `  ${applyStyle('dim', toSingleLine(line))}`),
      ...(standing && runs.length === 0 ? ['Not started.'] : runs).map((line) => `  ${line}`),
    ];
  });
  if (!standing) return blocks.flat();
  const reason = standing.status === 'blocked' ? '' : (standing.reason ?? '');
  return [
    toSingleLine(`Chain ${chain}: ${standing.status}. ${reason}`),
    ...formatBlockedJoins(standing),
    '',
    ...blocks.flat(),
  ];
}
