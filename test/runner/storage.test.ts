import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import {
  createProject,
  expectCliError,
  startAndSubmitRun,
  startForegroundRunner,
  summarizeRuns,
  withTestEnvironment,
} from '../support/scenario.ts';
import { DIST_DIRECTORY, waitUntil } from '../support/test-environment.ts';

/** Creates a project with one done run and one waiting run, then shuts down the runner. */
async function createStoppedProject(testEnv) {
  const repo = createProject(testEnv);
  await startAndSubmitRun(testEnv, repo, 'prepare');
  await testEnv.runCliJson(repo, 'shutdown');
  return repo;
}

describe('storage failures', () => {
  for (const { name, damage, corruptBytes } of [
    { name: 'store.db', damage: 'truncated', corruptBytes: (bytes) => bytes.subarray(0, 5000) },
    { name: 'store.db', damage: 'emptied', corruptBytes: () => Buffer.alloc(0) },
    { name: 'store.db', damage: 'overwritten', corruptBytes: (bytes) => Buffer.alloc(bytes.length, 'x') },
    {
      name: 'store.db',
      damage: 'corrupt after a valid first page',
      corruptBytes: (bytes) => Buffer.from(bytes).fill('x', bytes.readUInt16BE(16)),
    },
    { name: 'checkouts.json', damage: 'truncated', corruptBytes: (bytes) => bytes.subarray(0, 20) },
  ]) {
    it(
      `reports a ${name} that is ${damage}, leaves it unchanged, and recovers once it is restored`,
      withTestEnvironment(async (testEnv) => {
        const repo = await createStoppedProject(testEnv);
        const file = path.join(testEnv.home, name);
        const originalBytes = readFileSync(file);
        writeFileSync(file, corruptBytes(originalBytes));
        const error = await expectCliError(testEnv, repo, 1, 'inbox');
        assert.equal(error.code, 'storage');
        assert.ok(error.message.includes(file), error.message);
        assert.deepEqual(readFileSync(file), corruptBytes(originalBytes));

        writeFileSync(file, originalBytes);
        assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'inbox')), ['publish waiting']);
      }),
    );
  }

  it(
    'does not open a store written by a newer version',
    withTestEnvironment(async (testEnv) => {
      const repo = await createStoppedProject(testEnv);
      const file = path.join(testEnv.home, 'store.db');
      const database = new DatabaseSync(file);
      await waitUntil(() => database.exec('insert into migrations values (9999)'));
      database.close();
      const originalBytes = readFileSync(file);
      assert.match((await expectCliError(testEnv, repo, 1, 'inbox')).message, /newer.*Update/);
      assert.deepEqual(readFileSync(file), originalBytes);
    }),
  );

  it(
    'rejects a submit when the disk is full, and keeps the run waiting with its draft',
    withTestEnvironment(async (testEnv) => {
      const repo = await createStoppedProject(testEnv);
      const shellArgs = [
        '-c',
        'ulimit -f 1024 && exec "$@"',
        'sh',
        process.execPath,
        path.join(DIST_DIRECTORY, 'cli.js'),
        'serve',
      ];
      const { pid } = spawn('sh', shellArgs, { env: testEnv.env, stdio: 'ignore' });
      await waitUntil(async () => (await testEnv.getRunnerPid()) === pid);
      const connection = testEnv.connect(repo);
      const [{ id }] = await connection.call('runs/inbox', {});
      const draft = { response: 'Half a thought', fields: {}, ticks: [] };
      await connection.call('drafts/save', { id, draft });

      const response = 'x'.repeat(2 ** 20);
      await assert.rejects(connection.call('runs/submit', { id, response }), {
        code: 'storage',
        message: /disk/,
      });
      const page = await connection.call('runs/page', { id });
      assert.deepEqual([page.run.state, page.draft], ['waiting', draft]);

      await testEnv.killRunner();
      assert.equal((await connection.call('runs/submit', { id, response })).run.state, 'done');
    }),
  );

  it(
    'retries a rename of a locked file, as caused by antivirus software',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const preload = JSON.stringify(path.resolve('test/support/busy-rename.cjs'));
      const { ended } = await startForegroundRunner(testEnv, repo, {
        env: { NODE_OPTIONS: `--require ${preload}` },
      });
      await testEnv.runCliJson(repo, 'run', 'prepare');
      await testEnv.runCliJson(repo, 'shutdown');
      assert.match((await ended).stderr, /refused a rename/);
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'runs')), ['prepare waiting']);
    }),
  );
});
