import picomatch from 'picomatch/posix.js';
import type { ParsedAutomation } from './types.ts';

/** The scope of personal automations. Any other scope is a repository's id. */
export const PERSONAL = 'personal';

export interface Repository {
  id: string;
  /** `owner/name`, or the directory name if there is none. */
  label: string;
  /** `host/path` of the origin. */
  origin?: string;
  /** `host/path` of every remote. */
  remotes: string[];
}

/** A parsed automation file. */
export interface AutomationFile extends ParsedAutomation {
  name: string;
  scope: string;
  /** Id of the checkout that contains the file; null for a personal automation. */
  checkout: string | null;
  path: string;
  text: string;
  /** Contents of the repository files that `run` references, by path. */
  named: Record<string, string>;
  /** Hash of the file and the files that it references. */
  version: string;
}

export interface Checkout {
  id: string;
  repository: string;
  path: string;
  exists: boolean;
  entries: AutomationFile[];
}

export interface AutomationRef {
  scope: string;
  name: string;
}

export const getAutomationKey = ({ scope, name }: AutomationRef): string => `${scope}/${name}`;

/** Normalizes `name` for comparison, ignoring case and the file system's Unicode normalization form. */
export const normalizeName = (name: string): string => name.normalize('NFC').toLowerCase();

function createRepositoryMatcher(pattern: string): (repository: Repository) => boolean {
  const matchesGlob = picomatch(pattern === '*' ? '**' : pattern, { nocase: true, dot: true });
  return ({ label, remotes }) =>
    matchesGlob(label) ||
    remotes.some((remote) => matchesGlob(remote) || matchesGlob(remote.slice(remote.indexOf('/') + 1)));
}

export const matchesRepository = (repository: Repository, pattern: string): boolean =>
  createRepositoryMatcher(pattern)(repository);

export type Role = 'member' | 'admin';

/** Membership on a team server, where each repository is a project. Email addresses are lower case. */
export interface Team {
  /** Roles by project id, then by email address. */
  roles: Map<string, Map<string, Role>>;
  /** Creator by automation key: its `owner`, or else the member who first pushed it. */
  creators: Map<string, string>;
  hasMail: boolean;
}

/**
 * True if data may flow between the projects: every member of `targetProjectId` must be a member of
 * `sourceProjectId`.
 */
export function canShareData(
  team: Team | undefined,
  sourceProjectId: string | null,
  targetProjectId: string | null,
): boolean {
  if (!team || sourceProjectId === targetProjectId) return true;
  const sourceMembers = team.roles.get(sourceProjectId ?? '');
  return [...(team.roles.get(targetProjectId ?? '')?.keys() ?? [])].every((member) =>
    sourceMembers?.has(member),
  );
}

/** An immutable snapshot of all registered automations. Saving a file creates a new catalog. */
export class Catalog {
  readonly repositories: Repository[];
  /** In registration order. */
  readonly checkouts: Checkout[];
  readonly personal: AutomationFile[];
  readonly team: Team | undefined;
  private readonly repositoryById: Map<string | null, Repository>;
  private readonly checkoutById: Map<string | null, Checkout>;
  private readonly primaryCheckouts: Map<string | null, Checkout>;
  private readonly entriesByName = new Map<string, AutomationFile>();
  private readonly entriesByPredecessor = new Map<string, AutomationFile[]>();
  private readonly memoCache = new Map<string, unknown>();

  constructor(repositories: Repository[], checkouts: Checkout[], personal: AutomationFile[], team?: Team) {
    this.team = team;
    this.repositories = repositories;
    this.checkouts = checkouts;
    this.personal = personal;
    this.repositoryById = new Map(repositories.map((repository) => [repository.id, repository]));
    this.checkoutById = new Map(checkouts.map((checkout) => [checkout.id, checkout]));
    const existingCheckouts = checkouts.filter(({ exists }) => exists);
    this.primaryCheckouts = new Map(
      existingCheckouts.toReversed().map((checkout) => [checkout.repository, checkout]),
    );
    for (const entry of this.listAllEntries()) {
      const key = `${entry.checkout ?? PERSONAL}/${normalizeName(entry.name)}`;
      if (!this.entriesByName.has(key)) this.entriesByName.set(key, entry);
      for (const predecessorName of new Set(getPredecessorNames(entry).map(normalizeName))) {
        const successors = this.entriesByPredecessor.get(predecessorName);
        if (successors) successors.push(entry);
        else this.entriesByPredecessor.set(predecessorName, [entry]);
      }
    }
  }

  /** Caches the result of `compute` under `key` for the lifetime of this catalog. */
  memoize<T>(key: string, compute: () => T): T {
    if (!this.memoCache.has(key)) this.memoCache.set(key, compute());
    return this.memoCache.get(key) as T;
  }

  /** Like `memoize`, with one cached value per `entry`. */
  memoizeForEntry<T>(entry: AutomationFile, key: string, compute: () => T): T {
    const valuesByEntry = this.memoize(key, () => new Map<AutomationFile, T>());
    if (!valuesByEntry.has(entry)) valuesByEntry.set(entry, compute());
    return valuesByEntry.get(entry) as T;
  }

  getRepository(id: string | null): Repository | undefined {
    return this.repositoryById.get(id);
  }

  /** Returns the repositories that match `pattern`: a label, a remote or a glob. */
  findRepositories(pattern: string): Repository[] {
    return this.memoize(`matching ${pattern}`, () =>
      this.repositories.filter(createRepositoryMatcher(pattern)),
    );
  }

  getCheckout(id: string | null): Checkout | undefined {
    return this.checkoutById.get(id);
  }

  /** Returns the first registered checkout of `repository` that still exists. */
  getPrimaryCheckout(repository: string | null): Checkout | undefined {
    return this.primaryCheckouts.get(repository);
  }

  /** Finds the automation `name` in `checkout`, or among the personal automations if `checkout` is null. */
  findEntry(checkout: string | null, name: string): AutomationFile | undefined {
    return this.entriesByName.get(`${checkout ?? PERSONAL}/${normalizeName(name)}`);
  }

  /** Returns the repository that contains `entry`, or the one in a personal automation's `repository` key. */
  getEntryRepository(entry: AutomationFile): Repository | undefined {
    if (entry.scope !== PERSONAL) return this.getRepository(entry.scope);
    return entry.repository === undefined ? undefined : this.findRepositories(entry.repository)[0];
  }

  /** Lists the automations of `checkout`, or the personal automations if `checkout` is null. */
  listEntries(checkout: string | null): AutomationFile[] {
    return checkout === null ? this.personal : (this.getCheckout(checkout)?.entries ?? []);
  }

  /** Lists the automations of every checkout, and the personal automations. */
  listAllEntries(): AutomationFile[] {
    return [...this.checkouts.flatMap(({ entries }) => entries), ...this.personal];
  }

  /** Lists the automations that unattended triggers can start: those of primary checkouts, and personal ones. */
  listActiveEntries(): AutomationFile[] {
    return [
      ...this.repositories.flatMap(({ id }) => this.getPrimaryCheckout(id)?.entries ?? []),
      ...this.personal,
    ];
  }

  /** Returns the entries of any checkout with a chain trigger on `name`, regardless of the trigger's repository. */
  findEntriesTriggeredBy(name: string): AutomationFile[] {
    return this.entriesByPredecessor.get(normalizeName(name)) ?? [];
  }
}

function getPredecessorNames(entry: AutomationFile): string[] {
  return entry.triggers.flatMap((trigger) => {
    if (trigger.kind === 'finished-all') return trigger.automations;
    return trigger.kind === 'finished' || trigger.kind === 'failed' ? [trigger.automation] : [];
  });
}
