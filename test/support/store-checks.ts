import assert from 'node:assert/strict';
import { AppError } from '../../src/core/errors.ts';
import type { Database } from '../../src/store/database.ts';
import {
  countOpenRuns,
  listInbox,
  listNamesWithRuns,
  listNextQueuedRuns,
  listRuns,
  listTimers,
  readTimeline,
} from '../../src/store/lists.ts';
import { migrateDatabase } from '../../src/store/migrations.ts';
import { loadQueryResult } from '../../src/store/queries.ts';
import { readRecord, readRecords, writeRecord } from '../../src/store/records.ts';

const automation = { scope: 's', name: 'n' };
const createQueryLoader = (query) => (session) => loadQueryResult(session, query);
const createListLoader = (filter) => (session) => listRuns(session, { limit: 10, ...filter });

const getRecordId = (owner) => ({ kind: 'draft', owner, key: '' });

/** Frequent queries, each with the index that SQLite is expected to use. */
export const INDEXED_QUERIES = [
  ['a run by its prefix', createQueryLoader({ type: 'prefix', prefix: 'a' }), 'autoindex_runs'],
  [
    "a chain's newest run of a step",
    createQueryLoader({ type: 'head', chain: 'c', before: 9, ...automation }),
    'runs_by_chain',
  ],
  ["a chain's later runs", createQueryLoader({ type: 'since', chain: 'c', after: 1 }), 'runs_by_chain'],
  ['open runs', createQueryLoader({ type: 'open', ...automation }), 'open_runs'],
  ['their count', createQueryLoader({ type: 'openCount', ...automation }), 'open_runs'],
  ['all counts', countOpenRuns, 'open_runs'],
  ['the last done run', createQueryLoader({ type: 'lastDone', ...automation }), 'runs_by_automation'],
  ['the inbox', listInbox, 'open_runs'],
  ['the next queued runs', listNextQueuedRuns, 'queued_runs'],
  ['timers', listTimers, 'timers'],
  ['a timeline', (session) => readTimeline(session, { seq: 1 }), 'PRIMARY KEY'],
  ['the names with history', (session) => listNamesWithRuns(session, 's'), 'runs_by_automation'],
  ["an automation's history", createListLoader({ automation }), 'runs_by_automation'],
  ["a chain's history", createListLoader({ chain: 'c' }), 'runs_by_chain'],
  ['waiting runs', createListLoader({ state: 'waiting' }), 'open_runs'],
  ['failed runs', createListLoader({ state: 'failed' }), 'unusual_runs'],
];

/** Defines the contract tests that every `Database` implementation must pass. */
export function defineStoreTests(getDatabase: () => Database): void {
  it('commits the other writes in a batch when one write fails', async () => {
    const createWriter = (owner) => (session) =>
      writeRecord(session, { ...getRecordId(owner), value: owner });
    const results = await Promise.allSettled([
      getDatabase().write(createWriter('first')),
      getDatabase().write(() => Promise.reject(new AppError('conflict', 'No.'))),
      getDatabase().write((session) =>
        createWriter('half')(session).then(() => Promise.reject(new Error('Broke.'))),
      ),
      getDatabase().write(createWriter('last')),
    ]);
    assert.deepEqual(
      results.map(({ status }) => status),
      ['fulfilled', 'rejected', 'rejected', 'fulfilled'],
    );
    const stored = await getDatabase().read((session) =>
      Promise.all(['first', 'half', 'last'].map((owner) => readRecord(session, getRecordId(owner)))),
    );
    assert.deepEqual(stored, ['first', undefined, 'last']);
  });

  it('reads multiple records in the requested order', async () => {
    const owners = Array.from({ length: 11 }, (_, index) => `owner ${index}`);
    const isStored = (_, index) => index % 3 !== 0;
    await getDatabase().write(async (session) => {
      for (const owner of owners.filter(isStored))
        await writeRecord(session, { ...getRecordId(owner), value: owner });
    });
    assert.deepEqual(
      await getDatabase().read((session) => readRecords(session, owners.map(getRecordId))),
      owners.map((owner, index) => (isStored(owner, index) ? owner : undefined)),
    );
  });

  it('returns an empty result for every query on an empty database', async () => {
    for (const [title, query] of INDEXED_QUERIES) {
      const result = await getDatabase().read(query);
      assert.ok(!result || (result.size ?? result.length) === 0, title);
    }
  });

  it('preserves arbitrary text across a repeated migration', async () => {
    const value = "Größe 🙂 \r\n\0 \ud800 ? $1 '; --";
    await getDatabase().write((session) => writeRecord(session, { ...getRecordId('text'), value }));
    await migrateDatabase(getDatabase());
    assert.equal(await getDatabase().read((session) => readRecord(session, getRecordId('text'))), value);
  });

  it('serializes concurrent read-modify-write transactions', async () => {
    const readCount = (session) => readRecord(session, getRecordId('count'));
    const incrementCount = async (session) =>
      writeRecord(session, { ...getRecordId('count'), value: ((await readCount(session)) ?? 0) + 1 });
    await Promise.all(Array.from({ length: 20 }, () => getDatabase().write(incrementCount)));
    assert.equal(await getDatabase().read(readCount), 20);
  });
}
