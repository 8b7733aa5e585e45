import { existsSync } from 'node:fs';
import path from 'node:path';
import {
  type AutomationFile,
  Catalog,
  type Checkout,
  PERSONAL,
  type Repository,
} from '../definition/catalog.ts';
import type { CheckoutRegistry } from './checkout-registry.ts';
import { type DirectorySnapshot, readDirectorySnapshot } from './directory-snapshot.ts';
import { AUTOMATIONS_DIRECTORY, getPersonalDirectory } from './paths.ts';
import type { AutomationSource } from './read-automation-file.ts';
import { ReferencedFiles } from './referenced-files.ts';

const NO_ENTRIES: AutomationFile[] = [];

/** Reads the catalog from disk, and parses only the files that have changed since the previous read. */
export class CatalogReader {
  private readonly home: string;
  private readonly isExcluded: (repository: Repository) => boolean;
  private snapshots = new Map<string, DirectorySnapshot>();
  private registry: CheckoutRegistry | undefined;
  private catalog = new Catalog([], [], []);

  constructor(home: string, isExcluded: (repository: Repository) => boolean = () => false) {
    this.home = home;
    this.isExcluded = isExcluded;
  }

  /** Returns the same object if nothing has changed. */
  read(registry: CheckoutRegistry): Catalog {
    const previousSnapshots = this.snapshots;
    const isSameRegistry = registry === this.registry;
    // A personal automation's paths depend on which repositories are registered.
    if (!isSameRegistry) previousSnapshots.delete(PERSONAL);
    this.snapshots = new Map();
    this.registry = registry;
    const readEntries = (source: AutomationSource): AutomationFile[] => {
      const key =
        source.checkout === null ? PERSONAL : `${source.scope} ${source.checkout} ${source.directory}`;
      const snapshot = readDirectorySnapshot(source, previousSnapshots.get(key));
      this.snapshots.set(key, snapshot);
      return snapshot.entries;
    };

    const excludedIds = new Set(registry.repositories.filter(this.isExcluded).map(({ id }) => id));
    const checkouts = registry.checkouts
      .filter(({ forgotten }) => !forgotten)
      .map(({ id, repository, path: root }): Checkout => {
        const checkout = { id, repository, path: root, exists: existsSync(root) };
        return {
          ...checkout,
          entries: excludedIds.has(repository) ? NO_ENTRIES : readEntries(createProjectSource(checkout)),
        };
      });
    const emptyCheckouts = checkouts.map((checkout) => ({ ...checkout, entries: NO_ENTRIES }));
    const personal = readEntries(
      createPersonalSource(this.home, new Catalog(registry.repositories, emptyCheckouts, NO_ENTRIES)),
    );

    const isUnchanged =
      isSameRegistry &&
      personal === this.catalog.personal &&
      checkouts.every(({ exists, entries }, index) => {
        const previousCheckout = this.catalog.checkouts[index];
        return previousCheckout?.exists === exists && previousCheckout.entries === entries;
      });
    if (!isUnchanged) this.catalog = new Catalog(registry.repositories, checkouts, personal);
    return this.catalog;
  }

  /** Returns every file that the last read depended on, including missing ones. */
  listSourceFiles(): string[] {
    return [...this.snapshots.values()].flatMap(({ fingerprints }) => [...fingerprints.keys()]);
  }
}

export function createProjectSource(
  checkout: Pick<Checkout, 'id' | 'repository' | 'path'>,
): AutomationSource {
  const directory = path.join(checkout.path, AUTOMATIONS_DIRECTORY);
  const referencedFiles = new ReferencedFiles(checkout.path);
  return {
    directory,
    scope: checkout.repository,
    checkout: checkout.id,
    resolveRoot: () => checkout.path,
    referencedFiles,
  };
}

/** A personal automation's paths are relative to its `repository`, or to its own directory if that is unset. */
export function createPersonalSource(home: string, catalog: Catalog): AutomationSource {
  const directory = getPersonalDirectory(home);
  const resolveRoot = (pattern?: string): string | undefined => {
    if (pattern === undefined) return directory;
    const [repository] = catalog.findRepositories(pattern);
    return repository && catalog.getPrimaryCheckout(repository.id)?.path;
  };
  return { directory, scope: PERSONAL, checkout: null, resolveRoot };
}
