import { setTimeout as sleep } from 'node:timers/promises';
import type { AutomationFile, Catalog } from '../../../definition/catalog.ts';
import { getDirectoryIdentity } from '../../../workspace/checkout-registry.ts';
import type { TriggerSource } from '../source-registry.ts';
import { listSubscriptions } from '../subscriptions.ts';
import type { CheckoutWatcher, CheckoutWatcherDependencies } from './checkout-watcher.ts';

/** Maximum time that requests wait for the watchers of a large checkout to start. */
const WATCHER_STARTUP_TIMEOUT_MS = 1000;

/** Event source of the `changed` trigger. */
export class FileChangeSource implements TriggerSource {
  private readonly dependencies: CheckoutWatcherDependencies;
  private readonly watchers = new Map<string, CheckoutWatcher>();

  constructor(dependencies: CheckoutWatcherDependencies) {
    this.dependencies = dependencies;
  }

  async sync(catalog: Catalog): Promise<void> {
    const subscriptions = listSubscriptions('changed', catalog, this.dependencies.home);
    const roots = new Set(subscriptions.map(({ checkout }) => checkout.path));
    const desiredRoots = new Map([...roots].map((root) => [`${getDirectoryIdentity(root)}:${root}`, root]));
    for (const [key, watcher] of this.watchers) {
      if (desiredRoots.has(key)) continue;
      this.watchers.delete(key);
      await watcher.close();
    }
    if (desiredRoots.size === 0) return;
    const { CheckoutWatcher } = await import('./checkout-watcher.ts');
    const updates = [...desiredRoots].map(([key, root]) => {
      const watcher = this.watchers.get(key) ?? new CheckoutWatcher(this.dependencies);
      this.watchers.set(key, watcher);
      return watcher.update(
        root,
        subscriptions.filter(({ checkout }) => checkout.path === root),
      );
    });
    await Promise.race([Promise.all(updates), sleep(WATCHER_STARTUP_TIMEOUT_MS, undefined, { ref: false })]);
  }

  getNotices(entry: AutomationFile): string[] {
    return [
      ...new Set([...this.watchers.values()].flatMap((watcher) => watcher.getErrorMessage(entry) ?? [])),
    ];
  }

  async close(): Promise<void> {
    await Promise.all([...this.watchers.values()].map((watcher) => watcher.close()));
  }
}
