import { migrateDatabase } from '../../src/store/migrations.ts';
import { PostgresDatabase } from '../../src/store/postgres.ts';
import { startPostgres } from '../support/postgres.ts';
import { defineStoreTests } from '../support/store-checks.ts';

describe('store on PostgreSQL', () => {
  let postgres, database;
  before(async function () {
    this.timeout(300_000);
    postgres = await startPostgres();
    database = new PostgresDatabase(await postgres.createDatabase());
    await migrateDatabase(database);
  });
  after(async () => {
    await database?.close();
    postgres?.close();
  });

  defineStoreTests(() => database);
});
