import { createHash } from 'node:crypto';
import type { Member, Project, PushedAutomation } from '../../core/records.ts';
import {
  type AutomationFile,
  Catalog,
  type Checkout,
  type Role,
  getAutomationKey,
  matchesRepository,
} from '../../definition/catalog.ts';
import { parseAutomation } from '../../definition/parsing/parse-automation.ts';
import type { Json } from '../../definition/types.ts';
import type { Database } from '../../store/database.ts';
import { Mutex } from '../../store/mutex.ts';
import { type RecordEntry, listRecords, readRecord } from '../../store/records.ts';
import { type CheckoutRegistry, registerCheckout } from '../../workspace/checkout-registry.ts';
import { readGitConfig } from '../../workspace/git.ts';
import { AUTOMATIONS_DIRECTORY } from '../../workspace/paths.ts';
import { computeVersionHash } from '../../workspace/read-automation-file.ts';
import type { CatalogProvider } from '../catalog-provider.ts';
import { SMTP_SECRET_NAME } from '../notifications/targets.ts';
import { ScheduledTask } from '../scheduling/scheduled-task.ts';

export const hashToken = (token: string): string => createHash('sha256').update(token).digest('hex');
export const getProjectId = (label: string): string =>
  hashToken(`project ${label.toLowerCase()}`).slice(0, 12);

export function parsePushedAutomation(
  scope: string,
  { name, text, instructions, named }: PushedAutomation,
): AutomationFile {
  const readInstructions = (): { text: string } | { problem: string } =>
    instructions === undefined ? { problem: 'was not pushed' } : { text: instructions };
  const parsed = parseAutomation({ name, text, personal: false, read: readInstructions });
  const version = computeVersionHash(scope, text, parsed.definition, named);
  return {
    ...parsed,
    name,
    scope,
    checkout: scope,
    path: `${AUTOMATIONS_DIRECTORY}/${name}.md`,
    text,
    named,
    version,
  };
}

/** The catalog provider of a team server: loads the pushed projects and their members from the database. */
export class ProjectCatalogProvider implements CatalogProvider {
  cachedCatalog = new Catalog([], [], [], { roles: new Map(), creators: new Map(), hasMail: false });
  readonly checkoutRegistry: CheckoutRegistry = { repositories: [], checkouts: [] };
  readonly reloadTask = new ScheduledTask('Loading projects', () => this.load());
  secrets: Json | undefined;
  private readonly database: Database;
  /** The checkouts in which this replica executes commands. */
  private readonly localCheckouts: {
    path: string;
    repository: CheckoutRegistry['repositories'][number] | undefined;
  }[];
  private readonly listeners: (() => void)[] = [];
  private readonly loadMutex = new Mutex();
  private membersByTokenHash = new Map<string, string>();
  private parseCache = new Map<string, AutomationFile>();

  constructor(database: Database, directories: string[]) {
    this.database = database;
    this.localCheckouts = directories.map((path) => ({
      path,
      repository: registerCheckout(this.checkoutRegistry, path, readGitConfig(path)).registry.repositories[0],
    }));
  }

  findMemberByTokenHash(tokenHash: string): string | undefined {
    return this.membersByTokenHash.get(tokenHash);
  }

  /** Loads are serialized, so that an older result never overwrites a newer one. */
  load(): Promise<null> {
    return this.loadMutex.runExclusive(() => this.readProjects());
  }

  getCatalog(): Catalog {
    return this.cachedCatalog;
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  openCheckout(cwd: string): Promise<Checkout | undefined> {
    return Promise.resolve(this.cachedCatalog.checkouts.find(({ path }) => path !== '' && path === cwd));
  }

  /** A caller on the replica's local socket is the operator, not a member. */
  getUser(): string {
    return 'operator';
  }

  invalidateCache(): void {}

  saveCheckoutRegistry(): void {}

  close(): void {
    void this.reloadTask.close();
  }

  private async readProjects(): Promise<null> {
    const [projects, members, secrets] = await this.database.read((session) =>
      Promise.all([
        listRecords(session, 'project'),
        listRecords(session, 'member'),
        readRecord(session, { kind: 'secrets', owner: '', key: '' }),
      ]),
    );
    this.secrets = secrets;
    this.membersByTokenHash = new Map(
      members.flatMap(({ owner, value }) => value.tokens.map((token) => [token, owner])),
    );
    this.cachedCatalog = this.buildCatalog(projects, members);
    for (const listener of this.listeners) listener();
    return null;
  }

  private buildCatalog(projects: RecordEntry<'project'>[], members: RecordEntry<'member'>[]): Catalog {
    const previousCache = this.parseCache;
    this.parseCache = new Map();
    const creators = new Map<string, string>();
    const buildCheckout = (id: string, { label, automations, creators: pushers }: Project): Checkout => {
      const entries = automations.map((pushed) => {
        const cacheKey = computeVersionHash(id, pushed);
        const entry = previousCache.get(cacheKey) ?? parsePushedAutomation(id, pushed);
        this.parseCache.set(cacheKey, entry);
        creators.set(getAutomationKey(entry), entry.definition?.owner ?? pushers[entry.name] ?? '');
        return entry;
      });
      const path =
        this.localCheckouts.find(({ repository }) => repository && matchesRepository(repository, label))
          ?.path ?? '';
      return { id, repository: id, path, exists: true, entries };
    };
    const getProjectRoles = (id: string): Map<string, Role> =>
      new Map(
        members.flatMap(({ owner, value }: { owner: string; value: Member }) =>
          value.roles[id] ? [[owner, value.roles[id]]] : [],
        ),
      );
    const namedSecrets = (this.secrets as { named?: { name: string }[] } | undefined)?.named ?? [];
    return new Catalog(
      // Only `github` triggers use `origin` and `remotes`, and they take the host from GITHUB_API_URL.
      projects.map(({ owner: id, value: { label } }) => ({
        id,
        label,
        origin: `github.com/${label}`,
        remotes: [`github.com/${label}`],
      })),
      projects.map(({ owner, value }) => buildCheckout(owner, value)),
      [],
      {
        roles: new Map(projects.map(({ owner }) => [owner, getProjectRoles(owner)])),
        creators,
        hasMail: namedSecrets.some(({ name }) => name.toLowerCase() === SMTP_SECRET_NAME),
      },
    );
  }
}
