import { Client } from 'pg';
import { startPostgres } from '../../test/support/postgres.ts';
import { startSingleReplica } from '../callers.ts';
import type { BenchmarkSection, Measurement } from '../measure.ts';
import { CALLER_COUNT, benchmarkHandOff } from '../peers/race.mjs';
import { STORED_RUN_COUNT } from '../store.ts';

const WATCHER_COUNT = 200;
const SAMPLE_COUNT = 1000;
const COPIED_COLUMNS = `scope, name, repository, 'done', answer, superseded, 0, "createdAt", "createdAt", null, head, search, body`;

/** Inserts completed copies of the existing runs under new ids. */
async function fillDatabase(database: string): Promise<void> {
  const client = new Client(database);
  await client.connect();
  await client.query(`insert into runs (seq, id, chain, scope, name, repository, state, answer, superseded, "inInbox", "createdAt", "endedAt", "wakeAt", head, search, body)
    select row_number() over (), left(md5(id || copy), 16), left(md5(chain || copy), 16), ${COPIED_COLUMNS} from runs, generate_series(1, 100) as copy limit ${STORED_RUN_COUNT}`);
  await client.query('vacuum analyze');
  await client.query('checkpoint');
  await client.end();
}

export const benchmarkTeam: BenchmarkSection = async (testEnv) => {
  const postgres = await startPostgres();
  try {
    const database = await postgres.createDatabase();
    const { openSocket, createCaller } = await startSingleReplica(testEnv, database);
    async function measureHandOff(label: string): Promise<Measurement[]> {
      const { p50, p99, rate } = await benchmarkHandOff(createCaller, SAMPLE_COUNT);
      return [
        { name: `Hand-off, ${label}, p50`, value: p50, unit: 'ms', atMost: 4 },
        { name: `Hand-off, ${label}, p99`, value: p99, unit: 'ms' },
        { name: `Hand-offs, ${label}, ${CALLER_COUNT} callers`, value: rate, unit: '/s', atLeast: 700 },
      ];
    }
    const emptyMeasurements = await measureHandOff('new database');
    await fillDatabase(database);
    const fullMeasurements = await measureHandOff(`${STORED_RUN_COUNT.toLocaleString('en')} runs`);
    for (let count = 0; count < WATCHER_COUNT; count++)
      await (await openSocket()).rpc.sendRequest('session/watch', {});
    return [
      ...emptyMeasurements,
      ...fullMeasurements,
      ...(await measureHandOff(`the same with ${WATCHER_COUNT} watching`)),
    ];
  } finally {
    postgres.close();
  }
};
