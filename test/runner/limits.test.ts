import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import {
  buildStepFile,
  createProject,
  startForegroundRunner,
  withTestEnvironment,
} from '../support/scenario.ts';

const MIB = 1024 * 1024;
/** Every limit must be reachable within this heap size and the test timeout. */
const LIMITED_HEAP_OPTIONS = { env: { NODE_OPTIONS: '--max-old-space-size=256' } };

/** Posts `byteCount` bytes and returns the response status, which may arrive before the whole body is sent. */
async function postWebhook({ url, secret }, byteCount, hasContentLength = true) {
  const lengthHeader = hasContentLength
    ? { 'content-length': byteCount }
    : { 'transfer-encoding': 'chunked' };
  const headers = { authorization: `Bearer ${secret}`, ...lengthHeader };
  const clientRequest = request(url, { method: 'POST', headers, agent: false }).end('x'.repeat(byteCount));
  const [{ statusCode }] = await once(clientRequest, 'response');
  clientRequest.on('error', () => {}).destroy();
  return statusCode;
}

describe('limits with a 256 MB heap', function () {
  this.timeout(120_000);

  it(
    'enforces the size limits of responses, attachments, events and definitions at the boundary',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', {
        it: buildStepFile('triggers:\n  - webhook: token'),
        long: 'x '.repeat(MIB / 2),
        longer: 'x '.repeat(MIB / 2 + 1),
      });
      const cwd = repo.path;
      const { pid } = await startForegroundRunner(testEnv, repo, LIMITED_HEAP_OPTIONS);
      const client = testEnv.connect(repo);
      const { id } = await client.call('runs/start', { automation: 'long', cwd });
      await assert.rejects(client.call('runs/start', { automation: 'longer', cwd }), {
        code: 'invalid',
        message: /1 MiB/,
      });

      const addAttachment = (byteCount) =>
        client.call('attachments/add', {
          id,
          name: 'big',
          base64: Buffer.alloc(byteCount).toString('base64'),
        });
      await assert.rejects(addAttachment(25 * MIB + 1), { code: 'too-large', message: /25 MiB/ });
      assert.equal((await addAttachment(25 * MIB)).size, 25 * MIB);

      await assert.rejects(client.call('runs/submit', { id, response: 'x'.repeat(MIB + 1) }), {
        code: 'too-large',
      });
      assert.equal((await client.call('runs/submit', { id, response: 'x'.repeat(MIB) })).run.state, 'done');

      const webhook = await client.call('webhooks/get', { automation: 'it', cwd });
      assert.equal(await postWebhook(webhook, 5 * MIB), 202);
      for (const hasContentLength of [true, false])
        assert.equal(await postWebhook(webhook, 5 * MIB + 1, hasContentLength), 413);
      assert.deepEqual(
        [(await client.call('runs/inbox', {})).length, await testEnv.getRunnerPid()],
        [1, pid],
      );
    }),
  );

  it(
    'keeps the first 1 MiB and last 9 MiB of a log, and rejects a summary over 1 MiB',
    withTestEnvironment(async (testEnv) => {
      const buildSummaryStep = (byteCount) =>
        buildStepFile(`by: command\nrun: yes | head -c ${byteCount} > "$YOURTURN_SUMMARY"`);
      const repo = createProject(testEnv, 'app', {
        loud: buildStepFile('by: command\nrun: seq 40000000'),
        full: buildSummaryStep(MIB),
        over: buildSummaryStep(MIB + 1),
      });
      const { pid } = await startForegroundRunner(testEnv, repo, LIMITED_HEAP_OPTIONS);
      await testEnv.runCliJson(repo, 'allow');
      const client = testEnv.connect(repo);
      const runToEnd = async (automation) =>
        client.call('runs/wait', {
          id: (await client.call('runs/start', { automation, cwd: repo.path })).id,
        });
      assert.equal((await runToEnd('full')).summary.length, MIB);
      assert.match((await runToEnd('over')).reason, /larger than the limit of 1 MiB/);

      const { log } = await testEnv.runCliJson(repo, 'logs', (await runToEnd('loud')).id);
      const [head, tail] = log.split(/\n\[yourturn\] [\d,]+ bytes omitted\.\n/);
      assert.deepEqual(
        [head.length, head.slice(0, 4), tail.length, tail.slice(-9), await testEnv.getRunnerPid()],
        [MIB, '1\n2\n', 9 * MIB, '40000000\n', pid],
      );
    }),
  );

  it(
    'supports 10,000 open runs per automation, rejects the next, and stops all in one call',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', { prepare: buildStepFile('triggers:\n  - webhook: token') });
      const { pid } = await startForegroundRunner(testEnv, repo, LIMITED_HEAP_OPTIONS);
      const client = testEnv.connect(repo);
      const startRun = () => client.call('runs/start', { automation: 'prepare', cwd: repo.path });
      for (let batchIndex = 0; batchIndex < 100; batchIndex++)
        await Promise.all(Array.from({ length: 100 }, startRun));
      await assert.rejects(startRun(), { code: 'conflict', message: /10,000/ });
      const webhook = await client.call('webhooks/get', { automation: 'prepare', cwd: repo.path });
      assert.equal(await postWebhook(webhook, 1), 429);
      const inbox = await client.call('runs/inbox', {});
      await client.call('runs/stop', { id: inbox[0].id, all: true });
      assert.deepEqual(
        [inbox.length, (await startRun()).state, await testEnv.getRunnerPid()],
        [10_000, 'waiting', pid],
      );
    }),
  );
});
