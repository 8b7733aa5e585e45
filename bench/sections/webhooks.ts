import assert from 'node:assert/strict';
import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, type IncomingMessage, createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buildStepFile, createProject } from '../../test/support/scenario.ts';
import type { TestEnvironment } from '../../test/support/test-environment.ts';
import {
  type BenchmarkSection,
  type Measurement,
  collectSamples,
  measureDuration,
  toLatencyMeasurements,
} from '../measure.ts';

const SENDER_COUNT = 32;
const POSTS_PER_SENDER = 250;
const NOTIFICATION_COUNT = 1000;
const BODY = JSON.stringify({ action: 'opened', issue: { title: 'Broken build', body: 'x'.repeat(1000) } });

/** Measures from starting the runs until one endpoint has received a signed message for each. */
async function measureNotifications(testEnv: TestEnvironment): Promise<Measurement> {
  let receivedCount = 0;
  const server = createServer((message, response) => {
    message.resume().on('end', () => response.end());
    if (++receivedCount === NOTIFICATION_COUNT) server.close();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const repo = createProject(testEnv, 'told', {
    tell: buildStepFile(`notify:\n  - { on: waiting, webhook: "${url}" }`),
  });
  await testEnv.runCliJson(repo, 'allow');
  const connection = testEnv.connect(repo);
  const startRun = () => connection.call('runs/start', { automation: 'tell', cwd: repo.path });
  const elapsedMs = await measureDuration(() =>
    Promise.all([once(server, 'close'), ...Array.from({ length: NOTIFICATION_COUNT }, startRun)]),
  );
  return {
    name: 'Notifications sent to one endpoint',
    value: (NOTIFICATION_COUNT * 1000) / elapsedMs,
    unit: '/s',
  };
}

export const benchmarkWebhooks: BenchmarkSection = async (testEnv) => {
  const repo = createProject(testEnv, 'app', { triage: buildStepFile('triggers:\n  - webhook: github') });
  const { url, secret } = await testEnv
    .connect(repo)
    .call('webhooks/get', { automation: 'triage', cwd: repo.path });
  const signature = `sha256=${createHmac('sha256', secret).update(BODY).digest('hex')}`;
  const agent = new Agent({ keepAlive: true });
  let acceptedCount = 0;

  async function postWebhook(): Promise<void> {
    const headers = {
      'content-type': 'application/json',
      'x-hub-signature-256': signature,
      'x-github-delivery': randomUUID(),
    };
    const outgoingRequest = request(url, { method: 'POST', headers, agent }).end(BODY);
    const [response] = (await once(outgoingRequest, 'response')) as [IncomingMessage];
    assert.equal(response.statusCode, 202);
    await once(response.resume(), 'end');
    acceptedCount++;
  }
  async function postWebhooks(): Promise<void> {
    for (let count = 0; count < POSTS_PER_SENDER; count++) await postWebhook();
  }

  const sequentialSamples = await collectSamples(500, () => measureDuration(postWebhook));
  const totalMs = await measureDuration(() =>
    Promise.all(Array.from({ length: SENDER_COUNT }, postWebhooks)),
  );
  agent.destroy();

  // Acknowledged webhooks must survive SIGKILL.
  await testEnv.killRunner();
  assert.equal((await testEnv.runCliJson(repo, 'list'))[0].openRuns, acceptedCount);

  const msPerPost = totalMs / (SENDER_COUNT * POSTS_PER_SENDER);
  return [
    ...toLatencyMeasurements('Signed webhook to stored run', sequentialSamples),
    {
      name: `Webhooks stored, ${SENDER_COUNT} senders at once`,
      value: 1000 / msPerPost,
      unit: '/s',
      atLeast: 1000,
    },
    await measureNotifications(testEnv),
  ];
};
