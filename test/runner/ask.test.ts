import assert from 'node:assert/strict';
import { createProject } from '../support/scenario.ts';
import {
  DIST_DIRECTORY,
  collectOutput,
  createTestEnvironment,
  waitUntil,
} from '../support/test-environment.ts';

const CLI_COMMAND = `"${process.execPath}" "${DIST_DIRECTORY}/cli.js"`;
const buildCommandStep = (script) => `---\nby: command\nrun: ${JSON.stringify(script)}\n---\n`;

describe('yourturn ask', () => {
  let testEnv;
  beforeEach(() => (testEnv = createTestEnvironment()));
  afterEach(() => testEnv.close());

  const waitForInboxRun = () =>
    waitUntil(async () => (await testEnv.connect().call('runs/inbox', {}))[0] ?? false);

  for (const [
    options,
    [subcommand, ...answerArgs],
    expectedCode,
    expectedStdout,
    expectedStderr = /^Waiting.*\n$/,
  ] of [
    [[], ['submit', '-m', 'Two\nlines'], 0, 'Two\nlines\n'],
    [['--field', 'version'], ['submit', '--field', 'version=1.10', '-m', 'As agreed.'], 0, '1.10\n'],
    [['--field', 'a', '--field', 'b'], ['submit', '--field', 'b=2', '--field', 'a=1'], 0, 'a=1\nb=2\n'],
    [['--button', 'Yes, now', '--button', 'No'], ['submit', '--field', 'answer=Yes, now'], 0, 'Yes, now\n'],
    [['--approval'], ['approve', '-m', 'Go.'], 0, 'Go.\n'],
    [['--approval'], ['reject', '-m', 'No backup.'], 1, '', /Refused: No backup\./],
    [[], ['stop'], 1, '', /Stopped/],
  ]) {
    it(`exits with ${expectedCode} for options [${options.join(' ')}] after ${subcommand}`, async () => {
      const repo = createProject(testEnv);
      const pendingAsk = testEnv.runCli(repo, 'ask', 'Well?', ...options);
      await testEnv.runCliJson(repo, subcommand, (await waitForInboxRun()).id, ...answerArgs);
      const result = await pendingAsk;
      assert.deepEqual([result.code, result.stdout], [expectedCode, expectedStdout]);
      assert.match(result.stderr, expectedStderr);
    });
  }

  it('prints the run with --json, survives a runner crash and requires its field', async () => {
    const repo = createProject(testEnv);
    const pendingAsk = testEnv.runCliJson(repo, 'ask', 'Which?', '--field', 'version');
    const { id } = await waitForInboxRun();
    assert.equal((await testEnv.runCli(repo, 'submit', id, '-m', 'The next one.')).code, 2);
    await testEnv.killRunner();
    await testEnv.runCliJson(repo, 'submit', id, '--field', 'version=2');
    const run = await pendingAsk;
    assert.deepEqual([run.id, run.state, run.fields], [id, 'done', { version: '2' }]);
  });

  it('prints only the id with --no-wait, and rejects invalid arguments', async () => {
    const repo = createProject(testEnv);
    const { stdout } = await testEnv.runCli(repo, 'ask', 'Later?', '--no-wait');
    assert.equal(stdout, `${(await waitForInboxRun()).id}\n`);
    assert.equal((await testEnv.runCli(repo, 'ask', ' ')).code, 2);
    assert.equal((await testEnv.runCli(repo, 'ask', 'Go?', '--approval', '--field', 'a')).code, 2);
  });

  it('works inside a command run, where submit, approve and allow are forbidden', async () => {
    const repo = createProject(testEnv);
    repo.write(
      '.automations/tag.md',
      buildCommandStep(`echo "v$(${CLI_COMMAND} ask 'Which version?' --field version)"`),
    );
    await testEnv.runCliJson(repo, 'allow');
    const run = await testEnv.runCliJson(repo, 'run', 'tag');
    const { id } = await waitForInboxRun();
    const { ask } = await testEnv.runCliJson(repo, 'show', id);
    assert.deepEqual([ask.asker, ask.run], ['tag', run.id]);

    const approval = await testEnv.runCliJson(repo, 'ask', 'Ship', '--approval', '--no-wait');
    repo.write('.automations/other.md', buildCommandStep('true'));
    for (const args of [
      ['submit', id, '--field', 'version=9'],
      ['approve', approval.id],
      ['allow', 'other'],
    ]) {
      const { code } = await collectOutput(testEnv.spawnCli(repo, args, { env: { YOURTURN_RUN: run.id } }));
      assert.equal(code, 4, args[0]);
    }
    await testEnv.runCliJson(repo, 'submit', id, '--field', 'version=1.4');
    assert.equal((await testEnv.runCliJson(repo, 'wait', run.id)).summary.trim(), 'v1.4');
  });

  it('rejects `skip` on an approval request', async () => {
    const repo = createProject(testEnv);
    const { id } = await testEnv.runCliJson(repo, 'ask', 'Drop the tables', '--approval', '--no-wait');
    assert.notEqual((await testEnv.runCli(repo, 'skip', id)).code, 0);
  });
});

describe('yourturn new --by agent', () => {
  it('writes a valid automation file for the selected agent', async () => {
    const testEnv = createTestEnvironment();
    try {
      const repo = testEnv.createRepository('app');
      const created = await testEnv.runCliJson(repo, 'new', 'triage', '--by', 'agent', '--agent', 'codex');
      assert.deepEqual([created.by, created.problems], ['agent', []]);
      assert.match(repo.read('.automations/triage.md'), /^agent: codex$/m);
      assert.equal((await testEnv.runCli(repo, 'new', 'other', '--agent', 'codex')).code, 2);
    } finally {
      await testEnv.close();
    }
  });
});
