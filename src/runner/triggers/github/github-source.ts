import { type AutomationFile, type Catalog, getAutomationKey } from '../../../definition/catalog.ts';
import type { CatalogProvider } from '../../catalog-provider.ts';
import type { Client, ClientRegistry } from '../../transports/clients.ts';
import type { SourceRegistry, TriggerSource } from '../source-registry.ts';
import { getTriggers } from '../subscriptions.ts';
import {
  type Credentials,
  PUBLIC_API_URL,
  type RepositoryAccess,
  checkProjectAccess,
  readCredentials,
  resolveAccess,
  resolveRepositoryName,
} from './access.ts';
import type { PollCursor } from './events.ts';
import type { GitHubSubscription, PollerDependencies, RepositoryPoller } from './poller.ts';

/** The repository key of a personal automation that has no repository. */
const NO_REPOSITORY = '';

interface GitHubSourceDependencies extends PollerDependencies {
  isServing: boolean;
  clients: Pick<ClientRegistry, 'all'>;
  catalogProvider: Pick<CatalogProvider, 'cachedCatalog'>;
  sources: PollerDependencies['sources'] &
    Pick<SourceRegistry, 'initializeCursor' | 'deleteStaleCursors' | 'refresh'>;
}

/** Event source of the `github` trigger. Tokens are stored only in memory. */
export class GitHubSource implements TriggerSource {
  private readonly dependencies: GitHubSourceDependencies;
  private readonly pollers = new Map<string, RepositoryPoller>();
  /** Credentials from client environments, by the id of the client's repository. */
  private readonly credentialsByRepository = new Map<string, Credentials>();
  private readonly seenEnvironments = new WeakSet<object>();
  private editorSession: { token: string; client: Client } | undefined;
  private accessErrors: { owner: string; problem: string }[] = [];

  constructor(dependencies: GitHubSourceDependencies) {
    this.dependencies = dependencies;
  }

  async signIn(client: Client, token: string | undefined): Promise<void> {
    if (client.insideRun !== undefined) return;
    const sessionClient = this.editorSession?.client;
    // Only the window that signed in can sign out, unless it has disconnected.
    if (token) this.editorSession = { token, client };
    else if (sessionClient === client || sessionClient?.disconnectSignal.aborted)
      this.editorSession = undefined;
    await this.dependencies.sources.refresh();
  }

  inspectClients(): boolean {
    let hasChanged = false;
    for (const { environment, checkouts, insideRun } of this.dependencies.clients.all) {
      if (!environment || insideRun !== undefined || this.seenEnvironments.has(environment)) continue;
      this.seenEnvironments.add(environment);
      const { api, token } = readCredentials(environment);
      const repositories = checkouts.flatMap(
        (id) => this.dependencies.catalogProvider.cachedCatalog.getCheckout(id)?.repository ?? [],
      );
      for (const repository of [NO_REPOSITORY, ...repositories]) {
        const cached = this.credentialsByRepository.get(repository);
        // Keeps the cached token when `token` is undefined.
        if (token === undefined && (cached?.token !== undefined || api === PUBLIC_API_URL)) continue;
        hasChanged ||= cached?.api !== api || cached.token !== token;
        this.credentialsByRepository.set(repository, { api, token });
      }
    }
    return hasChanged;
  }

  async sync(catalog: Catalog): Promise<void> {
    const previousErrors = JSON.stringify(this.accessErrors);
    const subscriptions = catalog
      .listActiveEntries()
      .flatMap((entry) => this.listSubscriptions(catalog, entry));
    this.accessErrors = subscriptions.flatMap(({ entry, access }) =>
      'problem' in access ? { owner: getAutomationKey(entry), problem: access.problem } : [],
    );
    // A trigger's cursor starts when the trigger is first seen, even if GitHub cannot be polled until later.
    const initialCursor: PollCursor = { since: Date.now(), through: 0, seen: [] };
    await Promise.all(
      subscriptions.map(({ entry, key }) =>
        this.dependencies.sources.initializeCursor(entry, key, initialCursor),
      ),
    );
    const desiredPollers = new Map<
      string,
      { access: RepositoryAccess; subscriptions: GitHubSubscription[] }
    >();
    for (const { access, ...subscription } of subscriptions) {
      if ('problem' in access) continue;
      const key = JSON.stringify([access.api, access.token, access.repository.toLowerCase()]);
      desiredPollers.set(key, {
        access,
        subscriptions: [...(desiredPollers.get(key)?.subscriptions ?? []), subscription],
      });
    }
    for (const [key, poller] of this.pollers) {
      if (desiredPollers.has(key)) continue;
      this.pollers.delete(key);
      await poller.close();
    }
    for (const [key, { access, subscriptions }] of desiredPollers) {
      const poller =
        this.pollers.get(key) ??
        new (await import('./poller.ts')).RepositoryPoller(this.dependencies, access);
      this.pollers.set(key, poller);
      poller.update(subscriptions);
    }
    await this.dependencies.sources.deleteStaleCursors(catalog, 'github:', subscriptions);
    if (JSON.stringify(this.accessErrors) !== previousErrors) this.dependencies.emitAutomationsChanged();
  }

  getNotices(entry: AutomationFile): string[] {
    if (getTriggers(entry, 'github').length === 0) return [];
    const accessErrors = this.accessErrors
      .filter(({ owner }) => owner === getAutomationKey(entry))
      .map(({ problem }) => problem);
    return [
      ...new Set([
        ...accessErrors,
        ...[...this.pollers.values()].flatMap((poller) => poller.listErrors(entry)),
      ]),
    ];
  }

  async close(): Promise<void> {
    await Promise.all([...this.pollers.values()].map((poller) => poller.close()));
  }

  private listSubscriptions(catalog: Catalog, entry: AutomationFile) {
    const triggers = getTriggers(entry, 'github');
    if (triggers.length === 0) return [];
    const { id = NO_REPOSITORY, origin } = catalog.getEntryRepository(entry) ?? {};
    const credentials =
      this.credentialsByRepository.get(id) ?? readCredentials(this.dependencies.isServing ? process.env : {});
    const keyedTriggers = triggers.map((trigger) => ({
      trigger,
      key: `github:${resolveRepositoryName(trigger.repository, origin)?.toLowerCase() ?? ''}:${trigger.event}`,
    }));
    return [...new Map(keyedTriggers.map(({ key, trigger }) => [key, trigger]))].map(
      ([key, { event, repository }]) => ({
        entry,
        event,
        key,
        triggers: keyedTriggers
          .filter((keyedTrigger) => keyedTrigger.key === key)
          .map(({ trigger }) => trigger),
        access:
          checkProjectAccess(catalog, id, repository) ??
          resolveAccess(repository, origin, credentials, this.editorSession?.token),
      }),
    );
  }
}
