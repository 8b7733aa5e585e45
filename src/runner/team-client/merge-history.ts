import type { TargetParams } from '../../protocol/descriptor.ts';
import type { Method, Params, Reply } from '../../protocol/methods.ts';
import type { Insight, RunRow } from '../../protocol/views.ts';
import { findRun } from '../handlers/find-run.ts';
import { DEFAULT_PAGE_SIZE } from '../handlers/run-queries.ts';
import { toRunRow } from '../views/run-views.ts';
import {
  type RoutedRequest,
  type RoutingContext,
  isLocalRun,
  routeByProject,
  routeByRun,
  sendToRunServer,
  sendToServer,
} from './forward.ts';
import type { TeamServerConnection } from './server-connection.ts';

/** Fetches a page of one store's runs, newest first, older than its run `before`. */
type PageFetcher = (before: string | undefined) => Promise<RunRow[]>;

/** For equal `createdAt` values, local runs sort first. */
function sortsAfter(row: RunRow, cursorRow: RunRow): boolean {
  return row.createdAt === cursorRow.createdAt
    ? cursorRow.team === undefined
    : row.createdAt < cursorRow.createdAt;
}

/** Pages a store that does not contain `cursorRow` from its start, until `limit` rows sort after `cursorRow`. */
async function fetchPageAfter(fetchPage: PageFetcher, cursorRow: RunRow, limit: number): Promise<RunRow[]> {
  const matches: RunRow[] = [];
  for (let before: string | undefined; ;) {
    const rows = await fetchPage(before);
    matches.push(...rows.filter((row) => sortsAfter(row, cursorRow)));
    if (matches.length >= limit || rows.length < limit) return matches;
    before = rows.at(-1)?.id;
  }
}

async function findRow(context: RoutingContext, id: string): Promise<RunRow> {
  return (await isLocalRun(context, id))
    ? toRunRow(context.catalogProvider.cachedCatalog, await findRun(context, id))
    : await sendToRunServer(context, 'runs/get', { id });
}

interface HistoryStore<M extends Method> {
  sendRequest: (params: Params<M>) => Promise<Reply<M>>;
  containsRow: (row: RunRow) => boolean;
}

/** Calls `merge` with the stores that `target` covers: the local one, and the server of its project or all servers. */
function routeToStores<M extends Method>(
  request: RoutedRequest<M>,
  target: TargetParams,
  merge: (stores: HistoryStore<M>[]) => Promise<Reply<M>>,
): Promise<Reply<M>> {
  const localStore: HistoryStore<M> = {
    sendRequest: request.handleLocally,
    containsRow: (row) => row.team === undefined,
  };
  const toStore = (server: TeamServerConnection, scope?: string): HistoryStore<M> => ({
    sendRequest: (params) => sendToServer(request, server, request.method, { ...params, scope }),
    containsRow: (row) => server.saved.projects.some(({ id }) => id === row.team?.projects[0]),
  });
  const isProjectOnly = (target.scope ?? target.automation) !== undefined;
  if (isProjectOnly || target.cwd !== undefined)
    return routeByProject(request, target, ({ server, id }) =>
      merge([...(isProjectOnly ? [] : [localStore]), toStore(server, id)]),
    );
  const onlineServers = request.teams.servers.filter(({ offline }) => offline === null);
  return merge([localStore, ...onlineServers.map((server) => toStore(server))]);
}

export const mergeInsights = (request: RoutedRequest<'insights/get'>): Promise<Insight[]> =>
  routeToStores(request, request.params, async (stores) =>
    (await Promise.all(stores.map(({ sendRequest }) => sendRequest(request.params)))).flat(),
  );

export function mergeRuns(request: RoutedRequest<'runs/list'>): Promise<RunRow[]> {
  const { params } = request;
  if (params.chain !== undefined) return routeByRun(request, params.chain);
  return routeToStores(request, params, async (stores) => {
    const { limit = DEFAULT_PAGE_SIZE } = params;
    const cursorRow = params.before === undefined ? undefined : await findRow(request, params.before);
    const pages = stores.map(({ sendRequest, containsRow }) => {
      const fetchPage: PageFetcher = (before) => sendRequest({ ...params, before });
      return !cursorRow || containsRow(cursorRow)
        ? fetchPage(cursorRow?.id)
        : fetchPageAfter(fetchPage, cursorRow, limit);
    });
    return (await Promise.all(pages))
      .flat()
      .toSorted((a, b) => b.createdAt.localeCompare(a.createdAt))
      .slice(0, limit);
  });
}
