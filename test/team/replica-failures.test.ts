import assert from 'node:assert/strict';
import { HEARTBEAT_TIMEOUT_MS } from '../../src/runner/execution/recovery.ts';
import { createClock } from '../support/clock.ts';
import { startProxy } from '../support/proxy.ts';
import {
  REVIEWER,
  buildGatedStep,
  buildNotifyingStep,
  createDeferredResponse,
  scope,
  useTeams,
} from '../support/replicas.ts';
import { TWO_STEP_CHAIN, buildStepFile, summarizeRuns } from '../support/scenario.ts';
import { waitUntil } from '../support/test-environment.ts';

describe('team server failures', function () {
  this.timeout(120_000);
  const { setUpTeam, startEndpoint, simulateOutage, connectMember, registerCleanup } = useTeams();

  it('loses and duplicates no runs, notifications or occurrences when a replica is killed', async () => {
    let isEndpointUp = false;
    const receiver = await startEndpoint(() => (isEndpointUp ? 200 : 503));
    const { startReplica, testEnv, repo, tokens, readTrace } = await setUpTeam({
      ...TWO_STEP_CHAIN,
      build: buildGatedStep(),
      ship: buildNotifyingStep(receiver.url),
      tick: buildStepFile('triggers:\n  - every: 1s\noverlap: keep'),
    });
    const killedReplica = await startReplica({ checkout: true });
    const [interruptedRun, queuedRun] = [
      await killedReplica.startRun('build'),
      await killedReplica.startRun('build'),
    ];
    await killedReplica.call('runs/log', { id: interruptedRun.id, wait: true });
    const clock = createClock(testEnv, new Date().toISOString());
    const survivingReplica = await startReplica({ checkout: true, env: clock.env });
    const proxy = registerCleanup(await startProxy([killedReplica.port, survivingReplica.port]));
    const { window, runCliJson } = await connectMember(proxy.url, tokens.reviewer);
    const { id } = await runCliJson('run', 'prepare');
    const pendingEnd = window.call('runs/wait', { id });
    await survivingReplica.call('runs/log', { id: interruptedRun.id, wait: true });
    const shipped = await killedReplica.startRun('ship');
    const getDelivery = async () => (await survivingReplica.call('deliveries/list', { id: shipped.id }))[0];
    await waitUntil(async () => (await getDelivery()).attempts.length >= 2);

    killedReplica.child.kill('SIGKILL');
    await killedReplica.exited;
    const killedAt = Date.now();
    isEndpointUp = true;
    await waitUntil(() => runCliJson('submit', id));
    assert.equal((await pendingEnd).state, 'done');
    assert.deepEqual(summarizeRuns(await survivingReplica.call('runs/list', { chain: id })), [
      'publish waiting',
      'prepare done',
    ]);

    // Skips the heartbeat timeout, after which the killed replica's run is failed.
    clock.setTime(new Date(Date.now() + HEARTBEAT_TIMEOUT_MS).toISOString());
    const { reason } = await survivingReplica.waitForState(interruptedRun.id, 'failed', 60_000);
    assert.match(reason, /not restarted/);
    assert.equal((await survivingReplica.call('runs/log', { id: interruptedRun.id })).text, 'Begun\n');
    repo.write('go', '');
    await survivingReplica.waitForState(queuedRun.id, 'done');
    assert.deepEqual(readTrace(), ['start', 'start', 'end']);

    await waitUntil(async () => (await getDelivery()).state === 'sent', 40_000);
    assert.equal(receiver.received.filter(({ status }) => status === 200).length, 1);
    assert.equal(new Set(receiver.received.map((request) => request.id)).size, 1);

    const rows = await survivingReplica.call('runs/list', { scope, automation: 'tick', limit: 500 });
    const scheduledRuns = await Promise.all(
      rows.toReversed().map((row) => survivingReplica.call('runs/get', { id: row.id })),
    );
    const times = scheduledRuns.map(({ input }) => Date.parse(input.event.scheduledAt));
    assert.ok(times[0] < killedAt && times.at(-1) > killedAt);
    // A late run's `missed` value counts the occurrences that it covers.
    for (let index = 1; index < scheduledRuns.length; index++)
      assert.equal(times[index] - times[index - 1], 1000 * (scheduledRuns[index].input.event.missed || 1));
  });

  it('applies a deadline once after the replica that set it is killed', async () => {
    const { startReplica, testEnv } = await setUpTeam({
      review: buildStepFile(`by: reviewer\nassignees: [${REVIEWER}]\ndeadline: { after: 1h, then: reject }`),
    });
    const { env, setTime } = createClock(testEnv, '2030-01-07T09:00:00Z');
    const [killedReplica, ...otherReplicas] = await Promise.all([
      startReplica({ env }),
      startReplica({ env }),
      startReplica({ env }),
    ]);
    const { id } = await killedReplica.startRun('review');
    killedReplica.child.kill('SIGKILL');
    setTime('2030-01-07T10:00:01Z');
    await waitUntil(async () => {
      // Listing automations makes a replica run its due timers.
      await Promise.all(otherReplicas.map(({ call }) => call('automations/list')));
      await otherReplicas[0].waitForState(id, 'rejected', 0);
    });
    const { timeline } = await otherReplicas[1].call('runs/page', { id });
    assert.equal(timeline.filter(({ event }) => event === 'rejected').length, 1);
  });

  it('returns 503 during a database outage, stores results that finished meanwhile, and recovers', async () => {
    const { release, pendingStatus } = createDeferredResponse();
    const receiver = await startEndpoint(() => pendingStatus);
    const { startReplica, repo, readTrace } = await setUpTeam({
      ...TWO_STEP_CHAIN,
      build: buildGatedStep(),
      ship: buildNotifyingStep(receiver.url),
    });
    const [replicaA, replicaB] = await Promise.all([startReplica({ checkout: true }), startReplica()]);
    const [build, { id }, ship] = await Promise.all(['build', 'prepare', 'ship'].map(replicaA.startRun));
    await waitUntil(() => readTrace().length > 0 && receiver.received.length > 0);
    await simulateOutage(async () => {
      repo.write('go', '');
      release();
      await waitUntil(() => readTrace().length === 2);
      for (const { getHealthStatus, call } of [replicaA, replicaB]) {
        assert.equal(await getHealthStatus(), 503);
        await assert.rejects(call('runs/submit', { id }), {
          status: 503,
          message: /database cannot be reached/,
        });
      }
    });
    for (const { getHealthStatus } of [replicaA, replicaB])
      await waitUntil(async () => (await getHealthStatus()) === 200);
    const pendingEnd = replicaB.call('runs/wait', { id });
    await replicaA.call('runs/submit', { id });
    assert.equal((await pendingEnd).state, 'done');
    assert.equal((await replicaB.waitForState(build.id, 'done')).summary.trim(), 'Begun\nEnded');
    await waitUntil(
      async () => (await replicaB.call('deliveries/list', { id: ship.id }))[0].state === 'sent',
    );
    assert.deepEqual([readTrace().length, receiver.received.length], [2, 1]);
    for (const { getLog } of [replicaA, replicaB])
      for (const line of getLog().trim().split('\n')) assert.ok(JSON.parse(line).level);
  });

  it('drains in-flight work on SIGTERM, and logs JSON lines without tokens', async () => {
    const { release, pendingStatus } = createDeferredResponse();
    const receiver = await startEndpoint(() => pendingStatus);
    const { startReplica, repo, tokens, readTrace } = await setUpTeam({
      build: buildGatedStep(),
      ship: buildNotifyingStep(receiver.url),
    });
    const drainingReplica = await startReplica({
      checkout: true,
      env: { NODE_OPTIONS: '--pending-deprecation' },
    });
    const [running, queued, ship] = [
      await drainingReplica.startRun('build'),
      await drainingReplica.startRun('build'),
      await drainingReplica.startRun('ship'),
    ];
    await waitUntil(() => readTrace().length > 0 && receiver.received.length > 0);
    const [remainingReplica] = await Promise.all([
      startReplica(),
      connectMember(drainingReplica.url, tokens.reviewer),
    ]);
    const unauthorizedResponse = await fetch(`${drainingReplica.url}/v1/runs/inbox`, {
      headers: { authorization: `Bearer ${tokens.admin}x` },
    });
    assert.equal(unauthorizedResponse.status, 401);

    drainingReplica.child.kill('SIGTERM');
    await waitUntil(() => drainingReplica.getLog().includes('Draining'));
    repo.write('go', '');
    await remainingReplica.waitForState(running.id, 'done');
    await remainingReplica.waitForState(queued.id, 'queued');
    release();
    assert.deepEqual(await drainingReplica.exited, [0, null]);
    assert.equal((await remainingReplica.call('deliveries/list', { id: ship.id }))[0].state, 'sent');
    assert.equal(receiver.received.length, 1);
    // A Node.js warning, such as a deprecation, would not parse as JSON.
    for (const line of drainingReplica.getLog().trim().split('\n'))
      assert.match(JSON.parse(line).level, /info|warn/, line);
    for (const token of Object.values(tokens)) assert.ok(!drainingReplica.getLog().includes(token));
  });
});
