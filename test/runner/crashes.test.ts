import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createProject, expectCliError, summarizeRuns, withTestEnvironment } from '../support/scenario.ts';

describe('concurrency and crash recovery', () => {
  it(
    'accepts one of several concurrent answers; the others report its author and save their text',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      const responses = ['One', 'Two', 'Three', 'Four'];
      const results = await Promise.all(
        responses.map((response) => testEnv.runCli(repo, 'submit', id, '-m', response)),
      );
      assert.deepEqual(
        results.map(({ code }) => code).toSorted((a, b) => a - b),
        [0, 3, 3, 3],
      );
      const { summary } = await testEnv.runCliJson(repo, 'show', id);
      for (const [index, { code, stderr }] of results.entries()) {
        if (code !== 0) assert.match(stderr, /developer@example\.com/);
        assert.equal(
          code === 0 ? summary : readFileSync(/saved in (.+)/.exec(stderr)[1], 'utf8'),
          responses[index],
        );
      }
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'inbox')), ['publish waiting']);
    }),
  );

  it(
    'keeps a waiting run and its draft across SIGKILL',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const run = await testEnv.runCliJson(repo, 'run', 'prepare', '--context', 'spring');
      const draft = { response: 'Half a thought', fields: {}, ticks: [] };
      await testEnv.connect(repo).call('drafts/save', { id: run.id, draft });
      await testEnv.killRunner();
      assert.deepEqual(await testEnv.runCliJson(repo, 'show', run.id), run);
      assert.deepEqual((await testEnv.connect(repo).call('runs/page', { id: run.id })).draft, draft);
    }),
  );

  it(
    'keeps every acknowledged answer with exactly one successor, whenever SIGKILL arrives',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const cwd = repo.path;
      const acknowledgedIds = [];
      for (let round = 0; round < 8; round++) {
        const connection = testEnv.connect(repo);
        const pendingStarts = Array.from({ length: 30 }, () =>
          connection.call('runs/start', { cwd, automation: 'prepare' }),
        );
        const runs = await Promise.all(pendingStarts);
        const { pid } = await connection.call('runner/status', {});
        await connection.call('runs/submit', { id: runs[0].id, response: runs[0].id });
        const pendingSubmits = runs.map(({ id }) =>
          connection.call('runs/submit', { id, response: id }).then(
            () => acknowledgedIds.push(id),
            (error) => assert.equal(error.code, 'unavailable'),
          ),
        );
        await Promise.race(pendingSubmits);
        await sleep(round * 2);
        process.kill(pid, 'SIGKILL');
        await Promise.all(pendingSubmits);
        connection.close();
      }

      const connection = testEnv.connect(repo);
      const listFullRuns = async (params) => {
        const rows = await connection.call('runs/list', { cwd, limit: 500, ...params });
        return Promise.all(rows.map(({ id }) => connection.call('runs/get', { id })));
      };
      const doneSummaries = (await listFullRuns({ automation: 'prepare', state: 'done' })).map(
        ({ summary }) => summary,
      );
      const successorInputs = (await listFullRuns({ automation: 'publish' })).map(
        ({ previous }) => previous.summary,
      );
      assert.deepEqual(
        acknowledgedIds.filter((id) => !doneSummaries.includes(id)),
        [],
      );
      assert.deepEqual(successorInputs.toSorted(), doneSummaries.toSorted());
    }),
  ).timeout(90_000);

  it(
    'reports a suspended runner without starting a second one, and recovers',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      const pid = await testEnv.getRunnerPid();
      await testEnv.killRunner('SIGSTOP');
      const error = await expectCliError(testEnv, repo, 1, 'submit', id, '-m', 'Given up on');
      assert.match(error.message, /not responding/);
      await testEnv.killRunner('SIGCONT');

      assert.equal((await testEnv.runCliJson(repo, 'status')).pid, pid);
      assert.equal(
        (await testEnv.runCliJson(repo, 'submit', id, '-m', 'Second try')).run.summary,
        'Second try',
      );
    }),
  ).timeout(60_000);
});
