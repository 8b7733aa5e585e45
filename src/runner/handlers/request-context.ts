import type { Actor, Run } from '../../core/run.ts';
import type { Method, Params, Reply } from '../../protocol/methods.ts';
import type { CatalogProvider } from '../catalog-provider.ts';
import type { Engine, RequestOrigin } from '../engine/engine.ts';
import type { Client, ClientRegistry } from '../transports/clients.ts';

/** What every handler receives. A group of handlers that needs other services declares them as its dependencies. */
export interface RequestContext {
  engine: Pick<Engine, 'database' | 'execute' | 'executeQuery' | 'getDefinition'>;
  catalogProvider: Omit<CatalogProvider, 'onChange' | 'close'>;
  clients: Pick<ClientRegistry, 'broadcast'>;
  client: Client;
  /** The run that the request targets, if it is already loaded. */
  run?: Run;
}

/** One handler for each descriptor of `Group`. */
export type Handlers<Group = Record<Method, unknown>> = {
  [M in keyof Group & Method]: (context: RequestContext, params: Params<M>) => Reply<M> | Promise<Reply<M>>;
};

/** Returns undefined for a request from inside a run, so that its environment is never inherited. */
export function getRequestOrigin({
  client: { environment, checkouts, insideRun },
}: RequestContext): RequestOrigin | undefined {
  return environment && insideRun === undefined ? { environment, checkouts } : undefined;
}

/**
 * Identifies the caller: the team member, else the git user of the client's checkout of the same repository, else of
 * `checkout`.
 */
export function getCheckoutActor(
  { catalogProvider, client }: RequestContext,
  checkout: string | null,
): Actor {
  if (client.member !== undefined)
    return { kind: 'person', name: client.member, via: client.via, insideRun: client.insideRun };
  const catalog = catalogProvider.cachedCatalog;
  const repository = catalog.getCheckout(checkout)?.repository;
  const clientCheckout = client.checkouts.find(
    (id) => repository === undefined || catalog.getCheckout(id)?.repository === repository,
  );
  return {
    kind: 'person',
    name: catalogProvider.getUser(clientCheckout ?? checkout),
    via: client.via,
    insideRun: client.insideRun,
  };
}
