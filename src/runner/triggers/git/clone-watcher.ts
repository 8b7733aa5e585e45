import { isDeepStrictEqual } from 'node:util';
import type { SourceEvent } from '../../../core/chains/ingest-events.ts';
import { getErrorMessage } from '../../../core/errors.ts';
import { getAutomationKey } from '../../../definition/catalog.ts';
import type { GitDirectories } from '../../../workspace/git.ts';
import type { CatalogProvider } from '../../catalog-provider.ts';
import type { Executor } from '../../execution/executor.ts';
import { ScheduledTask } from '../../scheduling/scheduled-task.ts';
import { DirectoryWatchers } from '../directory-watchers.ts';
import type { SourceRegistry } from '../source-registry.ts';
import { type Subscription, getEventLocation } from '../subscriptions.ts';
import {
  type DetectedGitEvent,
  MAX_TAG_EVENTS,
  type Tag,
  collapseMissedEvents,
  detectHeadEvents,
  filterMatchingTriggers,
  findNewTags,
  getReflogFingerprint,
  listEntriesAfter,
  toTagEvent,
} from './events.ts';
import { type HeadState, listRefDirectories, readHead, readTags } from './read-refs.ts';

/** Git writes several files per operation. */
const DEBOUNCE_MS = 100;
/** Maximum delay between a change and its watch event. */
const MAX_EVENT_LATENCY_MS = 500;
const RETRY_DELAY_MS = 30_000;
const RELEVANT_NAME_PATTERN = /^(?:HEAD|packed-refs|logs|reftable|)$/;

export type GitSubscription = Subscription<'git'> & GitDirectories;
type HeadCursor = { mark: string; at: number };
/** A deleted tag stays in `tags`, with an empty object id. */
type TagCursor = { since: number; tags: [name: string, object: string][] };

const hasTagTrigger = ({ triggers }: GitSubscription): boolean =>
  triggers.some(({ event }) => event === 'tag');
const hasHeadTrigger = ({ triggers }: GitSubscription): boolean =>
  triggers.some(({ event }) => event !== 'tag');
const getHeadCursorKey = ({ checkout }: GitSubscription): string => `git:head:${checkout.id}`;
const getTagCursorKey = ({ commonDir }: GitSubscription): string => `git:tags:${commonDir}`;

export const listCursorKeys = (subscription: GitSubscription): string[] => [
  ...(hasHeadTrigger(subscription) ? [getHeadCursorKey(subscription)] : []),
  ...(hasTagTrigger(subscription) ? [getTagCursorKey(subscription)] : []),
];

export interface CloneWatcherDependencies {
  catalogProvider: Pick<CatalogProvider, 'cachedCatalog'>;
  sources: Pick<SourceRegistry, 'getCursor' | 'getResumedAt' | 'ingestEvents'>;
  executor: Pick<Executor, 'listActivitySince'>;
  emitAutomationsChanged: () => void;
}

/** Watches one clone: the HEAD of each registered worktree, and their shared tags. */
export class CloneWatcher {
  subscriptions: GitSubscription[] = [];
  errorMessage: string | undefined;
  private readonly dependencies: CloneWatcherDependencies;
  private readonly readTask = new ScheduledTask('Reading git', () => this.checkRefs());
  private readonly watchers = new DirectoryWatchers((directory, name) =>
    this.handleWatchEvent(directory, name),
  );
  private firstEventAt = Infinity;
  private isCatchingUp = true;
  /** A repository may have thousands of tags, so they are not read after a plain commit. */
  private mayHaveNewTags = true;

  constructor(dependencies: CloneWatcherDependencies) {
    this.dependencies = dependencies;
  }

  /** Resolves once the cursors of new `subscriptions` are initialized. */
  async update(subscriptions: GitSubscription[]): Promise<void> {
    const listCursors = (subscriptionList: GitSubscription[]) =>
      subscriptionList.map((subscription) => [
        getAutomationKey(subscription.entry),
        listCursorKeys(subscription),
      ]);
    const isUnchanged = isDeepStrictEqual(listCursors(subscriptions), listCursors(this.subscriptions));
    // A read in progress must not write a cursor after it has been deleted.
    await this.readTask.runIfDue();
    this.subscriptions = subscriptions;
    if (isUnchanged) return;
    this.mayHaveNewTags = true;
    this.readTask.scheduleAt(0);
    await this.readTask.runIfDue();
  }

  async close(): Promise<void> {
    await this.readTask.close();
    this.watchers.setDirectories([]);
  }

  private handleWatchEvent(directory: string, name: string): void {
    const isGitDirectory = this.subscriptions.some(
      ({ gitDir, commonDir }) => directory === gitDir || directory === commonDir,
    );
    if (isGitDirectory && !RELEVANT_NAME_PATTERN.test(name)) return;
    this.mayHaveNewTags ||= !/^HEAD(\.lock)?$/.test(name);
    this.firstEventAt = Math.min(this.firstEventAt, Date.now());
    this.readTask.scheduleAt(Date.now() + DEBOUNCE_MS);
  }

  private async checkRefs(): Promise<number | null> {
    const previousError = this.errorMessage;
    try {
      const worktreesByGitDir = new Map(
        this.subscriptions.map((subscription) => [subscription.gitDir, subscription]),
      );
      this.watchers.setDirectories(
        (await Promise.all([...worktreesByGitDir.values()].map(listRefDirectories))).flat(),
      );
      await this.readRefs([...worktreesByGitDir.values()]);
      this.isCatchingUp = false;
      this.errorMessage = this.watchers.errorMessage;
      this.mayHaveNewTags ||= this.errorMessage !== undefined;
    } catch (error) {
      this.mayHaveNewTags = true;
      this.errorMessage = `Cannot read git events: ${getErrorMessage(error)}`;
    }
    if (this.errorMessage !== previousError) this.dependencies.emitAutomationsChanged();
    return this.errorMessage === undefined ? null : Date.now() + RETRY_DELAY_MS;
  }

  private async readRefs(worktrees: GitSubscription[]): Promise<void> {
    const since = Math.min(this.firstEventAt, Date.now()) - MAX_EVENT_LATENCY_MS;
    this.firstEventAt = Infinity;
    const tagSubscriptions = this.mayHaveNewTags ? this.subscriptions.filter(hasTagTrigger) : [];
    this.mayHaveNewTags = false;
    const heads = new Map<string, HeadState>();
    for (const { gitDir, checkout } of worktrees) heads.set(gitDir, await readHead(checkout.path));
    const tags = tagSubscriptions[0]
      ? await readTags(tagSubscriptions[0].checkout.path, [...heads.keys()])
      : [];
    const causedBy = this.dependencies.executor
      .listActivitySince(since)
      .filter(
        (run) => run.checkout === null || worktrees.some(({ checkout }) => checkout.id === run.checkout),
      )
      .map(({ id }) => id);

    // Runs concurrently, so that the writes share one transaction.
    const results = await Promise.allSettled([
      ...this.subscriptions.filter(hasHeadTrigger).map(async (subscription) => {
        const head = heads.get(subscription.gitDir);
        if (head) await this.emitHeadEvents(subscription, head, causedBy);
      }),
      ...[...new Set(tagSubscriptions.map(({ entry }) => getAutomationKey(entry)))].map((key) => {
        const automationSubscriptions = tagSubscriptions.filter(
          ({ entry }) => getAutomationKey(entry) === key,
        );
        return this.emitTagEvents(automationSubscriptions, tags, heads, causedBy);
      }),
    ]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  private async emitHeadEvents(
    subscription: GitSubscription,
    { log, branch }: HeadState,
    causedBy: string[],
  ): Promise<void> {
    const { sources } = this.dependencies;
    const { entry, checkout, triggers } = subscription;
    const key = getHeadCursorKey(subscription);
    const cursor = (await sources.getCursor(entry, key)) as HeadCursor | undefined;
    const value = { mark: getReflogFingerprint(log), at: log[0]?.at ?? 0 };
    if (cursor?.mark === value.mark) return;
    const matchedEvents = detectHeadEvents(cursor ? listEntriesAfter(log, cursor) : [], branch).filter(
      (detectedEvent) => filterMatchingTriggers(triggers, detectedEvent).length > 0,
    );
    const events = (this.isCatchingUp ? collapseMissedEvents(matchedEvents) : matchedEvents).map((gitEvent) =>
      this.toSourceEvent(subscription, gitEvent, causedBy),
    );
    await sources.ingestEvents({ entry, checkout: checkout.id, events, cursor: { key, value } });
  }

  /** A tag fires once per clone: in a worktree whose HEAD is its commit, or else in the first worktree. */
  private async emitTagEvents(
    automationSubscriptions: GitSubscription[],
    tags: Tag[],
    heads: Map<string, HeadState>,
    causedBy: string[],
  ) {
    const { sources } = this.dependencies;
    const [firstSubscription] = automationSubscriptions;
    if (!firstSubscription) return;
    const key = getTagCursorKey(firstSubscription);
    const cursor = (await sources.getCursor(firstSubscription.entry, key)) as TagCursor | undefined;
    const seenTags = new Map(cursor?.tags);
    const buildCursor = (since: number) => ({ key, value: { since, tags: [...seenTags] } });
    const matchedEvents = (cursor ? findNewTags(tags, seenTags, cursor.since) : []).flatMap((tag) => {
      const subscriptionAtCommit = automationSubscriptions.find(
        ({ gitDir }) => heads.get(gitDir)?.sha === tag.sha,
      );
      const subscription = subscriptionAtCommit ?? firstSubscription;
      const detectedEvent = toTagEvent(
        tag,
        (subscriptionAtCommit && heads.get(subscriptionAtCommit.gitDir)?.branch) ?? null,
      );
      if (filterMatchingTriggers(subscription.triggers, detectedEvent).length === 0) return [];
      // The id deduplicates a tag that another clone saw first. A tag recreated in this clone has none, so it fires
      // again.
      const id = seenTags.has(tag.name) ? undefined : `git:tag:${tag.name}:${tag.object}`;
      return {
        tag,
        subscription,
        event: { ...this.toSourceEvent(subscription, detectedEvent, causedBy), id },
      };
    });
    const isBulkUpdate = this.isCatchingUp || matchedEvents.some(({ tag }) => tag.isFetched);
    const eventsToEmit = isBulkUpdate ? matchedEvents.slice(-MAX_TAG_EVENTS) : matchedEvents;

    const pendingTagNames = new Set(eventsToEmit.map(({ tag }) => tag.name));
    for (const name of seenTags.keys()) if (!pendingTagNames.has(name)) seenTags.set(name, '');
    for (const { name, object } of tags) if (!pendingTagNames.has(name)) seenTags.set(name, object);
    const since = cursor?.since ?? Date.now();
    for (const targetSubscription of new Set(eventsToEmit.map(({ subscription }) => subscription))) {
      const subscriptionEvents = eventsToEmit.filter(
        ({ subscription }) => subscription === targetSubscription,
      );
      for (const { tag } of subscriptionEvents) seenTags.set(tag.name, tag.object);
      const events = subscriptionEvents.map(({ event }) => event);
      await sources.ingestEvents({
        entry: targetSubscription.entry,
        checkout: targetSubscription.checkout.id,
        events,
        cursor: buildCursor(since),
      });
    }
    if (eventsToEmit.length === 0 && !isDeepStrictEqual(cursor, buildCursor(since).value))
      await sources.ingestEvents({ entry: firstSubscription.entry, events: [], cursor: buildCursor(since) });
  }

  private toSourceEvent(
    { triggers, checkout }: GitSubscription,
    detectedEvent: DetectedGitEvent,
    causedBy: string[],
  ): SourceEvent {
    const { event } = detectedEvent;
    return {
      triggers: filterMatchingTriggers(triggers, detectedEvent),
      event: { ...event, ...getEventLocation(this.dependencies.catalogProvider.cachedCatalog, checkout) },
      detail: `git ${event.event} ${event.tag ?? (event.from ? event.branch : event.sha.slice(0, 7))}`,
      causedBy,
    };
  }
}
