import assert from 'node:assert/strict';
import { renameSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  buildTriggeredStep,
  createWatchedProject,
  waitForEvents,
  waitForHeldRun,
} from '../support/events.ts';
import { setDiskFull } from '../support/full-disk.ts';
import { createTestEnvironment, waitUntil } from '../support/test-environment.ts';

const buildCommandStep = (script, glob) =>
  `---\nby: command\nrun: ${script}\ntriggers:\n  - changed: "${glob}"\n---\n`;

describe('changed trigger', () => {
  let testEnv;
  beforeEach(() => (testEnv = createTestEnvironment()));
  afterEach(() => testEnv.close());

  it('fires once per batch of changes, in directories that are created, moved and recreated', async () => {
    const { repo } = await createWatchedProject(testEnv, {
      step: buildTriggeredStep('changed: "db/**/*.sql"'),
    });
    const waitForLastEvent = async (expectedCount) => {
      const events = await waitForEvents(testEnv, repo, 'step', expectedCount);
      assert.equal(events.length, expectedCount);
      const { files, added, deleted } = events.at(-1);
      return [files, added, deleted];
    };
    const sqlFiles = ['db/a.sql', 'db/old/b.sql'];
    for (const file of [...sqlFiles, 'db/notes.txt', 'c.sql']) repo.write(file, '');
    assert.deepEqual(await waitForLastEvent(1), [sqlFiles, sqlFiles, []]);
    renameSync(path.join(repo.path, 'db/old'), path.join(repo.path, 'db/new'));
    assert.deepEqual(await waitForLastEvent(2), [
      ['db/new/b.sql', 'db/old/b.sql'],
      ['db/new/b.sql'],
      ['db/old/b.sql'],
    ]);
    repo.remove('db');
    repo.write('db/a.sql', 'again');
    assert.deepEqual(await waitForLastEvent(3), [['db/a.sql', 'db/new/b.sql'], [], ['db/new/b.sql']]);
    repo.write('db/passing.sql', '');
    repo.remove('db/passing.sql');
    repo.write('db/a.sql', 'edited');
    assert.deepEqual(await waitForLastEvent(4), [['db/a.sql'], [], []]);
  });

  it('skips git-ignored files unless the glob names them', async () => {
    const { repo } = await createWatchedProject(testEnv, {
      any: buildTriggeredStep('changed: "**"'),
      built: buildTriggeredStep('changed: dist'),
    });
    repo.write('.gitignore', 'dist\n*.swp\n');
    repo.write('src/.gitignore', 'made/\n');
    await waitForEvents(testEnv, repo, 'any', 1);
    for (const file of ['dist/deep/a.js', 'src/a.swp', 'src/made/a.js', 'src/a.js']) repo.write(file, '');
    repo.runGit('add', '--all');
    assert.deepEqual((await waitForEvents(testEnv, repo, 'any', 2))[1].files, ['src/a.js']);
    assert.deepEqual((await waitForEvents(testEnv, repo, 'built', 1))[0].files, ['dist/deep/a.js']);
  });

  it('ignores changes made by its own run, which still trigger other automations', async () => {
    const { repo } = await createWatchedProject(testEnv, {
      format: buildCommandStep('echo x >> src/a; mkdir src/out; echo x > src/out/b; rm src/c', 'src/**'),
      witness: buildTriggeredStep('changed: "src/out/*"'),
    });
    await testEnv.runCliJson(repo, 'allow');
    for (const file of ['src/a', 'src/c']) repo.write(file, '');
    await waitForEvents(testEnv, repo, 'witness', 1);
    repo.write('src/d', '');
    const events = await waitForEvents(testEnv, repo, 'format', 2);
    assert.deepEqual(
      events.map(({ files }) => files),
      [['src/a', 'src/c'], ['src/d']],
    );
  });

  it('runs the command in the next runner when a shutdown interrupts the debounce', async () => {
    const { repo, connection } = await createWatchedProject(testEnv, {
      build: buildCommandStep('sleep 0.2; echo built', 'src'),
    });
    await testEnv.runCliJson(repo, 'allow');
    const pid = await testEnv.getRunnerPid();
    repo.write('src/a', '');
    // Long enough to detect the change, but shorter than the debounce delay.
    await sleep(350);
    await connection.call('runner/shutdown', {});
    await waitUntil(async () => (await testEnv.getRunnerPid()) !== pid);
    const [{ id }] = await testEnv.runCliJson(repo, 'runs');
    assert.equal((await testEnv.runCliJson(repo, 'wait', id)).summary, 'built');
  });

  it('retains changes after a disk-full error and fires them with later changes', async function () {
    if (process.platform !== 'linux') this.skip();
    const { repo } = await createWatchedProject(testEnv, { step: buildTriggeredStep('changed: src') });
    const pid = await testEnv.getRunnerPid();
    setDiskFull(pid, true);
    repo.write('src/a', '');
    await waitUntil(() =>
      testEnv.getDirectory('home').read('runner.log').includes('Processing file changes'),
    );
    setDiskFull(pid, false);
    repo.write('src/b', '');
    assert.deepEqual((await waitForEvents(testEnv, repo, 'step', 1))[0].added, ['src/a', 'src/b']);
  });

  it('reports when the system file watcher limit is reached', async () => {
    const repo = testEnv.createRepository('app', {
      files: { '.automations/step.md': buildTriggeredStep('changed: "**"') },
    });
    const preload = path.resolve(import.meta.dirname, '../support/no-watchers.cjs');
    testEnv.spawnCli(repo, ['serve'], { env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` } });
    await waitUntil(async () => (await testEnv.getRunnerPid()) !== undefined);
    await waitUntil(async () =>
      assert.match((await testEnv.runCli(repo, 'list')).stdout, /out of file watchers/),
    );
  });

  it('holds two commands that trigger each other in a loop', async () => {
    const { repo } = await createWatchedProject(testEnv, {
      ping: buildCommandStep('echo x >> b', 'a'),
      pong: buildCommandStep('echo x >> a', 'b'),
    });
    await testEnv.runCliJson(repo, 'allow');
    repo.write('a', '');
    await waitUntil(() => repo.read('b').length === 20, 40_000);
    await waitForHeldRun(testEnv, repo);
    assert.equal(repo.read('b').length, 20);
  }).timeout(60_000);
});
