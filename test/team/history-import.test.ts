import assert from 'node:assert/strict';
import { ORIGIN, scope, useTeams } from '../support/replicas.ts';
import {
  TWO_STEP_CHAIN,
  buildSuccessorFile,
  createProject,
  expectCliError,
  startAndSubmitRun,
  summarizeRuns,
} from '../support/scenario.ts';
import { connectToTeam } from '../support/team.ts';
import { createTestEnvironment, waitUntil } from '../support/test-environment.ts';

describe('history import into a team server', function () {
  this.timeout(120_000);
  const { setUpTeam, registerCleanup } = useTeams();

  it('moves runs from the local store, and rejects an export that is out of date', async () => {
    const { testEnv, repo, startReplica, tokens } = await setUpTeam({
      ...TWO_STEP_CHAIN,
      announce: buildSuccessorFile('publish'),
    });
    const { started } = await startAndSubmitRun(testEnv, repo, 'prepare');
    const staleExport = await testEnv.runCliJson(repo, 'export', '../old.json');
    const [{ id }] = (await testEnv.runCliJson(repo, 'submit', started[0].id)).started;
    const { file } = await testEnv.runCliJson(repo, 'export', '../new.json');
    const server = await startReplica();
    await connectToTeam(testEnv, repo, server.url, tokens.admin);

    assert.match(
      (await expectCliError(testEnv, repo, 3, 'import', '--team', staleExport.file)).message,
      /Export again/,
    );
    assert.deepEqual(await testEnv.runCliJson(repo, 'import', '--team', file), { runs: 3, skipped: 0 });
    assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'inbox')), ['announce waiting']);
    await testEnv.runCliJson(repo, 'submit', id);
    assert.equal((await server.call('runs/get', { id })).state, 'done');
  });

  it("imports one repository's runs from another machine idempotently, and continues a waiting run", async () => {
    const { testEnv, repo, startReplica, tokens } = await setUpTeam({
      ...TWO_STEP_CHAIN,
      announce: buildSuccessorFile('publish'),
    });
    const { run, started } = await startAndSubmitRun(testEnv, repo, 'prepare', 'Größe\r\n\0');
    const [{ id }] = started;
    const localConnection = testEnv.connect(repo);
    const attachment = await localConnection.call('attachments/add', {
      id,
      name: 'shot.png',
      base64: 'AP8Q',
    });
    const originalPage = await localConnection.call('runs/page', { id: run.id });
    await startAndSubmitRun(testEnv, createProject(testEnv, 'other'), 'prepare');
    const { file } = await testEnv.runCliJson(repo, 'export', '../backup.json');

    const [replicaA, replicaB] = await Promise.all([startReplica(), startReplica()]);
    const adminEnv = registerCleanup(createTestEnvironment());
    const checkout = createProject(adminEnv, 'app', {}, { origin: ORIGIN });
    await connectToTeam(adminEnv, checkout, replicaA.url, tokens.admin);
    const reviewerEnv = registerCleanup(createTestEnvironment());
    const clone = createProject(reviewerEnv, 'app', {}, { origin: ORIGIN });
    await connectToTeam(reviewerEnv, clone, replicaB.url, tokens.reviewer);
    const window = reviewerEnv.connect(clone, { via: 'editor', watch: { window: true } });
    const changedIds = [];
    window.on('runs/changed', ({ runs }) => changedIds.push(...runs));
    await window.call('runs/inbox', {});

    assert.deepEqual(await adminEnv.runCliJson(checkout, 'import', '--team', file), { runs: 2, skipped: 0 });
    assert.deepEqual(await adminEnv.runCliJson(checkout, 'import', '--team', file), { runs: 0, skipped: 2 });
    await waitUntil(() => changedIds.includes(id));
    const page = await replicaB.call('runs/page', { id: run.id });
    assert.deepEqual([page.run.summary, page.timeline], [originalPage.run.summary, originalPage.timeline]);
    assert.equal((await replicaB.call('attachments/get', { attachment: attachment.id })).base64, 'AP8Q');
    assert.deepEqual(summarizeRuns(await adminEnv.runCliJson(checkout, 'inbox')), ['publish waiting']);

    const answered = await adminEnv.runCliJson(checkout, 'submit', id);
    assert.deepEqual(summarizeRuns(answered.started), ['announce waiting']);
    await adminEnv.runCliJson(checkout, 'import', '--team', file);
    assert.deepEqual(summarizeRuns(await replicaB.call('runs/list', { scope })), [
      'announce waiting',
      'publish done',
      'prepare done',
    ]);
    assert.deepEqual(summarizeRuns(await adminEnv.runCliJson(checkout, 'runs')), [
      'announce waiting',
      'publish done',
      'prepare done',
    ]);
  });
});
