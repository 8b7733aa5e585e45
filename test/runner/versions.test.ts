import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { installBuild } from '../support/builds.ts';
import {
  buildStepFile,
  buildSuccessorFile,
  createProject,
  startForegroundRunner,
  summarizeRuns,
  withTestEnvironment,
} from '../support/scenario.ts';
import { waitUntil } from '../support/test-environment.ts';

describe('runner upgrades', () => {
  it(
    'replaces an older runner and never downgrades',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const [older, newer] = ['1.9.0', '1.10.0'].map((version) => installBuild(testEnv, repo, version));
      const { id } = await older.runCliJson('run', 'prepare');
      const pendingWait = older.runCliJson('wait', id);
      assert.equal((await older.runCliJson('status')).version, '1.9.0');

      const newStatus = await newer.runCliJson('status');
      assert.equal(newStatus.version, '1.10.0');
      assert.equal((await older.runCliJson('status')).pid, newStatus.pid);
      await newer.runCliJson('submit', id, '-m', 'Across versions');
      assert.equal((await pendingWait).summary, 'Across versions');

      await testEnv.killRunner();
      assert.equal((await older.runCliJson('status')).version, '1.10.0');
      await waitUntil(() => assert.equal(readdirSync(path.join(testEnv.home, 'runtime')).length, 1));
    }),
  );

  it(
    'waits for a running command, then reconnects an open window',
    withTestEnvironment(async (testEnv) => {
      const slow = buildStepFile('by: command\nrun: until [ -d go ]; do sleep 0.05; done; echo finished');
      const repo = createProject(testEnv, 'app', { slow, next: buildSuccessorFile('slow') });
      const window = testEnv.connect(repo, { via: 'editor', watch: { window: true } });
      const changedIds = [];
      window.on('runs/changed', ({ runs }) => changedIds.push(...runs));
      await window.call('automations/allow', { automation: 'slow', cwd: repo.path });
      const { id } = await window.call('runs/start', { automation: 'slow', cwd: repo.path });
      await waitUntil(async () => (await window.call('runs/get', { id })).state === 'running');

      const newer = installBuild(testEnv, repo, '99.0.0');
      assert.notEqual((await newer.runCliJson('status')).version, '99.0.0');
      repo.write('go/on', '');
      await waitUntil(async () => (await window.call('runner/status', {})).version === '99.0.0');
      const [waitingRun] = await newer.runCliJson('inbox');
      assert.equal((await window.call('runs/get', { id: waitingRun.id })).previous.summary, 'finished');
      changedIds.length = 0;
      await newer.runCliJson('submit', waitingRun.id);
      await waitUntil(() => changedIds.includes(waitingRun.id));
    }),
  );

  it(
    'does not replace a runner started by `serve`',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { pid } = await startForegroundRunner(testEnv, repo);
      assert.equal((await installBuild(testEnv, repo, '99.0.0').runCliJson('status')).pid, pid);
    }),
  );

  it(
    'keeps running when an update deletes its install directory',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const build = installBuild(testEnv, repo, '99.0.0');
      const { pid } = await build.runCliJson('status');
      rmSync(path.dirname(build.dist), { recursive: true });
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      assert.deepEqual(summarizeRuns((await testEnv.runCliJson(repo, 'submit', id)).started), [
        'publish waiting',
      ]);
      assert.equal((await testEnv.runCliJson(repo, 'export', 'backup.json')).runs, 2);
      assert.equal(await testEnv.getRunnerPid(), pid);
    }),
  );
});
