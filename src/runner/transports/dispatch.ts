import { ErrorCodes, ResponseError } from 'vscode-jsonrpc/node';
import * as z from 'zod/mini';
import { AppError, getErrorMessage, isAppError } from '../../core/errors.ts';
import { toResponseError } from '../../protocol/errors.ts';
import { type Method, type Params, type Reply, getDescriptor, isMethod } from '../../protocol/methods.ts';
import { type HandlerDependencies, createHandlers } from '../handlers/index.ts';
import type { RequestContext } from '../handlers/request-context.ts';
import { logError } from '../logger.ts';
import type { RoutingContext } from '../team-client/forward.ts';
import { routeRequest } from '../team-client/route-request.ts';
import { MemberAccess } from '../team-server/access-control.ts';
import type { Client } from './clients.ts';

/** Handles one request from any transport. Rejects with a JSON-RPC `ResponseError`. */
export type Dispatch = (client: Client, method: string, params: unknown) => Promise<unknown>;

type DispatchDependencies = HandlerDependencies & Omit<RoutingContext, 'client' | 'run'>;

/** True if `method` may block indefinitely, so that a transport does not wait for it at shutdown. */
export const isLongPoll = (method: string): boolean =>
  isMethod(method) && getDescriptor(method).longPoll !== undefined;

function describeIssue(issue: z.core.$ZodIssue): string {
  const paramPath = issue.path.join('.') || 'params';
  if (issue.code === 'invalid_type') return `${paramPath} must be of type ${issue.expected}`;
  return issue.code === 'invalid_value'
    ? `${paramPath} must be one of ${issue.values.join(', ')}`
    : `${paramPath} is invalid`;
}

/** Returns a function that validates a request, authorizes or routes it as its descriptor says, and calls its handler. */
export function createDispatcher(dependencies: DispatchDependencies): Dispatch {
  const { engine, catalogProvider, clients, teams, worktrees } = dependencies;
  const handlers = createHandlers(dependencies);

  async function handleRequest<M extends Method>(
    client: Client,
    method: M,
    input: unknown,
  ): Promise<Reply<M>> {
    const descriptor = getDescriptor(method);
    const parsed = z.safeParse(descriptor.params, input ?? {});
    if (!parsed.success)
      throw new AppError('invalid', `${method}: ${parsed.error.issues.map(describeIssue).join('; ')}.`);
    if (!descriptor.skipsDueTasks) await dependencies.runDueTasks();
    const context: RequestContext = { engine, catalogProvider, clients, client };
    const handleLocally = async (params: Params<M>): Promise<Reply<M>> => handlers[method](context, params);
    if (client.member !== undefined) {
      const access = new MemberAccess(catalogProvider.cachedCatalog, client.member);
      const result = await handleLocally(await access.authorizeRequest(context, method, parsed.data));
      return access.filterResponse(context, descriptor.filter, result);
    }
    return teams.servers.length === 0
      ? handleLocally(parsed.data)
      : routeRequest({ ...context, teams, worktrees, method, params: parsed.data, handleLocally });
  }

  return async (client, method, params) => {
    if (!isMethod(method))
      throw new ResponseError(ErrorCodes.MethodNotFound, `Method "${method}" not found.`);
    try {
      return await handleRequest(client, method, params);
    } catch (error) {
      if (!isAppError(error) && !client.disconnectSignal.aborted) logError(method, error);
      throw toResponseError(isAppError(error) ? error : new AppError('internal', getErrorMessage(error)));
    }
  };
}
