import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import {
  TWO_STEP_CHAIN,
  buildStepFile,
  createProject,
  expectCliError,
  startAndSubmitRun,
  summarizeRuns,
  withTestEnvironment,
} from '../support/scenario.ts';
import { collectOutput } from '../support/test-environment.ts';

const SPECIAL_CHARACTERS = '\uFEFF# Größe 👩‍💻\r\n\r\n\t- `$(date)` {{ input.context }} \0 \u009b  \n\n';

const FORM_STEP = buildStepFile(`inputs:
  version: { pattern: "^v" }
fields:
  count: { type: number, min: 1 }
  checked: { type: boolean }
  regions: { type: choice, options: [eu, us, asia], multiple: true }
  query: { required: false }`);

describe('answering runs from the CLI', () => {
  it(
    'stores a file and stdin byte for byte',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const run = await testEnv.runCliJson(repo, 'run', 'prepare');
      const { started } = await testEnv.runCliJson(
        repo,
        'submit',
        run.id,
        '-F',
        repo.write('answer.md', SPECIAL_CHARACTERS),
      );
      assert.equal(started[0].previous.summary, SPECIAL_CHARACTERS);
      await collectOutput(
        testEnv.spawnCli(repo, ['submit', started[0].id, '-F', '-'], { stdin: SPECIAL_CHARACTERS }),
      );
      assert.equal((await testEnv.runCliJson(repo, 'show', started[0].id)).summary, SPECIAL_CHARACTERS);
    }),
  );

  it(
    'accepts -m values that look like options, and joins repeated -m values',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      const { stdout } = await testEnv.runCli(repo, 'submit', id, '-m', '--json', '-m', '-V');
      assert.match(stdout, /done[^]*Next:[^]*waiting/);
      assert.equal((await testEnv.runCliJson(repo, 'show', id)).summary, '--json\n\n-V');
    }),
  );

  it(
    'rejects a non-UTF-8 or oversized response and leaves the run waiting',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      const expectSubmitError = (content) =>
        expectCliError(testEnv, repo, 2, 'submit', id, '-F', repo.write('answer', content));
      assert.match((await expectSubmitError(Uint8Array.of(0x61, 0xff))).message, /not UTF-8/);
      assert.match((await expectSubmitError('é'.repeat(2 ** 19 + 1))).message, /1 MiB/);
      assert.match((await expectSubmitError('x'.repeat(2 ** 25))).message, /1 MiB/);
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'inbox')), ['prepare waiting']);
    }),
  );

  it(
    'converts inputs and fields to their types, and names the invalid ones',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', { form: FORM_STEP });
      assert.ok(
        (await expectCliError(testEnv, repo, 2, 'run', 'form', '--input', 'version=1')).fields.version,
      );
      const { id, input } = await testEnv.runCliJson(repo, 'run', 'form', '--input', 'version=v1');
      assert.equal(input.version, 'v1');
      assert.match(
        (await testEnv.runCli(repo, 'show', id)).stdout,
        /any of eu \| us \| asia[^]*--field count=…/,
      );

      const toFieldFlags = (...pairs) => pairs.flatMap((pair) => ['--field', pair]);
      const error = await expectCliError(
        testEnv,
        repo,
        2,
        'submit',
        id,
        ...toFieldFlags('count=0', 'checked=true', 'regions=mars'),
      );
      assert.deepEqual(Object.keys(error.fields), ['count', 'regions']);
      const validFlags = toFieldFlags('count=3', 'checked=true', 'regions=eu', 'regions=us', 'query=a=b');
      const { run } = await testEnv.runCliJson(repo, 'submit', id, ...validFlags);
      assert.deepEqual(run.fields, { count: 3, checked: true, regions: ['eu', 'us'], query: 'a=b' });
    }),
  );

  it(
    'treats a repeated answer as idempotent, and saves a conflicting answer to a file',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', TWO_STEP_CHAIN, { email: 'first@example.com' });
      const { run, started } = await startAndSubmitRun(testEnv, repo, 'prepare', 'Mine');
      assert.deepEqual((await testEnv.runCliJson(repo, 'submit', run.id, '-m', 'Mine')).started, started);

      const conflict = await collectOutput(
        testEnv.spawnCli(repo, ['submit', run.id, '-F', '-'], { stdin: SPECIAL_CHARACTERS }),
      );
      assert.equal(conflict.code, 3);
      assert.match(conflict.stderr, /first@example\.com/);
      assert.equal(readFileSync(/saved in (.+)/.exec(conflict.stderr)[1], 'utf8'), SPECIAL_CHARACTERS);
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'runs')), [
        'publish waiting',
        'prepare done',
      ]);
    }),
  );

  it(
    'waits for an answer across a runner crash',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      const pendingWait = testEnv.runCli(repo, 'wait', id, '--json', '--timeout', '60d');
      assert.match(
        (await expectCliError(testEnv, repo, 1, 'wait', id, '--timeout', '1s')).message,
        /still open after 1s/,
      );
      await testEnv.killRunner();
      const { started } = await testEnv.runCliJson(repo, 'submit', id, '-m', 'At last');
      const { code, stdout } = await pendingWait;
      assert.deepEqual([code, JSON.parse(stdout).summary], [0, 'At last']);

      await testEnv.runCliJson(repo, 'stop', started[0].id);
      assert.equal((await testEnv.runCli(repo, 'wait', started[0].id)).code, 1);
    }),
  );

  it(
    'snoozes and wakes a run',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      assert.match((await testEnv.runCli(repo, 'snooze', id, '2 hours')).stdout, /Snooze ends in 2h/);
      assert.equal((await testEnv.runCliJson(repo, 'snooze', id, '--wake')).snoozedUntil, null);
    }),
  );

  it(
    'filters and paginates the run history',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const first = await startAndSubmitRun(testEnv, repo, 'prepare', 'Rolled back 100%');
      const second = await startAndSubmitRun(testEnv, repo, 'prepare', 'Fine');
      const listRunIds = async (...args) =>
        (await testEnv.runCliJson(repo, 'runs', ...args)).map(({ id }) => id);
      assert.deepEqual(await listRunIds('prepare', '--limit', '1'), [second.run.id]);
      assert.deepEqual(await listRunIds('prepare', '--before', second.run.id), [first.run.id]);
      assert.deepEqual(await listRunIds('--state', 'waiting'), [second.started[0].id, first.started[0].id]);
      assert.deepEqual(await listRunIds('--chain', first.run.chain), [first.started[0].id, first.run.id]);
      assert.deepEqual(await listRunIds('prepare', '--search', 'rolled'), [first.run.id]);
      assert.deepEqual(await listRunIds('--search', `"'; drop table runs; --`), []);
    }),
  );
});
