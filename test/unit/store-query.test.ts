import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import * as fc from 'fast-check';
import { type RunsQuery, type StoreQuery, matchesQuery } from '../../src/core/engine/store-query.ts';
import { DEFAULT_RUN, type Run, STATES, isRunOpen } from '../../src/core/run.ts';
import type { Database, Session } from '../../src/store/database.ts';
import { migrateDatabase } from '../../src/store/migrations.ts';
import { applyChanges } from '../../src/store/mutations.ts';
import { loadQueryResult } from '../../src/store/queries.ts';
import { openSqlite } from '../../src/store/sqlite.ts';

const SEED = 20_270_107;
const MAX_RUN_COUNT = 40;

// The domains are small, so that most queries match some rows and miss others by one member.
const scope = fc.constantFrom('s', 's2');
const name = fc.constantFrom('n', 'n2');
const chain = fc.constantFrom('c', 'c2');
const seq = fc.integer({ min: 0, max: MAX_RUN_COUNT + 1 });
const kind = fc.constantFrom('cursor' as const, 'draft' as const);
const owner = fc.constantFrom('o', 'o2');
const key = fc.constantFrom('', 'k', 'k2');
const idCharacter = fc.constantFrom('0', '9', 'a', 'z');

const runsArbitrary = fc
  .uniqueArray(
    fc.record({
      id: fc.string({ unit: idCharacter, minLength: 4, maxLength: 4 }),
      scope,
      name,
      chain,
      state: fc.oneof(fc.constant('done' as const), fc.constantFrom(...STATES)),
      superseded: fc.boolean(),
      replay: fc.constantFrom(null, 'case'),
    }),
    { selector: ({ id }) => id, maxLength: MAX_RUN_COUNT, size: 'max' },
  )
  .map((runs) =>
    runs.map((run, index): Run => ({
      ...DEFAULT_RUN,
      ...run,
      seq: index + 1,
      endedAt: isRunOpen(run) ? null : index,
    })),
  );

const recordsArbitrary = fc.uniqueArray(fc.record({ kind, owner, key, value: fc.integer() }), {
  selector: (record) => `${record.kind}/${record.owner}/${record.key}`,
});
const storeArbitrary = fc.record({ runs: runsArbitrary, records: recordsArbitrary });
type StoreContents = typeof storeArbitrary extends fc.Arbitrary<infer T> ? T : never;

interface QueryCase<Q> {
  parameters: fc.Arbitrary<Omit<Q, 'type'>>;
  /** Asserts that `actual`, which SQL returned for `query`, equals the result computed in memory. */
  check(actual: unknown, query: Q, contents: StoreContents): void;
}

const filterRuns = (query: RunsQuery, { runs }: StoreContents): Run[] =>
  runs.filter((run) => matchesQuery(query, run));

/** `limit` selects the matching runs that the SQL's `order by` and `limit` keep. It receives them oldest first. */
const createRunsCheck =
  (limit = (runs: Run[]) => runs) =>
  (actual: unknown, query: RunsQuery, contents: StoreContents): void => {
    const sortBySeq = (runs: Run[]): Run[] => runs.toSorted((a, b) => a.seq - b.seq);
    assert.deepEqual(sortBySeq(actual as Run[]), sortBySeq(limit(filterRuns(query, contents))));
  };
const checkAllRuns = createRunsCheck();
const checkNewestRun = createRunsCheck((runs) => runs.slice(-1));

const filterRecords = (query: { kind: string; owner: string }, { records }: StoreContents) =>
  records.filter((record) => record.kind === query.kind && record.owner === query.owner);

/** The mapped type makes a query type without a case a compile error. */
const QUERY_CASES: { [T in StoreQuery['type']]: QueryCase<Extract<StoreQuery, { type: T }>> } = {
  prefix: {
    // `%` and `_` would be wildcards in a LIKE pattern.
    parameters: fc.record({
      prefix: fc.string({
        unit: fc.oneof({ arbitrary: idCharacter, weight: 5 }, fc.constantFrom('%', '_', '~', 'A')),
        maxLength: 4,
      }),
    }),
    check: createRunsCheck((runs) => runs.toSorted((a, b) => (a.id < b.id ? -1 : 1)).slice(0, 4)),
  },
  head: {
    parameters: fc.record({
      chain,
      name,
      scope: fc.oneof(scope, fc.constant(undefined)),
      before: fc.oneof(seq, fc.constant(Number.MAX_SAFE_INTEGER)),
    }),
    check: checkNewestRun,
  },
  since: { parameters: fc.record({ chain, after: seq }), check: checkAllRuns },
  openInChain: { parameters: fc.record({ chain }), check: checkAllRuns },
  open: { parameters: fc.record({ scope, name }), check: checkAllRuns },
  lastDone: { parameters: fc.record({ scope, name }), check: checkNewestRun },
  openCount: {
    parameters: fc.record({ scope, name }),
    check: (actual, query, contents) =>
      assert.equal(actual, filterRuns({ ...query, type: 'open' }, contents).length),
  },
  record: {
    parameters: fc.record({ kind, owner, key }),
    check: (actual, query, contents) =>
      assert.equal(actual, filterRecords(query, contents).find((record) => record.key === query.key)?.value),
  },
  records: {
    parameters: fc.record({ kind, owner }),
    check(actual, query, contents) {
      const toEntries = (records: { key: string; value: number }[]) =>
        records.map((record) => `${record.key}=${record.value}`).toSorted();
      assert.deepEqual(
        toEntries(actual as StoreContents['records']),
        toEntries(filterRecords(query, contents)),
      );
    },
  },
};

async function replaceContents(session: Session, { runs, records }: StoreContents): Promise<void> {
  for (const table of ['runs', 'records']) await session.query(`delete from ${table}`, []);
  await applyChanges(session, { created: runs, updated: [], timeline: [], records, alerts: [] });
}

describe('store queries in SQL and in memory', () => {
  let directory: string, database: Database;
  before(async () => {
    directory = mkdtempSync(path.join(tmpdir(), 'yt-store-query-'));
    database = (await openSqlite(path.join(directory, 'store.db')))!;
    await migrateDatabase(database);
  });
  after(async () => {
    await database.close();
    rmSync(directory, { recursive: true });
  });

  for (const [type, queryCase] of Object.entries<QueryCase<StoreQuery>>(QUERY_CASES)) {
    it(`return the same result for query type "${type}"`, async () => {
      const parametersArbitrary = fc.array(queryCase.parameters, {
        minLength: 1,
        maxLength: 20,
        size: 'max',
      });
      await fc.assert(
        fc.asyncProperty(storeArbitrary, parametersArbitrary, async (contents, parameterSets) => {
          await database.write((session) => replaceContents(session, contents));
          for (const parameters of parameterSets) {
            const query = { type, ...parameters } as StoreQuery;
            const actual = await database.read((session) => loadQueryResult(session, query));
            queryCase.check(actual, query, contents);
          }
        }),
        { seed: SEED, numRuns: 40 },
      );
    });
  }
});
