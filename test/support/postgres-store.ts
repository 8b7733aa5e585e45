import { hash } from 'node:crypto';
import path from 'node:path';
import { Client } from 'pg';
import type { Database } from '../../src/store/database.ts';
import { PostgresDatabase } from '../../src/store/postgres.ts';

type StoreOpener = (file: string) => Promise<Database | undefined>;

/** Calls `task` with a connection to the database at `url`. */
export async function withPostgresClient<T>(url: string, task: (client: Client) => Promise<T>): Promise<T> {
  const client = new Client(url);
  await client.connect();
  return task(client).finally(() => client.end());
}

/** Returns the URL of the database that replaces the store of `home` on the server at `serverUrl`. */
export function getHomeDatabaseUrl(serverUrl: string, home: string): URL {
  return new URL(`/home_${hash('sha1', home)}`, serverUrl);
}

/**
 * Returns a replacement for `openSqlite` that keeps each home's data in its own database on the server at `serverUrl`.
 * The SQLite file stays empty, and serves only as the lock that allows one runner per home.
 */
export function createPostgresOpener(openSqlite: StoreOpener, serverUrl: string): StoreOpener {
  return async (file) => {
    const lock = await openSqlite(file);
    if (!lock) return undefined;
    const url = getHomeDatabaseUrl(serverUrl, path.dirname(file));
    const name = url.pathname.slice(1);
    await withPostgresClient(serverUrl, async (client) => {
      const { rowCount } = await client.query('select from pg_database where datname = $1', [name]);
      if (rowCount === 0) await client.query(`create database ${name}`);
    });
    const database = new PostgresDatabase(url.href);
    // Omits `publish`, because a local runner has no replicas.
    return {
      dialect: database.dialect,
      sequence: database.sequence,
      read: (task) => database.read(task),
      write: (task) => database.write(task),
      close: () => database.close().finally(() => lock.close()),
    };
  };
}
