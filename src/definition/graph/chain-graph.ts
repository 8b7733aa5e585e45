import {
  type AutomationFile,
  type AutomationRef,
  type Catalog,
  PERSONAL,
  canShareData,
  normalizeName,
} from '../catalog.ts';
import type { Trigger } from '../types.ts';

export type ChainTrigger = Extract<Trigger, { kind: 'finished' | 'failed' | 'finished-all' }>;

/** A step that triggers can refer to: an automation and the repository that it belongs to. */
export interface Predecessor extends AutomationRef {
  repository: string | null;
}

export interface Successor {
  entry: AutomationFile;
  /** The triggers of `entry` that refer to the predecessor. */
  triggers: ChainTrigger[];
}

/** Ids of the checkouts that a chain uses, in order of preference. Other repositories use their primary checkout. */
export type CheckoutIds = (string | null)[];

export function toPredecessor(catalog: Catalog, entry: AutomationFile): Predecessor {
  return { scope: entry.scope, name: entry.name, repository: catalog.getEntryRepository(entry)?.id ?? null };
}

export function selectCheckout(
  catalog: Catalog,
  repository: string | null,
  checkoutIds: CheckoutIds,
): string | null {
  const preferredId = checkoutIds.find((id) => catalog.getCheckout(id)?.repository === repository);
  return preferredId ?? catalog.getPrimaryCheckout(repository)?.id ?? null;
}

/**
 * Returns the repository pattern in which `entry` resolves names: `pattern`, or else a personal automation's
 * `repository`.
 */
const getRepositoryPattern = (entry: AutomationFile, pattern: string | undefined): string | undefined =>
  pattern ?? (entry.scope === PERSONAL ? entry.repository : undefined);

/** True if `name` and the optional repository `pattern`, as written in `entry`, refer to `predecessor`. */
function matchesPredecessor(
  catalog: Catalog,
  entry: AutomationFile,
  name: string,
  pattern: string | undefined,
  predecessor: Predecessor,
): boolean {
  const repositoryPattern = getRepositoryPattern(entry, pattern);
  // A project's automations are shared, so they never depend on a user's personal automations.
  const isInScope =
    repositoryPattern === undefined
      ? predecessor.scope === entry.scope
      : catalog.findRepositories(repositoryPattern).some(({ id }) => id === predecessor.repository);
  return (
    isInScope &&
    normalizeName(name) === normalizeName(predecessor.name) &&
    canShareData(catalog.team, predecessor.repository, entry.scope)
  );
}

export function isChainTrigger(trigger: Trigger): trigger is ChainTrigger {
  return trigger.kind === 'finished' || trigger.kind === 'failed' || trigger.kind === 'finished-all';
}

/** Normalized lane names by join trigger. Cached because a join is queried once per lane. */
const LANE_NAME_CACHE = new WeakMap<ChainTrigger, Set<string>>();

function isTriggeredBy(
  catalog: Catalog,
  entry: AutomationFile,
  trigger: ChainTrigger,
  predecessor: Predecessor,
): boolean {
  if (trigger.kind !== 'finished-all')
    return matchesPredecessor(catalog, entry, trigger.automation, trigger.repository, predecessor);
  const lanes = LANE_NAME_CACHE.get(trigger) ?? new Set(trigger.automations.map(normalizeName));
  LANE_NAME_CACHE.set(trigger, lanes);
  return (
    lanes.has(normalizeName(predecessor.name)) &&
    matchesPredecessor(catalog, entry, predecessor.name, undefined, predecessor)
  );
}

export function getSuccessors(
  catalog: Catalog,
  predecessor: Predecessor,
  checkoutIds: CheckoutIds,
): Successor[] {
  return catalog
    .findEntriesTriggeredBy(predecessor.name)
    .filter(
      (entry) =>
        entry.scope === PERSONAL || entry.checkout === selectCheckout(catalog, entry.scope, checkoutIds),
    )
    .map((entry) => ({
      entry,
      triggers: entry.triggers
        .filter(isChainTrigger)
        .filter((trigger) => isTriggeredBy(catalog, entry, trigger, predecessor)),
    }))
    .filter(({ triggers }) => triggers.length > 0);
}

/** Returns the automations that `name` and the optional repository `pattern` refer to when written in `entry`. */
export function resolveAutomationName(
  catalog: Catalog,
  entry: AutomationFile,
  name: string,
  pattern?: string,
): AutomationFile[] {
  const repositoryPattern = getRepositoryPattern(entry, pattern);
  const scopes =
    repositoryPattern === undefined
      ? [entry.scope]
      : catalog.findRepositories(repositoryPattern).map(({ id }) => id);
  const checkouts = scopes.flatMap((scope) => selectCheckout(catalog, scope, [entry.checkout]) ?? []);
  return [...checkouts, null]
    .flatMap((checkout) => catalog.findEntry(checkout, name) ?? [])
    .filter((candidate) =>
      matchesPredecessor(catalog, entry, name, pattern, toPredecessor(catalog, candidate)),
    );
}

/** Returns the automations whose completion or failure triggers `entry`. */
export function getPredecessors(catalog: Catalog, entry: AutomationFile): AutomationFile[] {
  return catalog.memoizeForEntry(entry, 'leaders', () => {
    const predecessors = entry.triggers
      .filter(isChainTrigger)
      .flatMap((trigger) =>
        trigger.kind === 'finished-all'
          ? trigger.automations.flatMap((name) => resolveAutomationName(catalog, entry, name))
          : resolveAutomationName(catalog, entry, trigger.automation, trigger.repository),
      );
    return [...new Set(predecessors)];
  });
}

/**
 * Returns the nodes reachable from `startNodes` in breadth-first order. A start node is included only if an edge
 * leads to it.
 */
export function findReachableNodes<T>(startNodes: T[], getNeighbors: (node: T) => T[]): Set<T> {
  const visited = new Set(startNodes.flatMap(getNeighbors));
  for (const node of visited) for (const neighbor of getNeighbors(node)) visited.add(neighbor);
  return visited;
}

export function getSuccessorEntries(
  catalog: Catalog,
  entry: AutomationFile,
  checkoutIds: CheckoutIds,
): AutomationFile[] {
  return getSuccessors(catalog, toPredecessor(catalog, entry), checkoutIds).map(
    (successor) => successor.entry,
  );
}

export function getDescendantSteps(
  catalog: Catalog,
  entry: AutomationFile,
  checkoutIds: CheckoutIds = [entry.checkout],
): Set<AutomationFile> {
  return findReachableNodes([entry], (step) => getSuccessorEntries(catalog, step, checkoutIds));
}

export function getAncestorSteps(catalog: Catalog, entry: AutomationFile): Set<AutomationFile> {
  return findReachableNodes([entry], (step) => getPredecessors(catalog, step));
}
