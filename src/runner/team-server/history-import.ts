import * as z from 'zod/mini';
import { AppError } from '../../core/errors.ts';
import type { Chain, Plan } from '../../core/records.ts';
import { type ArchivedRecord, type ArchivedRun, restoreRecord, restoreRun } from '../../store/archive.ts';
import type { Session } from '../../store/database.ts';
import { getLastSeq } from '../../store/lists.ts';
import { loadRuns } from '../../store/queries.ts';
import { readRecord } from '../../store/records.ts';
import { failIfInProgress } from '../archive/export-import.ts';
import { recordSchema, runSchema } from '../archive/read-archive.ts';
import type { Engine } from '../engine/engine.ts';
import type { ScheduledTask } from '../scheduling/scheduled-task.ts';
import { serializeRunNotifications } from './change-notifications.ts';

const MAX_CHAINS_PER_BATCH = 200;
const DAY_MS = 24 * 3_600_000;
const MAX_BATCH_BYTES = 32 * 1024 * 1024;

export interface ImportDependencies {
  engine: Pick<Engine, 'database' | 'invalidateOpenCounts'>;
  timers: Pick<ScheduledTask, 'scheduleAt'>;
}

export interface ImportBatch {
  runs: ArchivedRun[];
  records: ArchivedRecord[];
}

function groupBy<T>(items: T[], getKey: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(getKey(item));
    if (group) group.push(item);
    else groups.set(getKey(item), [item]);
  }
  return groups;
}

/** Splits the history of `repository` into batches of complete chains with all of their records. */
export function* splitIntoBatches(archive: ImportBatch, repository: string): Generator<ImportBatch> {
  const recordsByOwner = groupBy(archive.records, ({ kind, owner, value }) =>
    kind === 'attachment' ? (value as { run: string }).run : owner,
  );
  const repositoryRuns = archive.runs.filter(({ scope }) => scope === repository);
  let [batch, batchSize, chainCount]: [ImportBatch, number, number] = [{ runs: [], records: [] }, 0, 0];
  for (const [chain, runs] of groupBy(repositoryRuns, (run) => run.chain)) {
    const plan = (recordsByOwner.get(chain)?.find(({ kind }) => kind === 'chain')?.value as Chain | undefined)
      ?.plan;
    const owners = new Set([chain, plan, ...runs.flatMap(({ id, version }) => [id, version])]);
    const records = [...owners]
      .flatMap((owner) => recordsByOwner.get(owner ?? '') ?? [])
      .filter(({ kind }) => kind !== 'draft');
    const chainSize = JSON.stringify([runs, records]).length;
    if (chainCount > 0 && (chainCount >= MAX_CHAINS_PER_BATCH || batchSize + chainSize > MAX_BATCH_BYTES)) {
      yield batch;
      [batch, batchSize, chainCount] = [{ runs: [], records: [] }, 0, 0];
    }
    batch.runs.push(...runs);
    batch.records.push(...records);
    batchSize += chainSize;
    chainCount++;
  }
  if (chainCount > 0) yield batch;
}

/** Throws if a local chain changed after the export, because moving it would lose the later changes. */
export async function assertExportIsCurrent(session: Session, exported: ArchivedRun[]): Promise<void> {
  const states = new Map(exported.map(({ id, state }) => [id, state]));
  for (const chain of new Set(exported.map((run) => run.chain))) {
    const localRuns = await loadRuns(session, { type: 'since', chain, after: 0 });
    const changedRun = localRuns.find(({ id, state }) => states.get(id) !== state);
    if (changedRun)
      throw new AppError(
        'conflict',
        `Run ${changedRun.id} has changed since that export. Export again, then import.`,
      );
  }
}

/**
 * Rewrites a batch to belong to `scope`. The sender is an admin of that project only, so references to others are
 * removed.
 */
function rescopeBatch(scope: string, { runs, records }: ImportBatch): ImportBatch {
  const ids = new Set(runs.map(({ id }) => id));
  const chains = new Set(runs.map(({ chain }) => chain));
  const keepIfInBatch = (id: string | null): string | null => (id !== null && ids.has(id) ? id : null);
  // Imported hashes are unverified, so prefix them with `scope` to prevent collisions with other projects'
  // definitions.
  const toScopedHash = (hash: string): string => `${scope}:${hash}`;
  const overrides = {
    scope,
    repository: scope,
    checkout: scope,
    carries: [],
    deliveries: [],
    withholds: false,
    ask: null,
  };
  return {
    runs: runs.map((run) => ({
      ...failIfInProgress(run.state === 'held' ? { ...run, state: 'queued' } : run),
      ...overrides,
      version: run.version && toScopedHash(run.version),
      parents: run.parents.filter(keepIfInBatch),
      supersedes: keepIfInBatch(run.supersedes),
      agent: run.agent && { ...run.agent, asks: [], unheard: [] },
    })),
    records: records.flatMap((record): ArchivedRecord[] => {
      const { kind, owner, value } = record;
      if (kind === 'definition') return [{ ...record, owner: toScopedHash(owner) }];
      if (kind === 'plan') return [{ ...record, owner: toScopedHash(owner), value: {} satisfies Plan }];
      if (kind === 'chain' && chains.has(owner)) {
        const chain = value as Chain;
        return [
          {
            ...record,
            value: { ...chain, id: owner, checkout: scope, plan: toScopedHash(chain.plan), redo: {} },
          },
        ];
      }
      const belongsToBatch =
        kind === 'attachment'
          ? ids.has((value as { run: string }).run)
          : kind === 'log'
            ? ids.has(owner)
            : kind === 'join' && chains.has(owner);
      return belongsToBatch ? [record] : [];
    }),
  };
}

export async function importBatch(
  { engine, timers }: ImportDependencies,
  scope: string,
  input: { runs: unknown[]; records: unknown[] },
): Promise<{ runs: number; skipped: number }> {
  const parsed = z.safeParse(z.object({ runs: z.array(runSchema), records: z.array(recordSchema) }), input);
  if (!parsed.success)
    throw new AppError('invalid', `${parsed.error.issues[0]?.path.join('.')} is missing or invalid.`);
  if (parsed.data.runs.some(({ seq }) => seq > (Date.now() + DAY_MS) * 1000))
    throw new AppError('invalid', 'The import contains runs whose seq is more than a day in the future.');
  const batch = rescopeBatch(scope, parsed.data as unknown as ImportBatch);
  const addedCount = await engine.database.write(async (session) => {
    for (const id of new Set(batch.runs.flatMap((run) => [run.id, run.chain]))) {
      const [run] = await loadRuns(session, { type: 'prefix', prefix: id });
      const chain = await readRecord(session, { kind: 'chain', owner: id, key: '' });
      if ((run && run.scope !== scope) || (chain && chain.checkout !== scope))
        throw new AppError('conflict', `Id ${id} is already in use.`);
    }
    for (const record of batch.records) await restoreRecord(session, record);
    const runs: string[] = [];
    for (const run of batch.runs) if (await restoreRun(session, run)) runs.push(run.id);
    // Publish with an empty sender id, so that this replica also schedules the runs' timers and notifies its members.
    for (const payload of serializeRunNotifications('', runs)) engine.database.publish?.(payload);
    engine.database.sequence.advanceTo(await getLastSeq(session));
    return runs.length;
  });
  engine.invalidateOpenCounts();
  timers.scheduleAt(0);
  return { runs: addedCount, skipped: batch.runs.length - addedCount };
}
