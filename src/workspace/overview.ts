import type { AutomationFile, Catalog, Checkout } from '../definition/catalog.ts';
import { getTeamRequiredReason } from '../definition/checks/check-assignees.ts';
import { checkAutomation } from '../definition/checks/check-automation.ts';
import { describeTrigger } from '../definition/describe.ts';
import { selectCheckout } from '../definition/graph/chain-graph.ts';
import type { AutomationView, RepositoryView } from '../protocol/views.ts';
import { CatalogReader } from './catalog-reader.ts';
import { type RegisteredCheckout, openCheckoutRegistry, registerCheckout } from './checkout-registry.ts';
import { readGitConfig } from './git.ts';
import { findProjectRoot, isProjectRoot } from './paths.ts';
import { findMatchingProject, readProjects } from './team-connections.ts';

/** Describes `entry` from its files alone. `isShared` is true if it belongs to a team project. */
export function describeAutomation(
  catalog: Catalog,
  entry: AutomationFile,
  user: string,
  isShared = Boolean(catalog.team),
): AutomationView {
  return catalog.memoizeForEntry(entry, `view ${isShared} ${user}`, () => ({
    name: entry.name,
    scope: entry.scope,
    repository: catalog.getEntryRepository(entry)?.label ?? null,
    title: entry.title,
    by: entry.by,
    file: entry.path,
    triggers: entry.triggers.map(describeTrigger),
    triggerKinds: entry.triggers.map(({ kind }) => kind),
    inputs: entry.definition?.inputs ?? [],
    problems: checkAutomation(catalog, entry, user, isShared).map((problem) => ({
      ...problem,
      file: entry.path,
    })),
    needsOthers: isShared ? null : getTeamRequiredReason(catalog, entry, user),
    state: entry.definition ? 'active' : 'broken',
    unallowed: false,
    notices: [],
    openRuns: 0,
    nextTick: null,
  }));
}

/** Returns one checkout per repository, preferring those in `clientCheckoutIds`. */
export function listDisplayedCheckouts(catalog: Catalog, clientCheckoutIds: string[]): Checkout[] {
  return catalog.repositories.flatMap(
    ({ id }) => catalog.getCheckout(selectCheckout(catalog, id, clientCheckoutIds)) ?? [],
  );
}

export function describeRepositories(catalog: Catalog, clientCheckoutIds: string[]): RepositoryView[] {
  const registeredIds = new Set(catalog.checkouts.map(({ repository }) => repository));
  return catalog.repositories
    .filter(({ id }) => registeredIds.has(id))
    .map(({ id, label }) => {
      const checkout = catalog.getCheckout(selectCheckout(catalog, id, clientCheckoutIds));
      return {
        id,
        label,
        path: checkout?.path ?? null,
        current: checkout !== undefined && clientCheckoutIds.includes(checkout.id),
      };
    });
}

/**
 * Returns the catalog as if `directories` were registered. The automations of other repositories are loaded only with
 * `includeOtherRepositories`. Writes nothing and needs no runner.
 */
export function readCatalog(
  home: string,
  directories: string[],
  includeOtherRepositories = false,
): { catalog: Catalog; clientCheckoutIds: string[]; users: string[] } {
  let registry = openCheckoutRegistry(home).data;
  const clientCheckouts: RegisteredCheckout[] = [];
  const users: string[] = [];
  for (const root of directories.map(findProjectRoot).filter(isProjectRoot)) {
    const config = readGitConfig(root);
    const registration = registerCheckout(registry, root, config);
    users.push(config.user);
    registry = registration.registry;
    clientCheckouts.push(registration.checkout);
  }
  const reader = new CatalogReader(
    home,
    ({ id }) => !includeOtherRepositories && !clientCheckouts.some((checkout) => checkout.repository === id),
  );
  return { catalog: reader.read(registry), clientCheckoutIds: clientCheckouts.map(({ id }) => id), users };
}

/** Returns the repositories and automations of `directories`, and the personal automations. */
export function readOverview(
  home: string,
  directories: string[],
  includeOtherRepositories = false,
): { repositories: RepositoryView[]; automations: AutomationView[] } {
  const { catalog, clientCheckoutIds, users } = readCatalog(home, directories, includeOtherRepositories);
  const defaultUser = users[0] ?? readGitConfig(home).user;
  const displayedCheckouts = listDisplayedCheckouts(catalog, clientCheckoutIds).filter(({ id }) =>
    clientCheckoutIds.includes(id),
  );
  const entries = [...displayedCheckouts.flatMap((checkout) => checkout.entries), ...catalog.personal];
  const projects = readProjects(home);
  const isSharedByRepository = new Map(
    displayedCheckouts.map(({ repository }) => [
      repository,
      findMatchingProject(projects, catalog.getRepository(repository)) !== undefined,
    ]),
  );
  const automations = entries.map((entry) =>
    describeAutomation(
      catalog,
      entry,
      users[clientCheckoutIds.indexOf(entry.checkout ?? '')] ?? defaultUser,
      isSharedByRepository.get(entry.scope) ?? false,
    ),
  );
  // Reads the other repositories only if they might resolve a missing reference.
  const hasCrossFileProblems = automations.some(
    ({ problems }, index) => problems.length > (entries[index]?.diagnostics.length ?? 0),
  );
  if (
    hasCrossFileProblems &&
    !includeOtherRepositories &&
    catalog.repositories.length > displayedCheckouts.length
  )
    return readOverview(home, directories, true);
  return {
    repositories: describeRepositories(catalog, clientCheckoutIds).filter(({ current }) => current),
    automations,
  };
}
