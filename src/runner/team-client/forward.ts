import { requireSingleRun } from '../../core/engine/unit-of-work.ts';
import { AppError, isAppError } from '../../core/errors.ts';
import type { TargetParams } from '../../protocol/descriptor.ts';
import type { Method, Params, Reply } from '../../protocol/methods.ts';
import { omitLocalPaths } from '../../protocol/params.ts';
import type { BranchDependencies } from '../handlers/branches.ts';
import { findRun } from '../handlers/find-run.ts';
import type { RequestContext } from '../handlers/request-context.ts';
import type { TeamServerConnection } from './server-connection.ts';
import type { TeamConnections, TeamProject } from './team-connections.ts';

/** The context of a request on a runner that is connected to a team server. */
export interface RoutingContext extends RequestContext, BranchDependencies {
  teams: Pick<TeamConnections, 'servers' | 'listProjects' | 'findProject'>;
}

export interface RoutedRequest<M extends Method> extends RoutingContext {
  method: M;
  params: Params<M>;
  /** Calls the method's handler on this runner. */
  handleLocally: (params: Params<M>) => Promise<Reply<M>>;
}

export const isNotFoundError = (error: unknown): boolean => isAppError(error) && error.code === 'not-found';

export const sendToServer = <M extends Method>(
  { client }: RoutingContext,
  server: TeamServerConnection,
  method: M,
  params: Params<M>,
): Promise<Reply<M>> => server.call(method, omitLocalPaths(params), client);

export const sendToProject = <M extends Method>(
  request: RoutedRequest<M>,
  { server, id }: TeamProject,
): Promise<Reply<M>> => sendToServer(request, server, request.method, { ...request.params, scope: id });

/** True if `prefix` matches a local run. Throws an ambiguity error if it also matches a different team run. */
export async function isLocalRun(context: RoutingContext, prefix: string): Promise<boolean> {
  const ignoreErrorIf = (isIgnored: (error: unknown) => boolean) => (error: unknown) =>
    isIgnored(error) ? undefined : Promise.reject(error);
  const localRun = await findRun(context, prefix).catch(ignoreErrorIf(isNotFoundError));
  if (!localRun || localRun.id.length === prefix.length) return localRun !== undefined;
  for (const server of context.teams.servers.filter(({ offline }) => offline === null)) {
    // Ignore connection errors, so that an unreachable server does not block a local run.
    const teamRun = await server
      .call('runs/get', { id: prefix })
      .catch(ignoreErrorIf((error) => !isAppError(error) || error.code !== 'invalid'));
    if (teamRun && teamRun.id !== localRun.id) requireSingleRun<{ id: string }>(prefix, [localRun, teamRun]);
  }
  return true;
}

/** Sends the request to each team server in order, until one finds the run. */
export async function sendToRunServer<M extends Method>(
  context: RoutingContext,
  method: M,
  params: Params<M>,
): Promise<Reply<M>> {
  let failure: unknown;
  for (const server of context.teams.servers) {
    try {
      return await sendToServer(context, server, method, params);
    } catch (error) {
      if (!isAppError(error) || !(isNotFoundError(error) || server.offline !== null)) throw error;
      if (failure === undefined || !isNotFoundError(error)) failure = error;
    }
  }
  throw failure;
}

/** Handles the request locally if run `id` is local or undefined, else calls `handleTeamRun`, which forwards it by default. */
export async function routeByRun<M extends Method>(
  request: RoutedRequest<M>,
  id: string | undefined,
  handleTeamRun = (): Promise<Reply<M>> => sendToRunServer(request, request.method, request.params),
): Promise<Reply<M>> {
  return id === undefined || (await isLocalRun(request, id))
    ? request.handleLocally(request.params)
    : handleTeamRun();
}

/** Returns the team project that a request selects by `scope` or `cwd`. */
async function resolveTeamProject(
  { catalogProvider, teams }: RoutingContext,
  { scope, cwd }: TargetParams,
): Promise<TeamProject | undefined> {
  if (scope !== undefined) return teams.listProjects().find(({ id }) => id === scope);
  const checkout = cwd === undefined ? undefined : await catalogProvider.openCheckout(cwd);
  return teams.findProject(catalogProvider.cachedCatalog.getRepository(checkout?.repository ?? null));
}

/** As with a local repository, a name that is not in the project falls back to a personal automation. */
const selectsPersonalAutomation = (
  { catalogProvider }: RoutingContext,
  { automation, scope }: TargetParams,
): boolean =>
  automation !== undefined &&
  scope === undefined &&
  catalogProvider.getCatalog().findEntry(null, automation) !== undefined;

/** Handles the request locally unless `target` selects a team project, else calls `handleTeamProject`, which forwards it by default. */
export async function routeByProject<M extends Method>(
  request: RoutedRequest<M>,
  target: TargetParams,
  handleTeamProject = (project: TeamProject): Promise<Reply<M>> => sendToProject(request, project),
): Promise<Reply<M>> {
  const project = await resolveTeamProject(request, target);
  if (!project) return request.handleLocally(request.params);
  try {
    return await handleTeamProject(project);
  } catch (error) {
    const isUnhandled = isNotFoundError(error) || (isAppError(error) && project.server.offline !== null);
    if (isUnhandled && selectsPersonalAutomation(request, target))
      return request.handleLocally(request.params);
    throw error;
  }
}

/** Handles the request locally, but throws if `target` selects an automation of a team project. */
export async function refuseTeamProject<M extends Method>(
  request: RoutedRequest<M>,
  target: TargetParams,
): Promise<Reply<M>> {
  const project = await resolveTeamProject(request, target);
  if (!project || selectsPersonalAutomation(request, target)) return request.handleLocally(request.params);
  throw new AppError(
    'invalid',
    `The automations of ${project.label} run on ${project.server.saved.url}. Edit the file, then push it.`,
  );
}
