import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { migrateDatabase } from '../../src/store/migrations.ts';
import { openSqlite } from '../../src/store/sqlite.ts';
import { INDEXED_QUERIES, defineStoreTests } from '../support/store-checks.ts';

describe('store on SQLite', () => {
  let directory, database;
  beforeEach(async () => {
    directory = mkdtempSync(path.join(tmpdir(), 'yt-store-'));
    database = await openSqlite(path.join(directory, 'store.db'));
    await migrateDatabase(database);
  });
  afterEach(async () => {
    await database.close();
    rmSync(directory, { recursive: true });
  });

  defineStoreTests(() => database);

  for (const [title, query, index] of INDEXED_QUERIES) {
    it(`uses an index to query ${title}`, async () => {
      const planSteps = [];
      await database.read((session) =>
        query({
          async query(sql, parameters) {
            planSteps.push(...(await session.query(`explain query plan ${sql}`, parameters)));
            return [];
          },
        }),
      );
      assert.match(
        planSteps.map(({ detail }) => detail).join(),
        new RegExp(`USING (COVERING )?(INDEX )?(sqlite_)?${index}`),
      );
    });
  }
});
