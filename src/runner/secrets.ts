import { randomBytes } from 'node:crypto';
import path from 'node:path';
import * as z from 'zod/mini';
import { AppError } from '../core/errors.ts';
import type { Delivery } from '../core/records.ts';
import { storeSecrets } from '../core/team/projects.ts';
import { JsonFile } from '../workspace/json-file.ts';
import type { Engine } from './engine/engine.ts';
import { SMTP_SECRET_NAME, getSecretName } from './notifications/targets.ts';
import type { ProjectCatalogProvider } from './team-server/project-catalog-provider.ts';
import { assignUnscopedSecrets, isUnscopedSecret, qualifySecretName } from './team-server/secret-names.ts';

const schema = z.object({
  /** User-defined secrets, which automations refer to by name. */
  named: z.array(z.object({ name: z.string(), value: z.string() })),
  /** Webhook secrets, keyed by the id in the webhook's URL. */
  webhooks: z.record(z.string(), z.string()),
  signing: z.optional(z.string()),
});
type StoredSecrets = z.infer<typeof schema>;

/** Uses the Standard Webhooks format. Other schemes treat the value as opaque text. */
export const generateSecret = (): string => `whsec_${randomBytes(32).toString('base64')}`;

export const isSameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

const EMPTY_SECRETS: StoredSecrets = { named: [], webhooks: {} };

type TeamProjects = Pick<ProjectCatalogProvider, 'cachedCatalog' | 'secrets' | 'load'>;

interface SecretStorage {
  read: () => StoredSecrets;
  update: (getUpdates: (stored: StoredSecrets) => Partial<StoredSecrets>) => Promise<void>;
}

/**
 * Stores secrets outside the store, so that exports never contain them. The file is opened lazily, so that a corrupt
 * file fails only the operations that use secrets.
 */
function createFileStorage(home: string): SecretStorage {
  const file = path.join(home, 'secrets.json');
  let secretsFile: JsonFile<StoredSecrets> | undefined;
  const openFile = (): JsonFile<StoredSecrets> => {
    try {
      return (secretsFile ??= new JsonFile(file, schema, EMPTY_SECRETS));
    } catch {
      // Omit the parser's message, which would quote the file's contents.
      throw new AppError('storage', `Cannot read ${file}. The file was not modified. Fix or remove it.`);
    }
  };
  return {
    read: () => openFile().data,
    update: async (getUpdates) => openFile().save({ ...openFile().data, ...getUpdates(openFile().data) }),
  };
}

/** Stores secrets in the database that all replicas share. */
function createDatabaseStorage(engine: Pick<Engine, 'execute'>, projects: TeamProjects): SecretStorage {
  const parseSecrets = (stored: unknown): StoredSecrets => z.parse(schema, stored ?? EMPTY_SECRETS);
  return {
    read: () => parseSecrets(projects.secrets),
    async update(getUpdates) {
      await engine.execute(storeSecrets, {
        change: (stored) => ({ ...parseSecrets(stored), ...getUpdates(parseSecrets(stored)) }),
      });
      await projects.load();
    },
  };
}

const omitSecret = ({ named }: StoredSecrets, name: string): StoredSecrets['named'] =>
  named.filter((secret) => !isSameName(secret.name, name));

/** Named secrets, webhook secrets and the signing secret. On a team server, names are qualified by project. */
export class Secrets {
  private readonly storage: SecretStorage;
  private readonly projects: TeamProjects | undefined;

  constructor(home: string, engine: Pick<Engine, 'execute'>, projects: TeamProjects | undefined) {
    this.projects = projects;
    this.storage = projects ? createDatabaseStorage(engine, projects) : createFileStorage(home);
  }

  listNames(): string[] {
    return this.storage
      .read()
      .named.map(({ name }) => name)
      .toSorted();
  }

  /** Returns the stored name of the secret that contains the target of `delivery`, if any. */
  getDeliverySecretName(delivery: Delivery): string | undefined {
    const name = getSecretName(delivery);
    if (name === undefined || !this.projects || isSameName(name, SMTP_SECRET_NAME)) return name;
    return `${delivery.data.repository as string}/${name}`;
  }

  get(name: string): string | undefined {
    return this.storage.read().named.find((secret) => isSameName(secret.name, name))?.value;
  }

  /** Stores a secret and returns its stored name. */
  async set(inputName: string, text: string): Promise<string> {
    if (!(this.projects ? /(^|\/)[\w.-]+$/ : /^[\w.-]+$/).test(inputName))
      throw new AppError('invalid', 'A secret name may contain only letters, digits, "_", "." and "-".');
    const [name, value] = [this.getStoredName(inputName), text.trim()];
    if (value === '') throw new AppError('invalid', `The value for "${name}" is empty.`);
    await this.storage.update((stored) => ({ named: [...omitSecret(stored, name), { name, value }] }));
    return name;
  }

  async remove(inputName: string): Promise<void> {
    const name = this.getStoredName(inputName);
    if (this.get(name) === undefined) throw new AppError('not-found', `Secret "${name}" not found.`);
    await this.storage.update((stored) => ({ named: omitSecret(stored, name) }));
  }

  /**
   * Assigns unscoped secrets to projects. Must run before the server accepts pushes, or any project could use them by
   * name.
   */
  async assignToProjects({ cachedCatalog }: TeamProjects): Promise<void> {
    if (this.listNames().some(isUnscopedSecret))
      await this.storage.update(({ named }) => ({ named: assignUnscopedSecrets(cachedCatalog, named) }));
  }

  getWebhookSecret(id: string): string | undefined {
    return this.storage.read().webhooks[id];
  }

  /**
   * Stores `replacement`, or generates a secret if none exists. If two replicas generate one, the first commit wins.
   */
  async ensureWebhookSecret(id: string, replacement: string | undefined): Promise<string> {
    if (replacement !== undefined || this.getWebhookSecret(id) === undefined)
      await this.storage.update(({ webhooks }) => ({
        webhooks: { ...webhooks, [id]: replacement ?? webhooks[id] ?? generateSecret() },
      }));
    return this.getWebhookSecret(id) ?? '';
  }

  async ensureSigningSecret(rotate = false): Promise<string> {
    if (rotate || this.storage.read().signing === undefined) {
      await this.storage.update(({ signing }) => ({
        signing: (rotate ? undefined : signing) ?? generateSecret(),
      }));
    }
    return this.storage.read().signing ?? '';
  }

  private getStoredName(inputName: string): string {
    return this.projects ? qualifySecretName(this.projects.cachedCatalog, inputName) : inputName;
  }
}
