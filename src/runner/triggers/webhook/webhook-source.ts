import { randomBytes } from 'node:crypto';
import { AppError, getErrorMessage } from '../../../core/errors.ts';
import { type AutomationFile, getAutomationKey } from '../../../definition/catalog.ts';
import type { WebhookView } from '../../../protocol/methods/hooks.ts';
import { Mutex } from '../../../store/mutex.ts';
import type { CatalogProvider } from '../../catalog-provider.ts';
import type { IdleShutdown } from '../../lifecycle/idle-shutdown.ts';
import { logError } from '../../logger.ts';
import { ScheduledTask } from '../../scheduling/scheduled-task.ts';
import { type Secrets, generateSecret } from '../../secrets.ts';
import type { SourceRegistry, TriggerSource } from '../source-registry.ts';
import type { WebhookTrigger } from '../subscriptions.ts';
import { EventBatcher } from './event-batcher.ts';
import type { ListenAddress, WebhookListener } from './listener.ts';
import type { Endpoint } from './request-handler.ts';

/** The id in the URL is stored as a cursor, so that it survives a rename of the automation. */
const CURSOR_KEY = 'webhook';
const RETRY_DELAY_MS = 3000;

/** Includes the triggers of an invalid file, so that a delivery creates a failed run instead of being lost. */
const getWebhookTriggers = (entry: AutomationFile): WebhookTrigger[] =>
  entry.triggers.filter((trigger) => trigger.kind === 'webhook');

function validateSecret(secret: string, triggers: WebhookTrigger[]): void {
  if (secret === '') throw new AppError('invalid', 'The secret is empty.');
  if (triggers.some(({ scheme }) => scheme === 'standard') && !/^(whsec_)?[A-Za-z\d+/]+=*$/.test(secret))
    throw new AppError('invalid', 'A Standard Webhooks secret must be "whsec_" followed by base64.');
}

interface WebhookDependencies {
  home: string;
  isServing: boolean;
  /** True on a team server, whose own HTTP server receives the requests. */
  isReplica: boolean;
  catalogProvider: Pick<CatalogProvider, 'cachedCatalog' | 'getCatalog'>;
  sources: Pick<SourceRegistry, 'getCursor' | 'initializeCursor' | 'ingestEvents'>;
  secrets: Pick<Secrets, 'getWebhookSecret' | 'ensureWebhookSecret'>;
  idleShutdown: Pick<IdleShutdown, 'acquireReference'>;
  runDueTasks: () => Promise<void>;
  emitAutomationsChanged: () => void;
}

/** Assigns a URL to each automation with a `webhook` trigger, and listens while at least one exists. */
export class WebhookSource implements TriggerSource {
  private readonly dependencies: WebhookDependencies;
  private readonly batcher: EventBatcher;
  private readonly retryTask = new ScheduledTask('Listening for webhooks', () =>
    this.sync().then(() => null),
  );
  private entriesById = new Map<string, AutomationFile>();
  private address: ListenAddress | undefined;
  private listener: WebhookListener | undefined;
  private origin = '';
  private errorMessage: string | undefined;
  private readonly mutex = new Mutex();

  constructor(dependencies: WebhookDependencies) {
    this.dependencies = dependencies;
    this.batcher = new EventBatcher(dependencies.sources);
  }

  sync(): Promise<void> {
    return this.mutex.runExclusive(() => this.refreshEndpoints());
  }

  getNotices(entry: AutomationFile): string[] {
    return this.errorMessage !== undefined && getWebhookTriggers(entry).length > 0 ? [this.errorMessage] : [];
  }

  /** Moves the listener to `address`. Throws at once if it cannot be bound, even if no automation needs it yet. */
  setListenAddress(address: ListenAddress): Promise<void> {
    return this.mutex.runExclusive(async () => {
      await this.stopListening();
      this.address = address;
      await this.ensureListener();
      await this.refreshEndpoints();
    });
  }

  /** For a team server, whose own HTTP server routes requests to `findEndpoint`. */
  setOrigin(origin: string): void {
    this.origin = origin;
  }

  /** Returns the URL and secret of `entry`, and generates them on first use. */
  describeWebhook(
    entry: AutomationFile,
    change: { rotate?: boolean; secret?: string },
  ): Promise<WebhookView> {
    return this.mutex.runExclusive(async () => {
      const { sources, isServing } = this.dependencies;
      const triggers = getWebhookTriggers(this.requireLiveEntry(entry));
      const providedSecret = change.secret?.trim();
      if (providedSecret !== undefined) validateSecret(providedSecret, triggers);
      const id = (await sources.initializeCursor(
        entry,
        CURSOR_KEY,
        randomBytes(12).toString('hex'),
      )) as string;
      await this.refreshEndpoints();
      const { origin } = await this.ensureListener();
      const secret = await this.dependencies.secrets.ensureWebhookSecret(
        id,
        providedSecret ?? (change.rotate ? generateSecret() : undefined),
      );
      const scheme = [...new Set(triggers.map((trigger) => trigger.scheme))].join(', ');
      return { url: `${origin}/hooks/${id}`, secret, scheme, serving: isServing };
    });
  }

  /** Resolves endpoints for `createWebhookHandler`, on this listener or on another server. */
  readonly findEndpoint = async (id: string): Promise<Endpoint | undefined> => {
    await this.dependencies.runDueTasks();
    const entry = this.entriesById.get(id);
    const secret = entry && this.dependencies.secrets.getWebhookSecret(id);
    if (!entry || !secret) return undefined;
    return {
      secret,
      triggers: getWebhookTriggers(entry),
      accept: (event) =>
        this.batcher
          .enqueueEvent(entry, event)
          .finally(this.dependencies.idleShutdown.acquireReference('work')),
    };
  };

  async close(): Promise<void> {
    await this.retryTask.close();
    await this.mutex.runExclusive(() => this.stopListening());
  }

  private listWebhookAutomations(): AutomationFile[] {
    const liveEntries = this.dependencies.catalogProvider.getCatalog().listActiveEntries();
    return liveEntries.filter((entry) => getWebhookTriggers(entry).length > 0);
  }

  /** Returns the copy of `entry` whose triggers fire, which may be in another checkout. */
  private requireLiveEntry(entry: AutomationFile): AutomationFile {
    const liveEntry = this.listWebhookAutomations().find(
      (candidate) => getAutomationKey(candidate) === getAutomationKey(entry),
    );
    if (liveEntry) return liveEntry;
    const primary = this.dependencies.catalogProvider.cachedCatalog.getPrimaryCheckout(entry.scope);
    throw new AppError(
      'invalid',
      primary && getWebhookTriggers(entry).length > 0
        ? `This repository's triggers fire from ${primary.path}, where "${entry.name}" has no webhook trigger.`
        : `"${entry.name}" has no webhook trigger. Add "- webhook: token" under "triggers:" in ${entry.path}.`,
    );
  }

  private async refreshEndpoints(): Promise<void> {
    const entries = this.listWebhookAutomations();
    const ids = await Promise.all(
      entries.map((entry) => this.dependencies.sources.getCursor(entry, CURSOR_KEY)),
    );
    this.entriesById = new Map(
      entries.flatMap((entry, index) => (typeof ids[index] === 'string' ? [[ids[index], entry]] : [])),
    );
    try {
      // Not awaited: closing waits for requests in progress, which wait for this call.
      if (entries.length === 0) void this.stopListening();
      else await this.ensureListener();
      this.setErrorMessage(undefined);
    } catch (error) {
      this.setErrorMessage(getErrorMessage(error));
      this.retryTask.scheduleAt(Date.now() + RETRY_DELAY_MS);
    }
  }

  private async ensureListener(): Promise<WebhookListener> {
    if (this.dependencies.isReplica) return { origin: this.origin, close: () => Promise.resolve() };
    if (this.listener) return this.listener;
    const { openListener } = await import('./listener.ts');
    return (this.listener = await openListener(this.dependencies.home, this.findEndpoint, this.address));
  }

  private async stopListening(): Promise<void> {
    const { listener } = this;
    this.listener = undefined;
    await listener?.close();
  }

  private setErrorMessage(errorMessage: string | undefined): void {
    if (errorMessage === this.errorMessage) return;
    this.errorMessage = errorMessage;
    if (errorMessage !== undefined) logError('Listening for webhooks', errorMessage);
    this.dependencies.emitAutomationsChanged();
  }
}
