import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { type AutomationFile, Catalog } from '../definition/catalog.ts';
import { parseAutomationName } from '../workspace/automation-files.ts';
import { CatalogReader, createPersonalSource, createProjectSource } from '../workspace/catalog-reader.ts';
import {
  type CheckoutRegistry,
  openCheckoutRegistry,
  registerCheckout,
} from '../workspace/checkout-registry.ts';
import { GitConfigCache } from '../workspace/git.ts';
import { AUTOMATIONS_DIRECTORY, getPersonalDirectory } from '../workspace/paths.ts';
import { type AutomationSource, readAutomationFile } from '../workspace/read-automation-file.ts';
import { findMatchingProject, readProjects } from '../workspace/team-connections.ts';
import type { OpenDocument } from './document.ts';

/** Not every editor reports file changes, so the disk is read again after this interval. */
const DISK_CACHE_TTL_MS = 2000;

/**
 * The disk is not read within this interval of an edit, so that a keystroke and its completion request never wait for
 * I/O.
 */
export const TYPING_DEBOUNCE_MS = 150;

const resolveRealPath = (directory: string): string =>
  existsSync(directory) ? realpathSync.native(directory) : directory;

/** Returns the checkout root of `file`, or undefined if it is not a project automation. */
const getCheckoutRoot = (file: string): string | undefined =>
  path.basename(path.dirname(file)) === AUTOMATIONS_DIRECTORY ? path.dirname(path.dirname(file)) : undefined;

/** The catalog on disk, overlaid with unsaved buffers. Read-only: it writes no file and registers no checkout. */
export class DocumentStore {
  private readonly home: string;
  private readonly reader: CatalogReader;
  private readonly buffers = new Map<
    string,
    { text: string; entry?: AutomationFile; lastValidEntry?: AutomationFile }
  >();
  private readonly gitConfigs = new GitConfigCache();
  private readonly reportError: (error: unknown) => void;
  private isRegistryCorrupt = false;
  private projects: { label: string }[] = [];
  private registry: CheckoutRegistry | undefined;
  private diskCatalog = new Catalog([], [], []);
  private mergedCatalog: Catalog | undefined;
  private lastReadAt = -Infinity;
  private lastEditAt = -Infinity;

  constructor(home: string, reportError: (error: unknown) => void) {
    this.home = home;
    this.reportError = reportError;
    this.reader = new CatalogReader(home);
  }

  /** Returns the catalog's path for `file`, or undefined if it is not an automation file. */
  getCatalogPath(file: string): string | undefined {
    const directory = path.dirname(file);
    if (parseAutomationName(path.basename(file)) === undefined) return undefined;
    if (path.basename(directory) === AUTOMATIONS_DIRECTORY)
      return path.join(resolveRealPath(path.dirname(directory)), AUTOMATIONS_DIRECTORY, path.basename(file));
    return resolveRealPath(directory) === resolveRealPath(getPersonalDirectory(this.home))
      ? path.join(getPersonalDirectory(this.home), path.basename(file))
      : undefined;
  }

  /** Updates the buffer of `file`, or closes it if `text` is undefined. */
  setBuffer(file: string, text: string | undefined): void {
    const buffer = this.buffers.get(file);
    if (text === undefined) this.buffers.delete(file);
    else
      this.buffers.set(file, {
        text,
        lastValidEntry: buffer?.entry?.definition ? buffer.entry : buffer?.lastValidEntry,
      });
    if (buffer && text !== undefined) this.lastEditAt = performance.now();
    else this.invalidateCache();
    this.mergedCatalog = undefined;
  }

  invalidateCache(): void {
    this.lastReadAt = this.lastEditAt = -Infinity;
  }

  endTypingDebounce(): void {
    this.lastEditAt = -Infinity;
  }

  getDocument(file: string): OpenDocument | undefined {
    const catalog = this.getCatalog(file);
    const entry = catalog.listAllEntries().find((candidate) => candidate.path === file);
    return (
      entry && {
        catalog,
        entry,
        isShared: findMatchingProject(this.projects, catalog.getRepository(entry.scope)) !== undefined,
        user: this.gitConfigs.getConfig(catalog.getCheckout(entry.checkout)?.path ?? this.home).user,
        lastValidEntry: entry.definition ? entry : this.buffers.get(file)?.lastValidEntry,
      }
    );
  }

  /** True if the checkout at `root` is already registered, so that passing it to the runner has no side effect. */
  isCheckoutRegistered(root: string): boolean {
    return this.readRegistry().checkouts.some((checkout) => checkout.path === root && !checkout.forgotten);
  }

  /** Reports a corrupt registry once and returns an empty one, so that open directories are still validated. */
  private readRegistry(): CheckoutRegistry {
    try {
      const { data } = openCheckoutRegistry(this.home);
      this.projects = readProjects(this.home);
      this.isRegistryCorrupt = false;
      return data;
    } catch (error) {
      if (!this.isRegistryCorrupt) this.reportError(error);
      this.isRegistryCorrupt = true;
      return { repositories: [], checkouts: [] };
    }
  }

  private getCatalog(file: string): Catalog {
    const root = getCheckoutRoot(file);
    const isNewCheckout =
      root !== undefined && !this.diskCatalog.checkouts.some((checkout) => checkout.path === root);
    const now = performance.now();
    if (
      isNewCheckout ||
      (now - this.lastReadAt > DISK_CACHE_TTL_MS && now - this.lastEditAt > TYPING_DEBOUNCE_MS)
    )
      this.readDiskCatalog(root);
    return (this.mergedCatalog ??= this.mergeBuffers());
  }

  private readDiskCatalog(root: string | undefined): void {
    const roots = [...this.buffers.keys()].flatMap((file) => getCheckoutRoot(file) ?? []);
    let registry = this.readRegistry();
    for (const directory of new Set([...roots, ...(root === undefined ? [] : [root])])) {
      if (!registry.checkouts.some((checkout) => checkout.path === directory && !checkout.forgotten))
        ({ registry } = registerCheckout(registry, directory, this.gitConfigs.getConfig(directory)));
    }
    if (JSON.stringify(registry) !== JSON.stringify(this.registry)) this.registry = registry;
    this.diskCatalog = this.reader.read(this.registry ?? registry);
    this.lastReadAt = performance.now();
    // Discard parsed entries: the file that a buffer's `instructions` refers to may also have changed.
    for (const [file, { text, entry, lastValidEntry }] of this.buffers)
      this.buffers.set(file, { text, lastValidEntry: entry?.definition ? entry : lastValidEntry });
    this.mergedCatalog = undefined;
  }

  private mergeBuffers(): Catalog {
    const { repositories, checkouts, personal } = this.diskCatalog;
    const overlayBuffers = (source: AutomationSource, savedEntries: AutomationFile[]): AutomationFile[] => {
      const sourceBuffers = [...this.buffers].filter(([file]) => path.dirname(file) === source.directory);
      if (sourceBuffers.length === 0) return savedEntries;
      const bufferEntries = sourceBuffers.map(
        ([file, buffer]) =>
          (buffer.entry ??= readAutomationFile(
            source,
            parseAutomationName(path.basename(file)) ?? '',
            file,
            buffer.text,
          ).entry),
      );
      const files = new Set(sourceBuffers.map(([file]) => file));
      return [...savedEntries.filter((entry) => !files.has(entry.path)), ...bufferEntries].toSorted((a, b) =>
        a.name < b.name ? -1 : 1,
      );
    };
    const mergedCheckouts = checkouts.map((checkout) => ({
      ...checkout,
      entries: overlayBuffers(createProjectSource(checkout), checkout.entries),
    }));
    return new Catalog(
      repositories,
      mergedCheckouts,
      overlayBuffers(createPersonalSource(this.home, this.diskCatalog), personal),
    );
  }
}
