import { sql } from 'kysely';
import type { Changes } from '../core/engine/unit-of-work.ts';
import { AUTOMATION_RECORD_KINDS } from '../core/records.ts';
import type { Run, TimelineEntry } from '../core/run.ts';
import { type AutomationRef, getAutomationKey } from '../definition/catalog.ts';
import { type Session, db, executeSql, prepareBatchQuery, prepareQuery } from './database.ts';
import { listRecords, writeRecord } from './records.ts';
import { RUN_COLUMNS, toRow } from './rows.ts';
import type { RunsTable, TimelineTable } from './schema.ts';

const pickColumns = <K extends keyof RunsTable>(row: RunsTable, columns: readonly K[]): Pick<RunsTable, K> =>
  Object.fromEntries(columns.map((column) => [column, row[column]])) as Pick<RunsTable, K>;

const insertRunRow = prepareQuery((row: RunsTable) =>
  db.insertInto('runs').values(pickColumns(row, [...RUN_COLUMNS, 'answer', 'search'])),
);
const updateRunRow = prepareQuery((row: RunsTable) =>
  db
    .updateTable('runs')
    .set(
      pickColumns(row, [
        'state',
        'answer',
        'superseded',
        'inInbox',
        'endedAt',
        'wakeAt',
        'head',
        'search',
        'body',
      ]),
    )
    .where('seq', '=', row.seq),
);
const insertTimelineRows = prepareBatchQuery((rows: TimelineTable[]) =>
  db.insertInto('timeline').values(rows.map(({ run, seq, entry }) => ({ run, seq, entry }))),
);

export const insertRun = (session: Session, run: Run): Promise<unknown> => insertRunRow(session, toRow(run));

export const appendTimelineEntries = (session: Session, entries: TimelineEntry[]): Promise<unknown> =>
  insertTimelineRows(
    session,
    entries.map(({ run, seq, at, event, actor, detail }) => ({
      run,
      seq,
      entry: JSON.stringify({ at, event, actor, detail }),
    })),
  );

export async function applyChanges(session: Session, changes: Changes): Promise<void> {
  for (const run of changes.updated) await updateRunRow(session, toRow(run));
  for (const run of changes.created) await insertRun(session, run);
  await appendTimelineEntries(session, changes.timeline);
  for (const record of changes.records) await writeRecord(session, record);
}

export const clearTimer = (session: Session, id: string): Promise<unknown> =>
  executeSql(session, db.updateTable('runs').set({ wakeAt: null }).where('id', '=', id));

async function moveRecords(session: Session, mapOwner: (owner: string) => string): Promise<void> {
  for (const kind of AUTOMATION_RECORD_KINDS) {
    for (const { owner, key, value } of await listRecords(session, kind)) {
      if (mapOwner(owner) === owner) continue;
      await writeRecord(session, { kind, owner, key, value: undefined });
      await writeRecord(session, { kind, owner: mapOwner(owner), key, value });
    }
  }
}

/** Moves the history of `automation` to the new `name`. */
export async function renameHistory(
  session: Session,
  automation: AutomationRef,
  name: string,
): Promise<void> {
  const renameQuery = db
    .updateTable('runs')
    .set({ name, search: sql`${name.toLowerCase()} || ' ' || search` });
  await executeSql(
    session,
    renameQuery.where('scope', '=', automation.scope).where('name', '=', automation.name),
  );
  await moveRecords(session, (owner) =>
    owner === getAutomationKey(automation) ? getAutomationKey({ ...automation, name }) : owner,
  );
}

/** Moves the history of repository `sourceId` to `targetId`, when both ids refer to the same repository. */
export async function mergeHistory(session: Session, sourceId: string, targetId: string): Promise<void> {
  await executeSql(session, db.updateTable('runs').set({ scope: targetId }).where('scope', '=', sourceId));
  await executeSql(
    session,
    db.updateTable('runs').set({ repository: targetId }).where('repository', '=', sourceId),
  );
  await moveRecords(session, (owner) =>
    owner.startsWith(`${sourceId}/`) ? targetId + owner.slice(sourceId.length) : owner,
  );
}
