import { createWriteStream, existsSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { AppError, getErrorMessage, isAppError } from '../../core/errors.ts';
import type { Delivery } from '../../core/records.ts';
import type { Preferences, RunnerStatus } from '../../protocol/views.ts';
import {
  type ArchivedRecord,
  type ArchivedRun,
  iterateRecords,
  iterateRuns,
  restoreRecord,
  restoreRun,
} from '../../store/archive.ts';
import { getLastSeq } from '../../store/lists.ts';
import { STORE_FORMAT } from '../../store/migrations.ts';
import { mergeHistory } from '../../store/mutations.ts';
import { createAutomationFile } from '../../workspace/automation-files.ts';
import {
  type CheckoutRegistry,
  findRepositoryByOrigin,
  mergeRepositories,
} from '../../workspace/checkout-registry.ts';
import type { JsonFile } from '../../workspace/json-file.ts';
import { getPersonalDirectory } from '../../workspace/paths.ts';
import type { CatalogProvider } from '../catalog-provider.ts';
import type { Engine } from '../engine/engine.ts';
import { getPreferencesPath } from '../preferences.ts';
import type { ScheduledTask } from '../scheduling/scheduled-task.ts';
import type { ClientRegistry } from '../transports/clients.ts';
import { readArchive } from './read-archive.ts';

export interface ArchiveDependencies {
  status: Pick<RunnerStatus, 'home'>;
  engine: Pick<Engine, 'database' | 'invalidateOpenCounts'>;
  catalogProvider: Pick<
    CatalogProvider,
    'getCatalog' | 'checkoutRegistry' | 'saveCheckoutRegistry' | 'invalidateCache'
  >;
  preferences: JsonFile<Preferences>;
  timers: Pick<ScheduledTask, 'scheduleAt'>;
  clients: Pick<ClientRegistry, 'broadcast'>;
  emitAutomationsChanged: () => void;
}

async function* serializeJsonLines(
  items: AsyncIterable<unknown>,
  onItem?: () => void,
): AsyncGenerator<string> {
  let separator = '';
  for await (const item of items) {
    yield `${separator}\n${JSON.stringify(item)}`;
    separator = ',';
    onItem?.();
  }
}

/** Streams the store to `file` as one JSON value, with one run per line. */
export async function exportArchive(
  {
    engine,
    catalogProvider,
    preferences,
  }: Pick<ArchiveDependencies, 'engine' | 'catalogProvider' | 'preferences'>,
  file: string,
): Promise<{ runs: number }> {
  const personal = catalogProvider
    .getCatalog()
    .personal.map((entry) => ({ name: entry.name, text: entry.text }));
  const header = {
    yourturn: STORE_FORMAT,
    known: catalogProvider.checkoutRegistry,
    preferences: preferences.data,
    personal,
  };
  let runCount = 0;
  try {
    await engine.database.read((session) =>
      pipeline(
        async function* () {
          yield `${JSON.stringify(header).slice(0, -1)},\n"records":[`;
          yield* serializeJsonLines(iterateRecords(session));
          yield '\n],\n"runs":[';
          yield* serializeJsonLines(iterateRuns(session), () => runCount++);
          yield '\n]}\n';
        },
        createWriteStream(file, { flags: 'wx', mode: 0o600, flush: true, highWaterMark: 1 << 20 }),
      ),
    );
  } catch (error) {
    throw isAppError(error)
      ? error
      : new AppError('storage', `Cannot write ${file}: ${getErrorMessage(error)}`);
  }
  return { runs: runCount };
}

/** Merges `imported` into `local`. `duplicateIds` pairs the imported and local ids of the same repository. */
function mergeCheckoutRegistries(
  local: CheckoutRegistry,
  imported: CheckoutRegistry,
): { registry: CheckoutRegistry; duplicateIds: [string, string][] } {
  const duplicateIds = imported.repositories.flatMap(({ id, origin }): [string, string][] => {
    const samePathCheckout = local.checkouts.find((checkout) =>
      imported.checkouts.some((other) => other.repository === id && other.path === checkout.path),
    );
    const localId =
      findRepositoryByOrigin(local, origin)?.id ??
      (origin === undefined ? samePathCheckout?.repository : undefined);
    return localId === undefined || localId === id ? [] : [[id, localId]];
  });
  const { repositories, checkouts } = duplicateIds.reduce(
    (registry, [from, into]) => mergeRepositories(registry, from, into),
    imported,
  );
  const registry = {
    repositories: [
      ...local.repositories,
      ...repositories.filter(({ id }) => !local.repositories.some((repository) => repository.id === id)),
    ],
    checkouts: [
      ...local.checkouts,
      ...checkouts
        .filter(
          (checkout) =>
            !local.checkouts.some(
              (localCheckout) => localCheckout.id === checkout.id || localCheckout.path === checkout.path,
            ),
        )
        // A checkout from another machine is marked as forgotten, so its chains continue in a local checkout.
        .map((checkout) => (existsSync(checkout.path) ? checkout : { ...checkout, forgotten: true })),
    ],
  };
  return { registry, duplicateIds };
}

/** Marks a running or queued `run` as failed. It continues on the exporting runner and must not execute twice. */
export function failIfInProgress(run: ArchivedRun): ArchivedRun {
  if (run.state !== 'running' && run.state !== 'queued') return run;
  const [now, reason] = [
    Date.now(),
    `The run was ${run.state} when it was exported, and was not started after the import.`,
  ];
  const timeline = [...run.timeline, { at: now, event: 'failed', actor: null, detail: reason }];
  return { ...run, state: 'failed', reason, endedAt: now, inInbox: true, timeline };
}

/** Record kinds that are valid only on the exporting runner and are not imported. */
const RUNNER_LOCAL_RECORD_KINDS = new Set(['process', 'worktree', 'outbox']);

/**
 * Marks a pending delivery as failed: the exporting runner may have sent it since, so only a manual retry sends it.
 */
function failPendingDelivery(record: ArchivedRecord): ArchivedRecord {
  const delivery = record.value as Delivery;
  if (record.kind !== 'delivery' || delivery.state !== 'pending') return record;
  const attempt = {
    at: Date.now(),
    ok: false,
    detail: 'Pending when exported, and not sent after the import.',
  };
  return { ...record, value: { ...delivery, state: 'failed', attempts: [...delivery.attempts, attempt] } };
}

/** Imports the data in `file` that the store does not have. Overwrites nothing. */
export async function importArchive(
  dependencies: ArchiveDependencies,
  file: string,
): Promise<{ runs: number; skipped: number }> {
  const { engine, catalogProvider, preferences, status } = dependencies;
  const archive = await readArchive(status.home, file);
  const { registry, duplicateIds } = mergeCheckoutRegistries(catalogProvider.checkoutRegistry, archive.known);
  const importedCount = await engine.database.write(async (session) => {
    const addedIds = new Set<string>();
    for (const [index, run] of archive.runs.entries()) {
      if (await restoreRun(session, failIfInProgress(run as unknown as ArchivedRun))) addedIds.add(run.id);
      if (index % 1000 === 999) await yieldToEventLoop();
    }
    for (const record of archive.records as ArchivedRecord[]) {
      // An existing run may have been answered since the export, which deleted its draft.
      const isStaleDraft = record.kind === 'draft' && !addedIds.has(record.owner);
      if (!isStaleDraft && !RUNNER_LOCAL_RECORD_KINDS.has(record.kind))
        await restoreRecord(session, failPendingDelivery(record));
      // One attachment or log takes as long as 1,000 runs. Yield so that clients' pings do not time out.
      await yieldToEventLoop();
    }
    engine.database.sequence.advanceTo(await getLastSeq(session));
    for (const [from, into] of duplicateIds) await mergeHistory(session, from, into);
    return addedIds.size;
  });
  for (const entry of archive.personal) {
    if (!catalogProvider.getCatalog().findEntry(null, entry.name))
      createAutomationFile(getPersonalDirectory(status.home), entry.name, entry.text);
  }
  if (!existsSync(getPreferencesPath(status.home))) preferences.save(archive.preferences);
  catalogProvider.invalidateCache();
  catalogProvider.saveCheckoutRegistry(registry);
  engine.invalidateOpenCounts();
  dependencies.timers.scheduleAt(0);
  dependencies.emitAutomationsChanged();
  dependencies.clients.broadcast('runs/changed', { runs: [], chains: [] });
  return { runs: importedCount, skipped: archive.runs.length - importedCount };
}
