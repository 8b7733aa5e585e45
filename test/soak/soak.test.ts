import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { isAppError } from '../../src/core/errors.ts';
import { setDiskFull } from '../support/full-disk.ts';
import {
  buildStepFile,
  buildSuccessorFile,
  createProject,
  withTestEnvironment,
} from '../support/scenario.ts';
import { waitUntil } from '../support/test-environment.ts';

/** For the long soak test, run `SOAK_KILLS=200 npm test -- soak`. */
const KILL_COUNT = Number(process.env.SOAK_KILLS ?? 15);
const CLIENT_COUNT = 3;
const MAX_CALLS = 400 * KILL_COUNT;

const AUTOMATIONS = {
  second: buildSuccessorFile('first'),
  script: buildStepFile('by: command\nrun: mktemp ran/$YOURTURN_RUN.XXXXXX\ntriggers:\n  - finished: first'),
  ticking: buildStepFile('triggers:\n  - every: 1s\n    missed: all'),
  hooked: buildStepFile('triggers:\n  - webhook: token'),
};

/** Starts a notification endpoint that records the `webhook-id` values received for each run. */
async function startReceiver() {
  const webhookIdsByRun = new Map();
  const server = createServer(async (request, response) => {
    const { data } = await json(request).catch(() => ({}));
    if (data)
      webhookIdsByRun.set(
        data.id,
        (webhookIdsByRun.get(data.id) ?? new Set()).add(request.headers['webhook-id']),
      );
    response.end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/`, webhookIdsByRun };
}

describe('runner under SIGKILL, SIGSTOP and disk-full faults', function () {
  this.timeout(120_000 + KILL_COUNT * 5000);

  it(
    'keeps every acknowledged answer with exactly its successors, and runs no command twice',
    withTestEnvironment(async (testEnv) => {
      const { url, webhookIdsByRun } = await startReceiver();
      const first = buildStepFile(`notify:\n  - webhook: ${url}`);
      const repo = createProject(testEnv, 'app', { ...AUTOMATIONS, first });
      mkdirSync(`${repo.path}/ran`);
      const cwd = repo.path;
      await testEnv.runCliJson(repo, 'allow');
      const webhook = await testEnv.runCliJson(repo, 'webhook', 'hooked');
      const [answers, deliveries, errorCodes] = [new Map(), new Set(), new Set()];
      let isFinished = false;

      async function repeatUntilFinished(action) {
        for (let iteration = 0; iteration < MAX_CALLS && !isFinished; iteration++) {
          await action(iteration).catch((error) => {
            if (!isAppError(error) || !['unavailable', 'storage'].includes(error.code)) throw error;
            errorCodes.add(error.code);
          });
          await sleep(40);
        }
      }
      const runSubmitLoop = (name) => {
        const client = testEnv.connect(repo);
        let id;
        return repeatUntilFinished(async () => {
          id ??= (await client.call('runs/start', { automation: 'first', cwd })).id;
          // After a failure, the next iteration resubmits the same answer.
          await client.call('runs/submit', { id, response: `${name} on ${id}` });
          answers.set(id, `${name} on ${id}`);
          id = undefined;
        });
      };
      const runWebhookLoop = () =>
        repeatUntilFinished(async () => {
          const delivery = deliveries.size;
          const headers = {
            authorization: `Bearer ${webhook.secret}`,
            'content-type': 'application/json',
            'idempotency-key': `d${delivery}`,
          };
          const request = {
            method: 'POST',
            headers,
            body: JSON.stringify({ delivery }),
            signal: AbortSignal.timeout(5000),
          };
          const reply = await fetch(webhook.url, request).catch(() => undefined);
          await reply?.arrayBuffer().catch(() => undefined);
          if (reply?.ok) deliveries.add(delivery);
        });
      async function injectFaults() {
        const delaysMs = await fc.sample(fc.integer({ min: 0, max: 500 }), {
          seed: 9,
          numRuns: KILL_COUNT,
          unbiased: true,
        });
        for (const [iteration, delayMs] of delaysMs.entries()) {
          const pid = await waitUntil(async () => (await testEnv.getRunnerPid()) ?? false);
          await sleep(delayMs);
          if (iteration % 5 === 1) {
            await testEnv.killRunner('SIGSTOP');
            await sleep(1200);
            await testEnv.killRunner('SIGCONT');
          } else if (iteration % 5 === 3) {
            setDiskFull(pid, true);
            await sleep(600);
            setDiskFull(pid, false);
          } else process.kill(pid, 'SIGKILL');
          if (iteration % 5 === 1 || iteration % 5 === 3)
            await sleep(delayMs).then(() => testEnv.killRunner());
          await sleep(50);
        }
      }
      await Promise.all([
        injectFaults().finally(() => (isFinished = true)),
        runWebhookLoop(),
        ...Array.from({ length: CLIENT_COUNT }, (_, index) => runSubmitLoop(`client ${index}`)),
      ]);

      const client = testEnv.connect(repo);
      await waitUntil(
        async () =>
          (await client.call('automations/list', { folders: [cwd] })).find(({ name }) => name === 'script')
            .openRuns === 0,
        60_000,
      );
      await client.call('store/export', { path: `${cwd}/all.json` });
      const { runs } = JSON.parse(repo.read('all.json'));
      const filterRunsByName = (name) => runs.filter((run) => run.name === name);
      const assertUnique = (items, message) => assert.equal(new Set(items).size, items.length, message);

      const runsById = new Map(runs.map((run) => [run.id, run]));
      for (const [id, response] of answers)
        assert.deepEqual([runsById.get(id)?.state, runsById.get(id)?.summary], ['done', response]);
      const doneIds = filterRunsByName('first')
        .filter(({ state }) => state === 'done')
        .map(({ id }) => id)
        .toSorted();
      for (const { parents, previous } of [...filterRunsByName('second'), ...filterRunsByName('script')])
        assert.equal(previous.summary, runsById.get(parents[0]).summary);
      for (const successor of ['second', 'script'])
        assert.deepEqual(
          filterRunsByName(successor)
            .flatMap(({ parents }) => parents)
            .toSorted(),
          doneIds,
        );

      // Each execution creates an empty file, which succeeds even when the disk is full.
      const executedIds = readdirSync(`${cwd}/ran`).map((name) => name.split('.')[0]);
      assertUnique(executedIds, 'a command ran twice');
      for (const { id, state, reason } of filterRunsByName('script'))
        assert.ok(
          state === 'done' ? executedIds.includes(id) : state === 'failed' && reason,
          `${id} is ${state}`,
        );

      await waitUntil(() => assert.deepEqual(new Set(webhookIdsByRun.keys()), new Set(doneIds)), 60_000);
      for (const [id, ids] of webhookIdsByRun) assert.equal(ids.size, 1, `${id} was notified under two ids`);

      await waitUntil(() => assert.deepEqual(readdirSync(`${testEnv.home}/running`), []));

      const received = filterRunsByName('hooked').map(({ input }) => input.event.delivery);
      assertUnique(received, 'a delivery started two runs');
      assert.deepEqual(
        [...deliveries].filter((delivery) => !received.includes(delivery)),
        [],
      );

      const occurrenceTimes = filterRunsByName('ticking').map(({ input }) =>
        Date.parse(input.event.scheduledAt),
      );
      assert.deepEqual(
        occurrenceTimes,
        occurrenceTimes.map((_, index) => occurrenceTimes[0] + index * 1000),
        'a scheduled occurrence was lost or duplicated',
      );

      const counts = [answers.size, executedIds.length, deliveries.size];
      assert.ok(
        Math.min(...counts) > KILL_COUNT && occurrenceTimes.length > 0,
        `too few operations completed (answers, commands, webhooks): ${counts.join()}`,
      );
      if (process.platform === 'linux') assert.ok(errorCodes.has('storage'), 'no storage error occurred');
      console.log(
        `      ${KILL_COUNT} kills: ${answers.size} answers, ${executedIds.length} commands, ${deliveries.size} webhooks, ${occurrenceTimes.length} ticks`,
      );
    }),
  );
});
