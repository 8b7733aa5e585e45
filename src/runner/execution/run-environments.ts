import type { Changes } from '../../core/engine/unit-of-work.ts';
import type { Run } from '../../core/run.ts';
import { type Environment, getMinimalEnvironment, getUserEnvironment } from '../../workspace/environment.ts';
import type { CatalogProvider } from '../catalog-provider.ts';
import type { Engine, RequestOrigin } from '../engine/engine.ts';
import { logError } from '../logger.ts';
import type { ClientRegistry } from '../transports/clients.ts';

const getSearchPath = (environment: Environment): string | undefined => environment.PATH ?? environment.Path;

interface EnvironmentDependencies {
  isServing: boolean;
  engine: Pick<Engine, 'onCommit'>;
  clients: Pick<ClientRegistry, 'all'>;
  catalogProvider: Pick<CatalogProvider, 'checkoutRegistry' | 'saveCheckoutRegistry'>;
}

/** Selects the environment of each run's process. Only `PATH` is ever written to disk. */
export class RunEnvironments {
  private readonly dependencies: EnvironmentDependencies;
  private readonly origins = new Map<string, RequestOrigin>();

  constructor(dependencies: EnvironmentDependencies) {
    this.dependencies = dependencies;
    dependencies.engine.onCommit((changes, origin) => this.trackOrigins(changes, origin));
  }

  /** Returns the request that queued `run`. Its automatic successors inherit this origin. */
  getOrigin(run: Run): RequestOrigin | undefined {
    return this.origins.get(run.id);
  }

  getEnvironment(run: Run): Environment {
    const { clients, catalogProvider, isServing } = this.dependencies;
    const window = [...clients.all].find(
      (client) =>
        client.isWindow && client.insideRun === undefined && client.checkouts.includes(run.checkout ?? ''),
    );
    const clientEnvironment = this.getOrigin(run)?.environment ?? window?.environment;
    if (clientEnvironment) return clientEnvironment;
    if (isServing) return getUserEnvironment(process.env);
    const { PATH, Path, ...minimalVariables } = getMinimalEnvironment(process.env);
    // The runner's PATH comes from whichever checkout started it, so it is only the fallback.
    return {
      ...minimalVariables,
      PATH:
        catalogProvider.checkoutRegistry.checkouts.find(({ id }) => id === run.checkout)?.searchPath ??
        PATH ??
        Path,
    };
  }

  saveSearchPath(origin: RequestOrigin | undefined): void {
    const { catalogProvider } = this.dependencies;
    const searchPath = origin && getSearchPath(origin.environment);
    const isStale = (checkout: { id: string; searchPath?: string }): boolean =>
      origin?.checkouts.includes(checkout.id) === true && checkout.searchPath !== searchPath;
    const registry = catalogProvider.checkoutRegistry;
    if (searchPath === undefined || !registry.checkouts.some(isStale)) return;
    try {
      catalogProvider.saveCheckoutRegistry({
        ...registry,
        checkouts: registry.checkouts.map((checkout) =>
          isStale(checkout) ? { ...checkout, searchPath } : checkout,
        ),
      });
    } catch (error) {
      logError('Saving PATH', error);
    }
  }

  private trackOrigins({ created, updated }: Changes, origin: RequestOrigin | undefined): void {
    for (const run of [...updated, ...created]) {
      if (run.endedAt !== null) this.origins.delete(run.id);
      const isSameCheckout = origin && (run.checkout === null || origin.checkouts.includes(run.checkout));
      if (run.state === 'queued' && isSameCheckout) this.origins.set(run.id, origin);
    }
    this.saveSearchPath(origin);
  }
}
