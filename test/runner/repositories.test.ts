import assert from 'node:assert/strict';
import { renameSync, rmSync } from 'node:fs';
import {
  TWO_STEP_CHAIN,
  buildStepFile,
  buildSuccessorFile,
  createProject,
  getAutomationPath,
  startAndSubmitRun,
  summarizeRuns,
  withTestEnvironment,
} from '../support/scenario.ts';

const ORIGIN = 'git@example.com:acme/api.git';
const buildCrossRepositoryStep = (repository) =>
  buildStepFile(`triggers:\n  - finished: prepare\n    repository: "${repository}"`);
const summarizeStartedRuns = ({ started }) =>
  started.map((run) => `${run.repository} ${run.automation}`).toSorted();

describe('repositories', () => {
  it(
    'triggers another repository only through `repository:`',
    withTestEnvironment(async (testEnv) => {
      const api = createProject(testEnv, 'api', TWO_STEP_CHAIN, { origin: ORIGIN });
      const web = createProject(testEnv, 'web', TWO_STEP_CHAIN, { origin: 'https://example.com/acme/web' });
      await testEnv.runCliJson(web, 'list');
      assert.deepEqual(summarizeStartedRuns(await startAndSubmitRun(testEnv, api, 'prepare')), [
        'acme/api publish',
      ]);

      web.write(getAutomationPath('by-name'), buildCrossRepositoryStep('acme/api'));
      web.write(getAutomationPath('by-glob'), buildCrossRepositoryStep('acme/a*'));
      const expected = ['acme/api publish', 'acme/web by-glob', 'acme/web by-name'];
      assert.deepEqual(summarizeStartedRuns(await startAndSubmitRun(testEnv, api, 'prepare')), expected);
      assert.equal((await testEnv.runCliJson(web, 'inbox')).length, 4);
      assert.equal((await testEnv.runCliJson(web, 'runs')).length, 2);
      assert.equal((await testEnv.runCliJson(web, 'runs', '--all')).length, 6);
    }),
  );

  it(
    'treats SSH and HTTPS clones as one repository, and keeps a chain in its checkout',
    withTestEnvironment(async (testEnv) => {
      const ssh = createProject(testEnv, 'ssh', TWO_STEP_CHAIN, { origin: ORIGIN });
      const httpsAutomations = {
        ...TWO_STEP_CHAIN,
        publish: buildSuccessorFile('prepare', 'From the second clone.'),
      };
      const https = createProject(testEnv, 'https', httpsAutomations, {
        origin: 'https://user@example.com/acme/api/',
      });
      await testEnv.runCliJson(ssh, 'list');
      const { id } = await testEnv.runCliJson(https, 'run', 'prepare');
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(ssh, 'runs')), ['prepare waiting']);
      const { started } = await testEnv.runCliJson(ssh, 'submit', id);
      assert.deepEqual(
        started.map(({ instructions }) => instructions.trim()),
        ['From the second clone.'],
      );
    }),
  );

  it(
    'resolves a worktree to its repository, even without an origin',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const worktree = testEnv.getDirectory('feature');
      repo.runGit('worktree', 'add', worktree.path);
      worktree.write(getAutomationPath('publish'), buildSuccessorFile('prepare', 'From the worktree.'));
      await testEnv.runCliJson(repo, 'list');
      const { started } = await startAndSubmitRun(testEnv, worktree, 'prepare');
      assert.deepEqual(
        started.map(({ instructions }) => instructions.trim()),
        ['From the worktree.'],
      );
      assert.equal((await testEnv.runCliJson(repo, 'runs')).length, 2);
    }),
  );

  it(
    'matches a fork by any of its remotes',
    withTestEnvironment(async (testEnv) => {
      const fork = createProject(
        testEnv,
        'fork',
        { prepare: TWO_STEP_CHAIN.prepare },
        { origin: 'git@example.com:contributor/api.git' },
      );
      fork.runGit('remote', 'add', 'upstream', ORIGIN);
      testEnv.personal.write('tell.md', buildCrossRepositoryStep('acme/api'));
      assert.deepEqual(summarizeRuns((await startAndSubmitRun(testEnv, fork, 'prepare')).started), [
        'tell waiting',
      ]);
    }),
  );

  it(
    'keeps the history when the directory moves or an origin is added',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      const moved = testEnv.getDirectory('moved');
      renameSync(repo.path, moved.path);
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(moved, 'runs')), ['prepare waiting']);
      moved.runGit('remote', 'add', 'origin', ORIGIN);
      assert.deepEqual(summarizeStartedRuns(await testEnv.runCliJson(moved, 'submit', id)), [
        'acme/api publish',
      ]);
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(moved, 'runs')), [
        'publish waiting',
        'prepare done',
      ]);
    }),
  );

  for (const git of [true, false]) {
    it(
      `distinguishes two ${git ? 'repositories' : 'plain directories'} with the same name`,
      withTestEnvironment(async (testEnv) => {
        const [firstRepo, secondRepo] = ['one/app', 'two/app'].map((name) =>
          createProject(testEnv, name, TWO_STEP_CHAIN, { git }),
        );
        await testEnv.runCliJson(secondRepo, 'list');
        assert.deepEqual(summarizeStartedRuns(await startAndSubmitRun(testEnv, firstRepo, 'prepare')), [
          'app publish',
        ]);
        assert.deepEqual(await testEnv.runCliJson(secondRepo, 'runs'), []);
      }),
    );
  }

  it(
    'disables a forgotten checkout until it is used again, and keeps its history',
    withTestEnvironment(async (testEnv) => {
      const api = createProject(testEnv, 'api', { prepare: TWO_STEP_CHAIN.prepare }, { origin: ORIGIN });
      const web = createProject(testEnv, 'web', { tell: buildCrossRepositoryStep('acme/api') });
      await testEnv.runCliJson(web, 'run', 'tell');
      assert.deepEqual(await testEnv.runCliJson(web, 'forget'), { forgotten: [web.path] });
      assert.deepEqual(summarizeStartedRuns(await startAndSubmitRun(testEnv, api, 'prepare')), []);
      assert.equal((await testEnv.runCliJson(web, 'runs')).length, 1);
      assert.deepEqual(summarizeStartedRuns(await startAndSubmitRun(testEnv, api, 'prepare')), ['web tell']);
    }),
  );

  it(
    "records a failed run when a successor's checkout was deleted",
    withTestEnvironment(async (testEnv) => {
      const api = createProject(testEnv, 'api', { prepare: TWO_STEP_CHAIN.prepare }, { origin: ORIGIN });
      const web = createProject(testEnv, 'web', { tell: buildCrossRepositoryStep('acme/api') });
      await testEnv.runCliJson(web, 'list');
      const { id } = await testEnv.runCliJson(api, 'run', 'prepare');
      rmSync(web.path, { recursive: true });
      await testEnv.runCliJson(api, 'submit', id);
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(api, 'inbox')), ['tell failed']);
    }),
  );

  it(
    'reports a trigger that references an unknown repository',
    withTestEnvironment(async (testEnv) => {
      const web = createProject(testEnv, 'web', { tell: buildCrossRepositoryStep('acme/api') });
      assert.match((await testEnv.runCli(web, 'check')).stdout, /tell\.md:\d+:\d+: .*acme\/api/);
      await testEnv.runCliJson(createProject(testEnv, 'api', TWO_STEP_CHAIN, { origin: ORIGIN }), 'list');
      assert.deepEqual(await testEnv.runCliJson(web, 'check'), []);
      web.write(getAutomationPath('tell'), buildCrossRepositoryStep('acme/api').replace('prepare', 'prepar'));
      assert.match((await testEnv.runCli(web, 'check')).stdout, /in acme\/api\. Did you mean "prepare"/);
    }),
  );
});
