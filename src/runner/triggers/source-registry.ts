import { type IngestEventsCommand, ingestEvents } from '../../core/chains/ingest-events.ts';
import { type AutomationFile, type Catalog, getAutomationKey } from '../../definition/catalog.ts';
import type { Json } from '../../definition/types.ts';
import { listRecords, readRecord, writeRecord } from '../../store/records.ts';
import { type CatalogProvider, getTriggerUser } from '../catalog-provider.ts';
import type { Engine } from '../engine/engine.ts';
import { logError } from '../logger.ts';
import { ScheduledTask } from '../scheduling/scheduled-task.ts';
import { createUnavailablePredicate } from './subscriptions.ts';

/** Watches for one kind of event. Uses no resources while no automation has its trigger. */
export interface TriggerSource {
  /**
   * Starts and stops watchers to match `catalog`. Requests wait for this call, so it must not wait for the network.
   */
  sync: (catalog: Catalog) => void | Promise<void>;
  /**
   * Called before each request, for a source that depends on the connected clients. Returns true to request a `sync`.
   */
  inspectClients?: () => boolean;
  /** Returns the reasons that the triggers of `entry` currently cannot fire. */
  getNotices?: (entry: AutomationFile) => string[];
  close: () => void | Promise<void>;
}

/** A team server has no working trees to watch, so this source only reports unsupported triggers. */
export const TEAM_SERVER_SOURCE: TriggerSource = {
  sync: () => undefined,
  close: () => undefined,
  getNotices: ({ triggers }) =>
    triggers.flatMap(({ kind }) =>
      ['git', 'changed', 'task'].includes(kind)
        ? `A ${kind} trigger does not fire on a team server. Use a webhook or github trigger.`
        : [],
    ),
};

/** Synchronizes the trigger sources with the catalog, and gives them access to the store. */
export class SourceRegistry {
  private readonly engine: Pick<Engine, 'database' | 'execute'>;
  private readonly catalogProvider: CatalogProvider;
  private readonly sources: TriggerSource[] = [];
  private readonly syncTask = new ScheduledTask('Setting up triggers', () => this.syncSources());

  constructor(engine: Pick<Engine, 'database' | 'execute'>, catalogProvider: CatalogProvider) {
    this.engine = engine;
    this.catalogProvider = catalogProvider;
    catalogProvider.onChange(() => this.syncTask.scheduleAt(0));
    this.syncTask.scheduleAt(0);
  }

  add<S extends TriggerSource>(source: S): S {
    this.sources.push(source);
    return source;
  }

  /** Starts runs for events and advances a cursor, in one transaction. */
  ingestEvents(command: Omit<IngestEventsCommand, 'user'>): Promise<ReturnType<typeof ingestEvents>> {
    return this.engine.execute(ingestEvents, {
      ...command,
      user: getTriggerUser(this.catalogProvider, command.entry, command.checkout),
    });
  }

  getCursor(entry: AutomationFile, key: string): Promise<Json | undefined> {
    return this.engine.database.read((session) =>
      readRecord(session, { kind: 'cursor', owner: getAutomationKey(entry), key }),
    );
  }

  /**
   * Stores `initialValue` unless the cursor exists, and returns the stored value. Between replicas, the first write
   * wins.
   */
  async initializeCursor(entry: AutomationFile, key: string, initialValue: Json): Promise<Json> {
    const id = { kind: 'cursor', owner: getAutomationKey(entry), key } as const;
    return (
      (await this.getCursor(entry, key)) ??
      this.engine.database.write(async (session) => {
        const stored = await readRecord(session, id);
        if (stored === undefined) await writeRecord(session, { ...id, value: initialValue });
        return stored ?? initialValue;
      })
    );
  }

  /** Deletes the cursors of removed triggers, so that a trigger that is added again starts from the current time. */
  async deleteStaleCursors(
    catalog: Catalog,
    prefix: string,
    activeCursors: { entry: AutomationFile; key: string }[],
  ): Promise<void> {
    const { database } = this.engine;
    const isUnavailable = createUnavailablePredicate(catalog);
    const activeKeys = new Set(activeCursors.map(({ entry, key }) => `${getAutomationKey(entry)}\n${key}`));
    const stale = (await database.read((session) => listRecords(session, 'cursor'))).filter(
      ({ owner, key }) =>
        key.startsWith(prefix) && !activeKeys.has(`${owner}\n${key}`) && !isUnavailable(owner),
    );
    await Promise.all(
      stale.map(({ owner, key }) =>
        database.write((session) => writeRecord(session, { kind: 'cursor', owner, key, value: undefined })),
      ),
    );
  }

  /** Returns when `entry` was last resumed. Earlier events occurred while it was paused. */
  async getResumedAt(entry: AutomationFile): Promise<number> {
    const state = await this.engine.database.read((session) =>
      readRecord(session, { kind: 'automation', owner: getAutomationKey(entry), key: '' }),
    );
    return state?.resumedAt ?? 0;
  }

  listNotices(entry: AutomationFile): string[] {
    return this.sources.flatMap((source) => source.getNotices?.(entry) ?? []);
  }

  syncIfDue(): Promise<void> | undefined {
    for (const source of this.sources) if (source.inspectClients?.()) this.syncTask.scheduleAt(0);
    return this.syncTask.runIfDue();
  }

  /** Synchronizes every source with the catalog again. */
  async refresh(): Promise<void> {
    await this.syncTask.runIfDue();
    this.syncTask.scheduleAt(0);
    await this.syncTask.runIfDue();
  }

  async close(): Promise<void> {
    await this.syncTask.close();
    for (const source of this.sources) await source.close();
  }

  private async syncSources(): Promise<null> {
    for (const source of this.sources) {
      try {
        await source.sync(this.catalogProvider.getCatalog());
      } catch (error) {
        logError('Setting up a trigger', error);
      }
    }
    return null;
  }
}
