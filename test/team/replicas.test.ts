import assert from 'node:assert/strict';
import { once } from 'node:events';
import path from 'node:path';
import { SMTPServer } from 'smtp-server';
import { openTeamSocket } from '../../src/client/team-socket.ts';
import {
  ADMIN,
  REVIEWER,
  buildGatedStep,
  buildNotifyingStep,
  createDeferredResponse,
  scope,
  useTeams,
} from '../support/replicas.ts';
import { TWO_STEP_CHAIN, buildStepFile, buildSuccessorFile, summarizeRuns } from '../support/scenario.ts';
import { createHttpCaller } from '../support/team.ts';
import { collectOutput, waitUntil } from '../support/test-environment.ts';

function isProcessAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

describe('team server replicas', function () {
  this.timeout(120_000);
  const { setUpTeam, startEndpoint, connectMember, registerCleanup } = useTeams();

  it('notifies a member on one replica of an answer given on another', async () => {
    const { startReplica, tokens } = await setUpTeam(TWO_STEP_CHAIN);
    const [replicaA, replicaB] = await Promise.all([startReplica(), startReplica()]);
    const [admin, reviewer] = await Promise.all([
      connectMember(replicaA.url, tokens.admin),
      connectMember(replicaB.url, tokens.reviewer),
    ]);
    const { id } = await admin.runCliJson('run', 'prepare');
    await waitUntil(() => reviewer.changedIds.includes(id));
    const pendingEnd = admin.window.call('runs/wait', { id });
    const { started } = await reviewer.runCliJson('submit', id, '-m', 'Größe 🙂');
    const { state, summary, answeredBy } = await pendingEnd;
    assert.deepEqual([state, summary, answeredBy.name], ['done', 'Größe 🙂', REVIEWER]);
    await waitUntil(() => admin.changedIds.includes(started[0].id));
    assert.deepEqual(summarizeRuns(await admin.runCliJson('inbox')), ['publish waiting']);
  });

  it('accepts exactly one of two concurrent answers', async () => {
    const { startReplica } = await setUpTeam(TWO_STEP_CHAIN);
    const [replicaA, replicaB] = await Promise.all([startReplica(), startReplica()]);
    const runs = await Promise.all(
      Array.from({ length: 20 }, (_, index) => [replicaA, replicaB][index % 2].startRun('prepare')),
    );
    await Promise.all(
      runs.map(async ({ id }) => {
        const answers = await Promise.allSettled([
          replicaA.call('runs/submit', { id, response: ADMIN }),
          replicaB.callAsReviewer('runs/submit', { id, response: REVIEWER }),
        ]);
        const rejectedAnswers = answers.filter(({ status }) => status === 'rejected');
        assert.deepEqual(
          rejectedAnswers.map(({ reason }) => reason.status),
          [409],
        );
        const { summary, answeredBy } = await replicaB.call('runs/get', { id });
        assert.equal(summary, answeredBy.name);
        assert.deepEqual(summarizeRuns(await replicaA.call('runs/list', { chain: id })), [
          'publish waiting',
          'prepare done',
        ]);
      }),
    );
  });

  it('runs commands serially, and only on replicas with a checkout', async () => {
    const { startReplica, repo, readTrace } = await setUpTeam({ build: buildGatedStep() });
    const replicaWithoutCheckout = await startReplica();
    const runs = [];
    while (runs.length < 6) runs.push(await replicaWithoutCheckout.startRun('build'));
    const { reason } = await replicaWithoutCheckout.waitForState(runs[0].id, 'queued');
    assert.match(reason, /replica with a checkout/);
    assert.deepEqual(readTrace(), []);

    await Promise.all([startReplica({ checkout: true }), startReplica({ checkout: true })]);
    await waitUntil(() => readTrace().length > 0);
    await replicaWithoutCheckout.waitForState(runs[1].id, 'queued');
    repo.write('go', '');
    for (const { id } of runs) await replicaWithoutCheckout.waitForState(id, 'done');
    assert.deepEqual(
      readTrace(),
      runs.flatMap(() => ['start', 'end']),
    );
  });

  it('streams a log and stops its process through another replica', async () => {
    const { startReplica, repo, readTrace } = await setUpTeam({
      build: buildGatedStep(),
      publish: buildSuccessorFile('build'),
    });
    const [replicaWithoutCheckout] = await Promise.all([startReplica(), startReplica({ checkout: true })]);
    const { id } = await replicaWithoutCheckout.startRun('build');
    const { text, offset, ended } = await replicaWithoutCheckout.call('runs/log', { id, wait: true });
    assert.deepEqual([text, ended], ['Begun\n', false]);
    const pendingLog = replicaWithoutCheckout.call('runs/log', { id, offset, wait: true });
    await replicaWithoutCheckout.call('runs/stop', { id });
    await waitUntil(() => !isProcessAlive(Number(repo.read('pid'))));
    await pendingLog;
    assert.deepEqual(summarizeRuns(await replicaWithoutCheckout.call('runs/list')), ['build stopped']);
    assert.deepEqual(readTrace(), ['start']);

    repo.write('go', '');
    await replicaWithoutCheckout.waitForState((await replicaWithoutCheckout.startRun('build')).id, 'done');
  });

  it('accepts a webhook on either replica and deduplicates it across replicas', async () => {
    const { startReplica } = await setUpTeam({ triage: buildStepFile('triggers:\n  - webhook: token') });
    const [replicaA, replicaB] = await Promise.all([startReplica(), startReplica()]);
    const webhook = await replicaA.call('webhooks/get', { scope, automation: 'triage' });
    const postWebhook = async ({ url }, key, secret = webhook.secret) => {
      const headers = {
        authorization: `Bearer ${secret}`,
        'idempotency-key': key,
        'content-type': 'application/json',
      };
      return (await fetch(url + new URL(webhook.url).pathname, { method: 'POST', headers, body: '{}' })).ok;
    };
    const accepted = await Promise.all([
      postWebhook(replicaA, 'one'),
      postWebhook(replicaB, 'two'),
      postWebhook(replicaA, 'both'),
      postWebhook(replicaB, 'both'),
    ]);
    assert.deepEqual(accepted, [true, true, true, true]);
    assert.equal((await replicaB.call('runs/list')).length, 3);

    const { secret } = await replicaA.call('webhooks/get', { scope, automation: 'triage', rotate: true });
    await waitUntil(() => postWebhook(replicaB, 'rotated', secret));
    assert.equal(await postWebhook(replicaB, 'stale'), false);
  });

  it('returns the same webhook URL and secret from both replicas for concurrent requests', async () => {
    const names = ['a', 'b', 'c', 'd', 'e'];
    const webhookStep = buildStepFile('triggers:\n  - webhook: token');
    const { startReplica } = await setUpTeam(Object.fromEntries(names.map((name) => [name, webhookStep])));
    const replicas = await Promise.all([startReplica(), startReplica()]);
    for (const automation of names) {
      const views = await Promise.all(
        replicas.map(({ call }) => call('webhooks/get', { scope, automation })),
      );
      const [first, second] = views.map(({ url, secret }) => [new URL(url).pathname, secret]);
      assert.deepEqual(first, second);
    }
  });

  it('sends an empty `runs/changed` list when over 100 runs change, then run ids again', async () => {
    const { startReplica, tokens } = await setUpTeam(TWO_STEP_CHAIN);
    const { url } = await startReplica();
    const socket = registerCleanup(await openTeamSocket(url, tokens.reviewer));
    const [changedBatches, alertedBatches] = [[], []];
    socket.rpc.onNotification('runs/changed', ({ runs }) => void changedBatches.push(runs));
    socket.rpc.onNotification('alert', ({ runs }) => void alertedBatches.push(runs.map(({ id }) => id)));
    await socket.call('session/watch', {});
    const startRun = () => socket.call('runs/start', { scope, automation: 'prepare' });
    await Promise.all(Array.from({ length: 300 }, startRun));
    const lastRun = await startRun();
    await waitUntil(() => alertedBatches.flat().includes(lastRun.id));
    const batchCount = changedBatches.length;
    await createHttpCaller(url, tokens.admin)('runs/stop', { id: lastRun.id, all: true });
    await waitUntil(() => assert.deepEqual(changedBatches.slice(batchCount), [[]]));
    const { id } = await startRun();
    await waitUntil(() => assert.deepEqual([changedBatches.at(-1), alertedBatches.at(-1)], [[id], [id]]));
    assert.ok(changedBatches.every(({ length }) => length <= 100));
  });

  it("sends `runs/changed` when a run's notification is delivered", async () => {
    const { release, pendingStatus } = createDeferredResponse();
    const { startReplica, tokens } = await setUpTeam({
      sign: buildNotifyingStep((await startEndpoint(() => pendingStatus)).url),
    });
    const server = await startReplica();
    const { changedIds } = await connectMember(server.url, tokens.reviewer);
    const { id } = await server.startRun('sign');
    await waitUntil(() => changedIds.includes(id));
    changedIds.length = 0;
    release();
    await waitUntil(() => changedIds.includes(id));
  });

  it('emails each assignee once, using a secret set on one replica', async () => {
    const received = [];
    const server = new SMTPServer({
      authOptional: true,
      disabledCommands: ['STARTTLS'],
      disableReverseLookup: true,
      onData(stream, { envelope }, done) {
        received.push(...envelope.rcptTo.map(({ address }) => address));
        stream.on('end', done).resume();
      },
    });
    await once(registerCleanup(server).listen(0, '127.0.0.1'), 'listening');
    const { startReplica, testEnv, repo } = await setUpTeam({
      sign: buildStepFile(`assignees: [${ADMIN}, ${REVIEWER}]`),
    });
    const [replicaA, replicaB] = await Promise.all([startReplica(), startReplica()]);
    const { code, stderr } = await collectOutput(
      testEnv.spawnCli(repo, ['secret', 'set', 'smtp'], {
        env: { YOURTURN_HOME: path.join(testEnv.home, `replica-${replicaA.port}`) },
        stdin: `smtp://127.0.0.1:${server.server.address().port}`,
      }),
    );
    assert.equal(code, 0, stderr);
    const { id } = await replicaB.startRun('sign');
    await waitUntil(async () => {
      assert.deepEqual(
        (await replicaA.call('deliveries/list', { id })).map(({ state }) => state),
        ['sent', 'sent'],
      );
    });
    assert.deepEqual(
      received.toSorted((x, y) => x.localeCompare(y)),
      [ADMIN, REVIEWER],
    );
  });
});
