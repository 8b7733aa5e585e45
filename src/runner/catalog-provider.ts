import { type FSWatcher, existsSync, realpathSync, watch } from 'node:fs';
import path from 'node:path';
import { type AutomationFile, Catalog, type Checkout, type Repository } from '../definition/catalog.ts';
import { selectCheckout } from '../definition/graph/chain-graph.ts';
import { Mutex } from '../store/mutex.ts';
import { CatalogReader } from '../workspace/catalog-reader.ts';
import {
  type CheckoutRegistry,
  getDirectoryIdentity,
  openCheckoutRegistry,
  registerCheckout,
} from '../workspace/checkout-registry.ts';
import { areFingerprintsCurrent } from '../workspace/file-fingerprints.ts';
import { type GitConfig, GitConfigCache } from '../workspace/git.ts';
import type { JsonFile } from '../workspace/json-file.ts';
import {
  AUTOMATIONS_DIRECTORY,
  createPrivateDirectory,
  findProjectRoot,
  getPersonalDirectory,
  getWorktreesDirectory,
  isPathInside,
  isProjectRoot,
} from '../workspace/paths.ts';

const RELOAD_DEBOUNCE_MS = 50;
/**
 * On Linux, a file's watch event arrives before any request sent after the save, so a burst of requests can use the
 * cached catalog. The TTL is short because shared file systems emit no watch events.
 */
const CACHE_TTL_MS = process.platform === 'linux' ? 250 : 0;

/** Supplies a runner's automations: from disk, or from the versions pushed to a team server. */
export interface CatalogProvider {
  /** The most recently read catalog. May be stale, which is acceptable for labels. */
  readonly cachedCatalog: Catalog;
  readonly checkoutRegistry: CheckoutRegistry;
  getCatalog: () => Catalog;
  invalidateCache: () => void;
  onChange: (listener: () => void) => void;
  saveCheckoutRegistry: (registry: CheckoutRegistry) => void;
  openCheckout: (cwd: string) => Promise<Checkout | undefined>;
  getUser: (checkout: string | null) => string;
  close: () => void;
}

/**
 * Returns the git user of the checkout where a trigger fires, or '' if `entry` has no `assignees`, to avoid a slow
 * git call.
 */
export function getTriggerUser(
  catalogProvider: CatalogProvider,
  entry: AutomationFile,
  checkout = entry.checkout,
): string {
  if (!entry.definition?.assignees.length) return '';
  const catalog = catalogProvider.cachedCatalog;
  return catalogProvider.getUser(
    selectCheckout(catalog, catalog.getEntryRepository(entry)?.id ?? null, [checkout]),
  );
}

/** Provides the checkout registry and the catalog of the checkouts' current files. */
export class DiskCatalogProvider implements CatalogProvider {
  cachedCatalog = new Catalog([], [], []);
  private readonly home: string;
  private readonly registryFile: JsonFile<CheckoutRegistry>;
  private readonly reader: CatalogReader;
  private readonly mergeHistory: (from: string, into: string) => Promise<void>;
  private readonly listeners: (() => void)[] = [];
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly gitConfigs = new GitConfigCache();
  private readonly checkoutCache = new Map<string, { id: string; config: GitConfig; cachedAt: number }>();
  /** Git user by checkout id. Cleared whenever the catalog is reread. */
  private readonly userCache = new Map<string | null, string>();
  private watchedPaths = new Set<string>();
  /** True if the watchers cover all of the catalog's source files. */
  private areWatchersCurrent = false;
  private readAt = -Infinity;
  private reloadTimer: NodeJS.Timeout | undefined;
  private readonly registrationMutex = new Mutex();

  /** Repositories for which `isTeamRepository` is true run their automations on a team server, never locally. */
  constructor(
    home: string,
    mergeHistory: (from: string, into: string) => Promise<void>,
    isTeamRepository: (repository: Repository) => boolean,
  ) {
    this.home = home;
    // Create the directory so that it can be watched directly. Watching `home` would fire on every commit.
    createPrivateDirectory(getPersonalDirectory(home));
    this.registryFile = openCheckoutRegistry(home);
    this.reader = new CatalogReader(home, isTeamRepository);
    this.mergeHistory = mergeHistory;
  }

  /** Returns a catalog that includes every file saved before this call. */
  getCatalog(): Catalog {
    if (performance.now() - this.readAt < CACHE_TTL_MS) return this.cachedCatalog;
    this.userCache.clear();
    const previousCatalog = this.cachedCatalog;
    this.cachedCatalog = this.reader.read(this.registryFile.data);
    // After adding a watcher, skip the cache: a file may have been saved between the read and the watcher's start.
    if (previousCatalog !== this.cachedCatalog || !this.areWatchersCurrent)
      this.areWatchersCurrent = this.watchSources(this.cachedCatalog);
    this.readAt = this.areWatchersCurrent ? performance.now() : -Infinity;
    if (previousCatalog !== this.cachedCatalog)
      for (const listener of this.listeners) queueMicrotask(listener);
    return this.cachedCatalog;
  }

  /** Forces the next `getCatalog` call to check every file. */
  invalidateCache(): void {
    this.readAt = -Infinity;
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  get checkoutRegistry(): CheckoutRegistry {
    return this.registryFile.data;
  }

  saveCheckoutRegistry(registry: CheckoutRegistry): void {
    if (JSON.stringify(registry) === JSON.stringify(this.registryFile.data)) return;
    this.registryFile.save(registry);
    this.checkoutCache.clear();
    this.invalidateCache();
    this.getCatalog();
  }

  /** Registers the checkout that contains `cwd`. Returns undefined if it has neither git nor automations. */
  async openCheckout(cwd: string): Promise<Checkout | undefined> {
    const cached = this.checkoutCache.get(cwd);
    if (
      cached &&
      performance.now() - cached.cachedAt < CACHE_TTL_MS &&
      areFingerprintsCurrent(cached.config.fingerprints)
    ) {
      const checkout = this.getCatalog().getCheckout(cached.id);
      if (checkout?.exists) return checkout;
    }
    return this.registrationMutex.runExclusive(() => this.resolveCheckout(cwd));
  }

  /** Returns the git user of `checkout`, or the global user if it is null. */
  getUser(checkout: string | null): string {
    const user =
      this.userCache.get(checkout) ??
      this.gitConfigs.getConfig(this.cachedCatalog.getCheckout(checkout)?.path ?? this.home).user;
    this.userCache.set(checkout, user);
    return user;
  }

  close(): void {
    clearTimeout(this.reloadTimer);
    for (const watcher of this.watchers.values()) watcher.close();
  }

  private async resolveCheckout(cwd: string): Promise<Checkout | undefined> {
    const root = findProjectRoot(cwd);
    if (!isProjectRoot(root)) return undefined;
    // An agent's worktree resolves to its main checkout, so automation files that the agent writes are never loaded.
    if (isPathInside(getWorktreesDirectory(realpathSync.native(this.home)), root)) {
      const { commonDir } = this.gitConfigs.getConfig(root);
      return this.getCatalog().getCheckout(
        this.registryFile.data.checkouts.find((checkout) => checkout.commonDir === commonDir)?.id ?? null,
      );
    }
    const config = this.gitConfigs.getConfig(root);
    const { registry, checkout, mergedRepositoryId } = registerCheckout(this.registryFile.data, root, config);
    if (mergedRepositoryId !== undefined) await this.mergeHistory(mergedRepositoryId, checkout.repository);
    this.saveCheckoutRegistry(registry);
    this.checkoutCache.set(cwd, { id: checkout.id, config, cachedAt: performance.now() });
    return this.getCatalog().getCheckout(checkout.id);
  }

  /** Watches the directories of all source files of `catalog`. Returns false if any was not already watched. */
  private watchSources(catalog: Catalog): boolean {
    const roots = catalog.checkouts.flatMap(({ path: root }) => [
      root,
      path.join(root, AUTOMATIONS_DIRECTORY),
    ]);
    this.watchedPaths = new Set([...roots, ...this.reader.listSourceFiles()]);
    const automationDirectories = new Set([
      ...roots.filter((root) => root.endsWith(AUTOMATIONS_DIRECTORY)),
      getPersonalDirectory(this.home),
    ]);
    // The key includes the directory's identity, because a deleted and recreated directory needs a new watcher.
    const directories = new Set([
      ...automationDirectories,
      ...[...this.watchedPaths].map((file) => path.dirname(file)),
    ]);
    const desiredWatchers = new Map(
      [...directories]
        .filter((directory) => existsSync(directory))
        .map((directory) => [`${getDirectoryIdentity(directory)}:${directory}`, directory]),
    );
    for (const [key, watcher] of this.watchers) {
      if (desiredWatchers.has(key)) continue;
      watcher.close();
      this.watchers.delete(key);
    }
    const missing = [...desiredWatchers].filter(([key]) => !this.watchers.has(key));
    for (const [key, directory] of missing)
      this.watchDirectory(key, directory, automationDirectories.has(directory));
    return missing.length === 0 && existsSync(getPersonalDirectory(this.home));
  }

  private watchDirectory(key: string, directory: string, isAutomationDirectory: boolean): void {
    try {
      const watcher = watch(directory, { persistent: false }, (_, name) => {
        if (isAutomationDirectory || name === null || this.watchedPaths.has(path.join(directory, name)))
          this.handleFileChange();
      });
      this.watchers.set(
        key,
        watcher.on('error', () => this.handleFileChange()),
      );
    } catch {
      // The watcher limit was reached. Every request then checks the files.
    }
  }

  private handleFileChange(): void {
    this.areWatchersCurrent = false;
    this.invalidateCache();
    clearTimeout(this.reloadTimer);
    this.reloadTimer = setTimeout(() => this.getCatalog(), RELOAD_DEBOUNCE_MS).unref();
  }
}
