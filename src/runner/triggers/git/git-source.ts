import { type AutomationFile, type Catalog, getAutomationKey } from '../../../definition/catalog.ts';
import { findGitDirectories } from '../../../workspace/git.ts';
import type { SourceRegistry, TriggerSource } from '../source-registry.ts';
import { getTriggers, listSubscriptions } from '../subscriptions.ts';
import {
  CloneWatcher,
  type CloneWatcherDependencies,
  type GitSubscription,
  listCursorKeys,
} from './clone-watcher.ts';

interface GitSourceDependencies extends CloneWatcherDependencies {
  home: string;
  sources: CloneWatcherDependencies['sources'] & Pick<SourceRegistry, 'deleteStaleCursors'>;
}

/** Event source of the `git` trigger. */
export class GitSource implements TriggerSource {
  private readonly dependencies: GitSourceDependencies;
  private readonly watchers = new Map<string, CloneWatcher>();

  constructor(dependencies: GitSourceDependencies) {
    this.dependencies = dependencies;
  }

  async sync(catalog: Catalog): Promise<void> {
    const subscriptions = listSubscriptions('git', catalog, this.dependencies.home).flatMap(
      (subscription): GitSubscription[] => {
        const gitDirectories = findGitDirectories(subscription.checkout.path);
        return gitDirectories ? [{ ...subscription, ...gitDirectories }] : [];
      },
    );
    const desiredDirectories = new Set(subscriptions.map(({ commonDir }) => commonDir));
    for (const [directory, watcher] of this.watchers) {
      if (desiredDirectories.has(directory)) continue;
      this.watchers.delete(directory);
      await watcher.close();
    }
    await Promise.all(
      [...desiredDirectories].map((directory) => {
        const watcher = this.watchers.get(directory) ?? new CloneWatcher(this.dependencies);
        this.watchers.set(directory, watcher);
        return watcher.update(subscriptions.filter(({ commonDir }) => commonDir === directory));
      }),
    );
    const cursors = subscriptions.flatMap((subscription) =>
      listCursorKeys(subscription).map((key) => ({ entry: subscription.entry, key })),
    );
    await this.dependencies.sources.deleteStaleCursors(catalog, 'git:', cursors);
  }

  getNotices(entry: AutomationFile): string[] {
    if (getTriggers(entry, 'git').length === 0) return [];
    const root = this.dependencies.catalogProvider.cachedCatalog.getCheckout(entry.checkout)?.path;
    if (root !== undefined && !findGitDirectories(root))
      return [`The git trigger cannot fire: ${root} is not a git repository.`];
    return [...this.watchers.values()]
      .filter(({ subscriptions }) =>
        subscriptions.some(
          (subscription) => getAutomationKey(subscription.entry) === getAutomationKey(entry),
        ),
      )
      .flatMap(({ errorMessage }) => errorMessage ?? []);
  }

  async close(): Promise<void> {
    await Promise.all([...this.watchers.values()].map((watcher) => watcher.close()));
  }
}
