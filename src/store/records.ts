import type { RecordId, RecordKind, Records } from '../core/records.ts';
import { type Session, db, executeSql, prepareBatchQuery, prepareQuery } from './database.ts';

const buildValueQuery = (params: RecordId) =>
  db
    .selectFrom('records')
    .select('value')
    .where('kind', '=', params.kind)
    .where('owner', '=', params.owner)
    .where('key', '=', params.key);
// Returns one row with one column per record.
const selectValues = prepareBatchQuery((ids: RecordId[]) =>
  db.selectNoFrom(ids.map((id, index) => buildValueQuery(id).as(`value${index}`))),
);
const selectByKind = prepareQuery((params: { kind: RecordKind }) =>
  db.selectFrom('records').select(['owner', 'key', 'value']).where('kind', '=', params.kind),
);
const selectByOwner = prepareQuery((params: Omit<RecordId, 'key'>) =>
  db
    .selectFrom('records')
    .select(['owner', 'key', 'value'])
    .where('kind', '=', params.kind)
    .where('owner', '=', params.owner),
);
const upsertRecord = prepareQuery((params: RecordId & { value: string }) =>
  db
    .insertInto('records')
    .values({ kind: params.kind, owner: params.owner, key: params.key, value: params.value })
    .onConflict((conflict) =>
      conflict.columns(['kind', 'owner', 'key']).doUpdateSet((row) => ({ value: row.ref('excluded.value') })),
    ),
);
const deleteRecord = prepareQuery((params: RecordId) =>
  db
    .deleteFrom('records')
    .where('kind', '=', params.kind)
    .where('owner', '=', params.owner)
    .where('key', '=', params.key),
);

export async function readRecords(session: Session, ids: RecordId[]): Promise<unknown[]> {
  const values: unknown[] = [];
  for (const row of await selectValues(session, ids))
    for (const json of Object.values(row)) values.push(json === null ? undefined : JSON.parse(json));
  return values;
}

export async function readRecord<K extends RecordKind>(
  session: Session,
  id: RecordId<K>,
): Promise<Records[K] | undefined> {
  return (await readRecords(session, [id]))[0] as Records[K] | undefined;
}

export interface RecordEntry<K extends RecordKind> {
  owner: string;
  key: string;
  value: Records[K];
}

const parseRecordRows = <K extends RecordKind>(
  rows: { owner: string; key: string; value: string }[],
): RecordEntry<K>[] =>
  rows.map(({ owner, key, value }) => ({ owner, key, value: JSON.parse(value) as Records[K] }));

/** Use only for a `kind` whose record count is bounded by the number of automations or open runs. */
export async function listRecords<K extends RecordKind>(
  session: Session,
  kind: K,
): Promise<RecordEntry<K>[]> {
  return parseRecordRows(await selectByKind(session, { kind }));
}

export async function listRecordsByOwner<K extends RecordKind>(
  session: Session,
  id: Omit<RecordId<K>, 'key'>,
): Promise<RecordEntry<K>[]> {
  return parseRecordRows(await selectByOwner(session, id));
}

/** Returns up to `limit` records in descending order of owner. */
export async function listLastRecords<K extends RecordKind>(
  session: Session,
  kind: K,
  limit: number,
): Promise<RecordEntry<K>[]> {
  const query = db.selectFrom('records').select(['owner', 'key', 'value']).where('kind', '=', kind);
  return parseRecordRows(await executeSql(session, query.orderBy('owner', 'desc').limit(limit)));
}

export async function writeRecord(session: Session, record: RecordId & { value: unknown }): Promise<void> {
  if (record.value === undefined) await deleteRecord(session, record);
  else await upsertRecord(session, { ...record, value: JSON.stringify(record.value) });
}
