import { isDeepStrictEqual } from 'node:util';
import { getErrorMessage } from '../../../core/errors.ts';
import { type AutomationFile, getAutomationKey } from '../../../definition/catalog.ts';
import { ScheduledTask } from '../../scheduling/scheduled-task.ts';
import type { SourceRegistry } from '../source-registry.ts';
import type { RepositoryAccess } from './access.ts';
import { GitHubClient } from './api-client.ts';
import {
  type GitHubTrigger,
  POLL_OVERLAP_MS,
  type PollCursor,
  advanceCursor,
  getWindowStart,
  matchesTrigger,
} from './events.ts';
import { FEEDS } from './feeds.ts';

/** One automation's triggers for one event of one repository. */
export interface GitHubSubscription {
  entry: AutomationFile;
  event: GitHubTrigger['event'];
  triggers: GitHubTrigger[];
  /** The cursor key. */
  key: string;
}

const getSubscriptionId = ({ entry, key }: GitHubSubscription): string => `${getAutomationKey(entry)} ${key}`;

export interface PollerDependencies {
  sources: Pick<SourceRegistry, 'getCursor' | 'getResumedAt' | 'ingestEvents'>;
  emitAutomationsChanged: () => void;
}

/** Polls one repository for all the automations that watch it. */
export class RepositoryPoller {
  private readonly dependencies: PollerDependencies;
  private readonly repository: string;
  private readonly api: GitHubClient;
  private readonly pollTask = new ScheduledTask('Polling GitHub', () => this.poll());
  private subscriptions: GitHubSubscription[] = [];
  /** Keyed by event kind, because a token may be able to read pull requests but not workflows. */
  private errorsByEvent = new Map<string, string>();

  constructor(dependencies: PollerDependencies, access: RepositoryAccess) {
    this.dependencies = dependencies;
    this.repository = access.repository;
    this.api = new GitHubClient(access);
  }

  update(subscriptions: GitHubSubscription[]): void {
    const existingIds = new Set(this.subscriptions.map(getSubscriptionId));
    this.subscriptions = subscriptions;
    if (subscriptions.some((candidate) => !existingIds.has(getSubscriptionId(candidate))))
      this.pollTask.scheduleAt(0);
  }

  listErrors(entry: AutomationFile): string[] {
    if (this.errorsByEvent.size === 0) return [];
    return this.subscriptions
      .filter((candidate) => getAutomationKey(candidate.entry) === getAutomationKey(entry))
      .flatMap(({ event }) => this.errorsByEvent.get(event) ?? []);
  }

  async close(): Promise<void> {
    this.api.close();
    await this.pollTask.close();
  }

  private async poll(): Promise<number> {
    const errorsByEvent = new Map<string, string>();
    this.api.beginPoll();
    for (const subscription of this.subscriptions) {
      await this.pollSubscription(subscription).catch((error: unknown) =>
        errorsByEvent.set(subscription.event, getErrorMessage(error)),
      );
    }
    const isUnchanged = isDeepStrictEqual(errorsByEvent, this.errorsByEvent);
    this.errorsByEvent = errorsByEvent;
    if (!isUnchanged) this.dependencies.emitAutomationsChanged();
    return Math.max(Date.now() + this.api.intervalMs, this.api.blockedUntil);
  }

  /** Advances the cursor only after every page is read, in the same transaction that starts the runs. */
  private async pollSubscription(polledSubscription: GitHubSubscription): Promise<void> {
    const { sources } = this.dependencies;
    const { event, key } = polledSubscription;
    const storedCursor = (await sources.getCursor(polledSubscription.entry, key)) as PollCursor | undefined;
    if (!storedCursor) return;
    const since = getWindowStart(storedCursor, await sources.getResumedAt(polledSubscription.entry));
    const { events: polledEvents, heads } = await FEEDS[event]({
      api: this.api,
      since,
      heads: storedCursor.heads,
    });

    // The file may have been edited, or the automation resumed, during the request.
    const resumedAt = await sources.getResumedAt(polledSubscription.entry);
    const subscription = this.subscriptions.find(
      (candidate) => getSubscriptionId(candidate) === getSubscriptionId(polledSubscription),
    );
    if (!subscription) return;
    const { newEvents, cursor } = advanceCursor(
      storedCursor,
      polledEvents,
      resumedAt,
      this.api.pollServerTime ?? storedCursor.through,
    );
    const hasNoChanges = newEvents.length === 0 && isDeepStrictEqual(heads, storedCursor.heads);
    if (hasNoChanges && cursor.through - storedCursor.through < POLL_OVERLAP_MS) return;
    const events = newEvents
      .map((polledEvent) => ({
        id: `${key}:${polledEvent.id}`,
        triggers: subscription.triggers.filter((trigger) => matchesTrigger(trigger, polledEvent)),
        event: { event, repository: this.repository, ...polledEvent.subject },
        detail: `GitHub ${event} in ${this.repository}`,
      }))
      .filter(({ triggers }) => triggers.length > 0);
    await sources.ingestEvents({
      entry: subscription.entry,
      events,
      cursor: { key, value: heads ? { ...cursor, heads } : cursor },
    });
  }
}
