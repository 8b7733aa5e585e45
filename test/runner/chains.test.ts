import assert from 'node:assert/strict';
import {
  TWO_STEP_CHAIN,
  buildStepFile,
  buildSuccessorFile,
  createProject,
  expectCliError,
  getAutomationPath,
  startAndSubmitRun,
  summarizeRuns,
  withTestEnvironment,
} from '../support/scenario.ts';

describe('chains', () => {
  it(
    'passes the response, its author and its time to the next step',
    withTestEnvironment(async (testEnv) => {
      const publish = buildSuccessorFile(
        'prepare',
        'Publish {{ previous.summary }} for {{ chain.input.context }}.',
      );
      const repo = createProject(
        testEnv,
        'app',
        { ...TWO_STEP_CHAIN, publish },
        { origin: 'git@example.com:acme/app.git' },
      );
      const firstRun = await testEnv.runCliJson(repo, 'run', 'prepare', '--context', 'spring');
      assert.deepEqual([firstRun.state, firstRun.input.context], ['waiting', 'spring']);
      assert.deepEqual(
        (await testEnv.runCliJson(repo, 'inbox')).map(({ id }) => id),
        [firstRun.id],
      );

      const { run, started } = await testEnv.runCliJson(repo, 'submit', firstRun.id, '-m', 'v2');
      assert.deepEqual(run.answeredBy, { kind: 'person', name: 'developer@example.com', via: 'cli' });
      assert.deepEqual(summarizeRuns(started), ['publish waiting']);
      const [{ previous, chain, instructions }] = started;
      assert.deepEqual(
        [previous.summary, previous.repository, previous.answeredBy, previous.endedAt, chain],
        ['v2', 'acme/app', run.answeredBy, run.endedAt, firstRun.chain],
      );
      assert.match(instructions, /^Publish v2 for spring\./);
      assert.match(
        (await testEnv.runCli(repo, 'show', started[0].id)).stdout,
        /Previous: .*developer@example\.com.*\n {2}v2/,
      );
    }),
  );

  it(
    'starts no successor after a stop, and rejects a later submit',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      assert.equal((await testEnv.runCliJson(repo, 'stop', id, '-m', 'Postponed')).reason, 'Postponed');
      assert.match((await expectCliError(testEnv, repo, 3, 'submit', id)).message, /stopped/);
      assert.deepEqual(await testEnv.runCliJson(repo, 'inbox'), []);
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'runs')), ['prepare stopped']);
    }),
  );

  it(
    'stops every open run and pauses with --all --pause',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      await testEnv.runCliJson(repo, 'run', 'prepare');
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      await testEnv.runCliJson(repo, 'stop', id, '--all', '--pause');
      assert.deepEqual(await testEnv.runCliJson(repo, 'inbox'), []);
      assert.equal(
        (await testEnv.runCliJson(repo, 'list')).find(({ name }) => name === 'prepare').state,
        'paused',
      );
    }),
  );

  it(
    'reruns with the current definition and an empty response, and keeps the superseded run',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const firstRun = await testEnv.runCliJson(repo, 'run', 'prepare', '--context', 'spring');
      await expectCliError(testEnv, repo, 3, 'rerun', firstRun.id);
      await testEnv.runCliJson(repo, 'submit', firstRun.id, '-m', 'Old answer');
      repo.write(getAutomationPath('prepare'), 'New words.\n');

      const rerun = await testEnv.runCliJson(repo, 'rerun', firstRun.id);
      assert.deepEqual(
        [rerun.state, rerun.summary, rerun.instructions.trim(), rerun.input, rerun.chain],
        ['waiting', '', 'New words.', firstRun.input, firstRun.chain],
      );
      const supersededRun = await testEnv.runCliJson(repo, 'show', firstRun.id);
      assert.deepEqual(
        [supersededRun.summary, supersededRun.instructions, supersededRun.superseded],
        ['Old answer', firstRun.instructions, true],
      );
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'runs')), [
        'prepare waiting',
        'publish stopped',
        'prepare done',
      ]);
      await expectCliError(testEnv, repo, 3, 'rerun', firstRun.id);
    }),
  );

  it(
    'can submit a waiting run after its automation is edited, renamed and deleted',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const firstRun = await testEnv.runCliJson(repo, 'run', 'prepare');
      repo.write(getAutomationPath('prepare'), buildStepFile('fields:\n  added: {}', 'New words.'));
      await testEnv.runCliJson(repo, 'rename', 'prepare', 'ready');
      assert.match(repo.read(getAutomationPath('publish')), /finished: ready/);
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'runs', 'ready')), ['ready waiting']);
      await testEnv.runCliJson(repo, 'delete', 'ready');

      assert.equal((await testEnv.runCliJson(repo, 'show', firstRun.id)).instructions, firstRun.instructions);
      assert.equal((await testEnv.runCliJson(repo, 'submit', firstRun.id)).run.state, 'done');
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'runs', 'ready')), ['ready done']);
    }),
  );

  it(
    'records a stopped run for a paused step, and does not restart it on resume',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      await testEnv.runCliJson(repo, 'pause', 'publish');
      await startAndSubmitRun(testEnv, repo, 'prepare');
      const [stoppedRun] = await testEnv.runCliJson(repo, 'runs', 'publish');
      assert.equal(stoppedRun.state, 'stopped');
      assert.match(stoppedRun.reason, /paused/);
      assert.equal((await testEnv.runCliJson(repo, 'run', 'publish')).state, 'waiting');

      await testEnv.runCliJson(repo, 'resume', 'publish');
      assert.equal((await testEnv.runCliJson(repo, 'inbox')).length, 1);
      assert.deepEqual(summarizeRuns((await startAndSubmitRun(testEnv, repo, 'prepare')).started), [
        'publish waiting',
      ]);
    }),
  );

  it(
    'uses a successor file saved immediately before the submit',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', { prepare: TWO_STEP_CHAIN.prepare });
      const connection = testEnv.connect(repo);
      for (const body of ['One.', 'Two.', 'Six.']) {
        const { id } = await connection.call('runs/start', { automation: 'prepare', cwd: repo.path });
        repo.write(getAutomationPath('publish'), buildSuccessorFile('prepare', body));
        const { started } = await connection.call('runs/submit', { id });
        assert.deepEqual(
          started.map(({ instructions }) => instructions.trim()),
          [body],
        );
      }
    }),
  );
});

describe('successor that cannot start', () => {
  for (const [description, breakFile, expectedReason] of [
    [
      'has an invalid value',
      (repo) =>
        repo.write(
          getAutomationPath('publish'),
          buildStepFile('by: nobody\ntriggers:\n  - finished: prepare'),
        ),
      /publish\.md/,
    ],
    [
      'has invalid YAML',
      (repo) =>
        repo.write(getAutomationPath('publish'), buildStepFile('title: [\ntriggers:\n  - finished: prepare')),
      /publish\.md/,
    ],
    ['is missing', (repo) => repo.remove(getAutomationPath('publish')), /missing|no longer|gone/],
  ]) {
    it(
      `records a failed run that can be rerun when the file ${String(description)}`,
      withTestEnvironment(async (testEnv) => {
        const repo = createProject(testEnv, 'app', {
          ...TWO_STEP_CHAIN,
          tell: buildSuccessorFile('prepare'),
        });
        const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
        breakFile(repo);
        await testEnv.runCliJson(repo, 'submit', id, '-m', 'Carried over');
        const inbox = await testEnv.runCliJson(repo, 'inbox');
        assert.deepEqual(summarizeRuns(inbox).toSorted(), ['publish failed', 'tell waiting']);
        const failedRun = inbox.find(({ state }) => state === 'failed');
        assert.match(failedRun.reason, expectedReason);

        repo.write(getAutomationPath('publish'), TWO_STEP_CHAIN.publish);
        const rerun = await testEnv.runCliJson(repo, 'rerun', failedRun.id);
        assert.deepEqual([rerun.state, rerun.previous.summary], ['waiting', 'Carried over']);
        assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'inbox')), [
          'tell waiting',
          'publish waiting',
        ]);
      }),
    );
  }

  for (const [description, bytes, expectedReason] of [
    ['saved as Windows-1252', Buffer.from(buildSuccessorFile('prepare', 'Café'), 'latin1'), /UTF-8/],
    ['saved as UTF-16', Buffer.from(`\uFEFF${buildSuccessorFile('prepare')}`, 'utf16le'), /UTF-8/],
    ['too large', Buffer.from(buildSuccessorFile('prepare', 'x'.repeat(1 << 20))), /1 MiB/],
  ]) {
    it(
      `records a failed run when the file was ${String(description)} before the chain started`,
      withTestEnvironment(async (testEnv) => {
        const repo = createProject(testEnv);
        repo.write(getAutomationPath('publish'), bytes);
        const { started } = await startAndSubmitRun(testEnv, repo, 'prepare');
        assert.deepEqual(summarizeRuns(started), ['publish failed']);
        assert.match(started[0].reason, expectedReason);
      }),
    );
  }

  it(
    'can be dismissed from the inbox',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      repo.remove(getAutomationPath('publish'));
      await testEnv.runCliJson(repo, 'submit', id);
      await testEnv.runCliJson(repo, 'dismiss', (await testEnv.runCliJson(repo, 'inbox'))[0].id);
      assert.deepEqual(await testEnv.runCliJson(repo, 'inbox'), []);
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'runs', '--state', 'failed')), [
        'publish failed',
      ]);
    }),
  );

  it(
    'records no run when it was deleted with `yourturn delete`',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      await testEnv.runCliJson(repo, 'delete', 'publish');
      await testEnv.runCliJson(repo, 'submit', id);
      assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'runs')), ['prepare done']);
    }),
  );
});
