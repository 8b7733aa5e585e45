import { type AutomationFile, getAutomationKey } from '../../../definition/catalog.ts';
import type { CatalogProvider } from '../../catalog-provider.ts';
import type { Executor } from '../../execution/executor.ts';
import { logError } from '../../logger.ts';
import { ScheduledTask } from '../../scheduling/scheduled-task.ts';
import type { SourceRegistry } from '../source-registry.ts';
import { type Subscription, type TriggerByKind, getEventLocation } from '../subscriptions.ts';
import { GlobMatcher, type IgnorePredicate } from './glob-matcher.ts';
import { type FileChange, TreeWatcher } from './tree-watcher.ts';

const DEBOUNCE_MS = 500;
/** Ensures that a file that changes continuously still produces an event. */
const MAX_DEBOUNCE_MS = 30_000;
const RETRY_DELAY_MS = 5000;
const MAX_LISTED_FILES = 1000;

type FileSubscription = Subscription<'changed'>;
type MatchedChange = Pick<FileChange, 'existed' | 'exists'> & { triggers: TriggerByKind<'changed'>[] };

interface ChangeBatch {
  startedAt: number;
  dueAt: number;
  files: Map<string, MatchedChange>;
  causedBy: Set<string>;
}

function addChangeToBatch({ files }: ChangeBatch, file: string, change: MatchedChange): void {
  files.set(file, { ...change, existed: files.get(file)?.existed ?? change.existed });
}

export interface CheckoutWatcherDependencies {
  home: string;
  catalogProvider: Pick<CatalogProvider, 'cachedCatalog'>;
  sources: Pick<SourceRegistry, 'getResumedAt' | 'ingestEvents'>;
  executor: Pick<Executor, 'listActivitySince'>;
  emitAutomationsChanged: () => void;
}

/** Debounces the file changes of one checkout into one event per batch and automation. */
export class CheckoutWatcher {
  private readonly dependencies: CheckoutWatcherDependencies;
  private readonly flushTask = new ScheduledTask('Processing file changes', () => this.flushDueBatches());
  private readonly batches = new Map<string, ChangeBatch>();
  private subscriptions: (FileSubscription & { globs: GlobMatcher[] })[] = [];
  private treeWatcher: TreeWatcher | undefined;
  private globsKey = '';

  constructor(dependencies: CheckoutWatcherDependencies) {
    this.dependencies = dependencies;
  }

  getErrorMessage(entry: AutomationFile): string | undefined {
    const errorMessage = this.treeWatcher?.errorMessage;
    return errorMessage &&
      this.subscriptions.some(
        (subscription) => getAutomationKey(subscription.entry) === getAutomationKey(entry),
      )
      ? errorMessage
      : undefined;
  }

  /** Resolves once the directories are watched. */
  async update(root: string, subscriptions: FileSubscription[]): Promise<void> {
    this.subscriptions = subscriptions.map((subscription) => ({
      ...subscription,
      globs: subscription.triggers.map(({ globs }) => new GlobMatcher(globs)),
    }));
    const globsKey = JSON.stringify(
      subscriptions.flatMap(({ triggers }) => triggers.map(({ globs }) => globs)),
    );
    if (globsKey === this.globsKey) return;
    this.globsKey = globsKey;
    const previousWatcher = this.treeWatcher;
    this.treeWatcher = new TreeWatcher({
      root,
      home: this.dependencies.home,
      globs: this.subscriptions.flatMap(({ globs }) => globs),
      onChange: (change, isIgnored) => this.recordChange(change, isIgnored),
      onErrorChange: () => this.dependencies.emitAutomationsChanged(),
    });
    // `previousWatcher` stays active until the new watcher is ready.
    await this.treeWatcher.ready;
    await previousWatcher?.close();
  }

  async close(): Promise<void> {
    await this.treeWatcher?.close();
    // Flushes the pending batches instead of dropping them.
    for (const batch of this.batches.values()) batch.dueAt = 0;
    await this.flushTask.close();
    await this.flushDueBatches();
  }

  private recordChange(
    { file, existed, exists, earliestAt, latestAt }: FileChange,
    isIgnored: IgnorePredicate,
  ): void {
    const now = Date.now();
    for (const { entry, checkout, globs, triggers: allTriggers } of this.subscriptions) {
      const triggers = allTriggers.filter((_, index) => globs[index]?.matches(file, isIgnored));
      if (triggers.length === 0) continue;
      const key = getAutomationKey(entry);
      const activeRuns = this.dependencies.executor
        .listActivitySince(earliestAt)
        .filter(
          (run) => run.startedAt <= latestAt && (run.checkout === null || run.checkout === checkout.id),
        );
      if (activeRuns.some((run) => getAutomationKey(run) === key)) continue;
      const batch: ChangeBatch = this.batches.get(key) ?? {
        startedAt: now,
        dueAt: now,
        files: new Map(),
        causedBy: new Set(),
      };
      this.batches.set(key, batch);
      addChangeToBatch(batch, file, { existed, exists, triggers });
      for (const { id } of activeRuns) batch.causedBy.add(id);
      batch.dueAt = Math.min(now + DEBOUNCE_MS, batch.startedAt + MAX_DEBOUNCE_MS);
      this.flushTask.scheduleAt(batch.dueAt);
    }
  }

  private async flushDueBatches(): Promise<number> {
    const dueBatches = [...this.batches].filter(([, { dueAt }]) => dueAt <= Date.now());
    await Promise.all(
      dueBatches.map(async ([key, batch]) => {
        this.batches.delete(key);
        const subscription = this.subscriptions.find(({ entry }) => getAutomationKey(entry) === key);
        if (subscription)
          await this.emitBatch(subscription, batch).catch((error: unknown) =>
            this.requeueBatch(key, batch, error),
          );
      }),
    );
    return Math.min(...[...this.batches.values()].map(({ dueAt }) => dueAt));
  }

  /** Retries a `batch` that could not be stored (for example, on a full disk), merged with any newer changes. */
  private requeueBatch(key: string, batch: ChangeBatch, error: unknown): void {
    logError('Processing file changes', error);
    const newerBatch = this.batches.get(key);
    for (const [file, change] of newerBatch?.files ?? []) addChangeToBatch(batch, file, change);
    for (const id of newerBatch?.causedBy ?? []) batch.causedBy.add(id);
    this.batches.set(key, { ...batch, dueAt: Date.now() + RETRY_DELAY_MS });
  }

  private async emitBatch({ entry, checkout }: FileSubscription, batch: ChangeBatch): Promise<void> {
    // Skips files that were created and deleted within `batch`.
    const changes = [...batch.files].filter(([, { existed, exists }]) => existed || exists);
    if (changes.length === 0 || batch.startedAt < (await this.dependencies.sources.getResumedAt(entry)))
      return;
    const files = changes
      .map(([file]) => file)
      .sort()
      .slice(0, MAX_LISTED_FILES);
    const title = `${changes.length === 1 ? files.join() : `${changes.length} files`} changed`;
    const event = {
      title,
      count: changes.length,
      files,
      added: files.filter((file) => !batch.files.get(file)?.existed),
      deleted: files.filter((file) => !batch.files.get(file)?.exists),
      ...getEventLocation(this.dependencies.catalogProvider.cachedCatalog, checkout),
    };
    const triggers = [...new Set(changes.flatMap(([, change]) => change.triggers))];
    await this.dependencies.sources.ingestEvents({
      entry,
      checkout: checkout.id,
      events: [{ triggers, event, detail: title, causedBy: [...batch.causedBy] }],
    });
  }
}
