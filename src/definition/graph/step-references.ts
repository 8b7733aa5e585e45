import { type AutomationFile, type Catalog, normalizeName } from '../catalog.ts';
import {
  findReachableNodes,
  getPredecessors,
  getSuccessorEntries,
  resolveAutomationName,
} from './chain-graph.ts';

/** Searches breadth-first from `entry` and stops at the first match, so the cost does not depend on chain length. */
function findNearestStep(
  entry: AutomationFile,
  name: string,
  getNeighbors: (step: AutomationFile) => AutomationFile[],
): AutomationFile | undefined {
  const normalizedName = normalizeName(name);
  let match: AutomationFile | undefined;
  findReachableNodes([entry], (step) => {
    const steps = match ? [] : getNeighbors(step);
    match ??= steps.find((candidate) => normalizeName(candidate.name) === normalizedName);
    return steps;
  });
  return match;
}

/** Returns the nearest ancestor of `entry` called `name`. */
export function findEarlierStep(
  catalog: Catalog,
  entry: AutomationFile,
  name: string,
): AutomationFile | undefined {
  return catalog.memoizeForEntry(entry, `earlier ${name}`, () =>
    findNearestStep(entry, name, (step) => getPredecessors(catalog, step)),
  );
}

export function findLaterStep(
  catalog: Catalog,
  entry: AutomationFile,
  name: string,
): AutomationFile | undefined {
  return findNearestStep(entry, name, (step) => getSuccessorEntries(catalog, step, [entry.checkout]));
}

/** Resolves `steps.<name>` in `entry` to an ancestor, or else to a sibling such as a step in another lane. */
export function resolveStepName(
  catalog: Catalog,
  entry: AutomationFile,
  name: string,
): AutomationFile | undefined {
  return findEarlierStep(catalog, entry, name) ?? resolveAutomationName(catalog, entry, name)[0];
}

/** Returns every automation called `name` that could share a chain with `entry`, without traversing the graph. */
export function findStepsByName(catalog: Catalog, entry: AutomationFile, name: string): AutomationFile[] {
  const checkouts = catalog.checkouts.filter(
    (checkout) => checkout.repository !== entry.scope || checkout.id === entry.checkout,
  );
  return [...checkouts.map(({ id }) => id), null].flatMap(
    (checkout) => catalog.findEntry(checkout, name) ?? [],
  );
}

/** Returns the automations that `entry` can reference without specifying a repository. */
export function getSiblingEntries(catalog: Catalog, entry: AutomationFile): AutomationFile[] {
  if (entry.checkout !== null) return catalog.listEntries(entry.checkout);
  return [
    ...catalog.personal,
    ...(catalog.getPrimaryCheckout(catalog.getEntryRepository(entry)?.id ?? null)?.entries ?? []),
  ];
}

/**
 * Returns the automations that may reference `step`. Excludes other checkouts of its repository, which are updated
 * through git.
 */
export function listPossibleReferrers(catalog: Catalog, step: AutomationFile): AutomationFile[] {
  const otherEntries = catalog.listActiveEntries().filter(({ scope }) => scope !== step.scope);
  return [...catalog.listEntries(step.checkout), ...otherEntries];
}

/** Formats `name` as a CEL string literal, in single quotes if the YAML value is `doubleQuoted`. */
export const toCelStringLiteral = (name: string, doubleQuoted: boolean): string =>
  doubleQuoted ? `'${name.replaceAll("'", String.raw`\\'`)}'` : `"${name}"`;

/** Returns `.name`, or `["name"]` if `name` is not an identifier. */
export function formatMemberAccess(name: string, doubleQuoted: boolean): string {
  const isIdentifier = /^[A-Za-z_]\w*$/.test(name) && !/^(?:in|true|false|null)$/.test(name);
  return isIdentifier ? `.${name}` : `[${toCelStringLiteral(name, doubleQuoted)}]`;
}
