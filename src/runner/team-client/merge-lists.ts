import type { AutomationView, RepositoryView, RunRow } from '../../protocol/views.ts';
import { openCheckouts } from '../handlers/find-automation.ts';
import { findProjectCheckout, resolveCheckoutPath } from './checkouts.ts';
import type { RoutedRequest, RoutingContext } from './forward.ts';

const ASSIGNMENT_RANK = { yours: 0, anyones: 1, others: 2 };

const isLocalRepository = ({ teams, catalogProvider }: RoutingContext, id: string): boolean =>
  teams.findProject(catalogProvider.cachedCatalog.getRepository(id)) === undefined;

/** Returns the local checkout of `project`, and whether it is one of the caller's `checkoutIds`. */
function locateProject(
  context: RoutingContext,
  project: string,
  checkoutIds: string[],
): { path: string | undefined; isCurrent: boolean } {
  const checkout = findProjectCheckout(context, project, checkoutIds);
  return { path: checkout?.path, isCurrent: checkout !== undefined && checkoutIds.includes(checkout.id) };
}

export async function mergeInboxes({
  teams,
  params,
  handleLocally,
}: RoutedRequest<'runs/inbox'>): Promise<RunRow[]> {
  const inboxes = await Promise.all([
    handleLocally(params),
    ...teams.servers.map((server) => server.fetchList('runs/inbox')),
  ]);
  const getRank = ({ team }: RunRow): number => ASSIGNMENT_RANK[team?.whose ?? 'yours'];
  return inboxes.flat().toSorted((a, b) => getRank(a) - getRank(b) || a.createdAt.localeCompare(b.createdAt));
}

export async function mergeRepositories(
  request: RoutedRequest<'repositories/list'>,
): Promise<RepositoryView[]> {
  const { teams, params, handleLocally } = request;
  const localViews = await handleLocally(params);
  const checkoutIds = await openCheckouts(request, params.folders ?? []);
  const teamViews = teams.listProjects().map(({ server, id, label }) => {
    const { path = null, isCurrent } = locateProject(request, id, checkoutIds);
    return { id, label, path, current: isCurrent, team: server.saved.url };
  });
  return [...localViews.filter(({ id }) => isLocalRepository(request, id)), ...teamViews];
}

export async function mergeAutomations(
  request: RoutedRequest<'automations/list'>,
): Promise<AutomationView[]> {
  const { teams, params, handleLocally } = request;
  const [checkoutIds, localViews, ...serverViews] = await Promise.all([
    openCheckouts(request, params.folders ?? []),
    handleLocally(params),
    ...teams.servers.map((server) => server.fetchList('automations/list')),
  ]);
  const teamViews = serverViews.flat().flatMap((view) => {
    const { path, isCurrent } = locateProject(request, view.scope, checkoutIds);
    const isListed = params.all || (isCurrent && view.state !== 'deleted');
    return isListed ? { ...view, file: resolveCheckoutPath(path, view.file) } : [];
  });
  return [...teamViews, ...localViews.filter(({ scope }) => isLocalRepository(request, scope))];
}
