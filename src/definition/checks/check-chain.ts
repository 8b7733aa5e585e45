import type { AutomationFile, Catalog } from '../catalog.ts';
import {
  findReachableNodes,
  getAncestorSteps,
  getPredecessors,
  resolveAutomationName,
} from '../graph/chain-graph.ts';
import { isProcessStep } from '../step-kinds.ts';
import { formatList, quoteText } from '../suggest.ts';
import type { Diagnostic } from '../types.ts';

const getPredecessorReferences = (entry: AutomationFile) =>
  (entry.references ?? []).filter((candidate) => candidate.kind === 'leader');

/** Reports a join whose lanes have no common ancestor, and so never run in the same chain. */
function checkJoin(catalog: Catalog, entry: AutomationFile, names: string[]): Diagnostic[] {
  const checkedNames: string[] = [];
  let commonAncestors: AutomationFile[] | undefined;
  for (const name of names) {
    const [lane] = resolveAutomationName(catalog, entry, name);
    // An unknown lane is reported separately.
    if (!lane) continue;
    const laneAncestors = getAncestorSteps(catalog, lane).add(lane);
    commonAncestors = commonAncestors?.filter((ancestor) => laneAncestors.has(ancestor)) ?? [
      ...laneAncestors,
    ];
    const reference = getPredecessorReferences(entry).find(
      (candidate) => candidate.on === 'finished-all' && candidate.name === name,
    );
    if (commonAncestors.length === 0 && reference) {
      const message = `${quoteText(name)} never runs in the same chain as ${formatList(checkedNames, 'and')}, so this join cannot fire. Give them a common predecessor.`;
      return [{ ...reference.range, severity: 'error', code: 'disjoint-join', message }];
    }
    checkedNames.push(quoteText(name));
  }
  return [];
}

/** Reports a loop of automated steps. It is only a warning, because a condition may end the loop. */
function checkLoop(catalog: Catalog, entry: AutomationFile): Diagnostic[] {
  if (!isProcessStep(entry)) return [];
  const getAutomatedPredecessors = (step: AutomationFile) =>
    isProcessStep(step) ? getPredecessors(catalog, step) : [];
  return getPredecessorReferences(entry)
    .filter(({ name, repository }) =>
      findReachableNodes(
        resolveAutomationName(catalog, entry, name, repository),
        getAutomatedPredecessors,
      ).has(entry),
    )
    .map(({ name, range }) => ({
      ...range,
      severity: 'warning',
      code: 'unattended-loop',
      message: `The trigger on ${quoteText(name)} creates a loop with no manual step. If the loop keeps repeating, it is held until you allow it.`,
    }));
}

/** Reports graph problems that would block a chain at `entry` even though all its references resolve. */
export function checkChain(catalog: Catalog, entry: AutomationFile): Diagnostic[] {
  const joins = entry.triggers.filter((trigger) => trigger.kind === 'finished-all');
  return [
    ...joins.flatMap((join) => checkJoin(catalog, entry, join.automations)),
    ...checkLoop(catalog, entry),
  ];
}
