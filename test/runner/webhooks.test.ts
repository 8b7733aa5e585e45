import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:net';
import path from 'node:path';
import { Webhook } from 'standardwebhooks';
import {
  buildStepFile,
  createProject,
  expectCliError,
  getAutomationPath,
  withTestEnvironment,
} from '../support/scenario.ts';
import { collectOutput, waitUntil } from '../support/test-environment.ts';

const buildWebhookStep = (scheme, extraFrontMatter = '') =>
  buildStepFile(`triggers:\n  - webhook: ${scheme}\n${extraFrontMatter}`);
const computeSignature = (secret, body) =>
  `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;

const HEADER_BUILDERS = {
  token: (secret, _, id) => ({ authorization: `Bearer ${secret}`, 'idempotency-key': id }),
  github: (secret, body, id) => ({
    'x-hub-signature-256': computeSignature(secret, body),
    'x-github-delivery': id,
  }),
  gitlab: (secret, _, id) => ({ 'x-gitlab-token': secret, 'idempotency-key': id }),
  jira: (secret, body, id) => ({
    'x-hub-signature': computeSignature(secret, body),
    'x-atlassian-webhook-identifier': id,
  }),
  standard: (secret, body, id, now = new Date()) => ({
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign(id, now, body),
  }),
};

async function postWebhook({ url, secret, scheme }, body = '{}', { id = '', headers = {} } = {}) {
  const response = await fetch(url, {
    method: 'POST',
    body,
    headers: {
      connection: 'close',
      'content-type': 'application/json',
      ...HEADER_BUILDERS[scheme](secret, body, id),
      ...headers,
    },
  });
  return { status: response.status, ...(await response.json()) };
}

async function setUpWebhook(testEnv, text = buildWebhookStep('token')) {
  const repo = createProject(testEnv, 'app', { triage: text });
  const connection = testEnv.connect(repo);
  const webhook = await connection.call('webhooks/get', { automation: 'triage', cwd: repo.path });
  const listRuns = () => connection.call('runs/list', {});
  const getEvent = async ({ run }) => (await connection.call('runs/get', { id: run.id })).input.event;
  return { repo, connection, webhook, listRuns, getEvent };
}

async function occupyPort(port = 0) {
  const server = createServer().listen(port, '127.0.0.1').unref();
  await once(server, 'listening');
  return { port: server.address().port, releasePort: () => once(server.close(), 'close') };
}

describe('incoming webhooks', () => {
  for (const scheme of Object.keys(HEADER_BUILDERS)) {
    it(
      `starts one run per ${scheme} delivery, and none for a wrong secret`,
      withTestEnvironment(async (testEnv) => {
        const { webhook, listRuns, getEvent } = await setUpWebhook(testEnv, buildWebhookStep(scheme));
        const body = '{ "title":  "Café ☕" }\r\n';
        assert.equal(
          (await postWebhook({ ...webhook, secret: 'whsec_d3Jvbmc=' }, body, { id: 'a' })).status,
          401,
        );
        assert.equal((await fetch(webhook.url, { method: 'POST', body })).status, 401);
        assert.deepEqual(await listRuns(), []);
        const duplicates = await Promise.all([1, 2, 3].map(() => postWebhook(webhook, body, { id: 'a' })));
        assert.deepEqual(
          duplicates.map(({ status }) => status).toSorted((a, b) => a - b),
          [200, 200, 202],
        );
        assert.deepEqual(await getEvent(duplicates[0]), { title: 'Café ☕' });
        await postWebhook(webhook, body, { id: 'b' });
        assert.equal((await listRuns()).length, 2);
      }),
    );
  }

  it(
    'keeps its URL and delivery ids across SIGKILL, a rename and a secret rotation',
    withTestEnvironment(async (testEnv) => {
      const { repo, webhook } = await setUpWebhook(testEnv);
      const first = await postWebhook(webhook, '{}', { id: 'one' });
      await testEnv.killRunner();
      await testEnv.runCliJson(repo, 'rename', 'triage', 'sort');
      assert.deepEqual(await postWebhook(webhook, '{}', { id: 'one' }), {
        ...first,
        status: 200,
        repeated: true,
      });
      const rotated = await testEnv.runCliJson(repo, 'webhook', 'sort', '--rotate');
      assert.equal(rotated.url, webhook.url);
      assert.equal((await postWebhook(webhook)).status, 401);
      const getResponse = await fetch(webhook.url, {
        headers: HEADER_BUILDERS.token(rotated.secret, '', 'two'),
      });
      assert.deepEqual([getResponse.status, getResponse.headers.get('allow')], [405, 'POST']);
      assert.equal((await testEnv.runCliJson(repo, 'runs')).length, 1);
      assert.notEqual((await postWebhook(rotated)).run.id, (await postWebhook(rotated)).run.id);
      assert.match(
        (await testEnv.runCli(repo, 'webhook', 'sort')).stdout,
        /http:\/\/127\.0\.0\.1:.*whsec_.*yourturn serve/s,
      );
      assert.ok(!(await testEnv.runCli(repo, 'export')).stdout.includes(rotated.secret));
      assert.equal(statSync(path.join(testEnv.home, 'secrets.json')).mode & 0o777, 0o600);
    }),
  );

  it(
    "accepts GitHub's example payloads as JSON and form data, and ignores a ping",
    withTestEnvironment(async (testEnv) => {
      const { webhook, getEvent } = await setUpWebhook(testEnv, buildWebhookStep('github'));
      const eventTypes = JSON.parse(
        readFileSync(createRequire(import.meta.url).resolve('@octokit/webhooks-examples'), 'utf8'),
      );
      for (const {
        name,
        examples: [example],
      } of eventTypes) {
        const json = JSON.stringify(example);
        const bodies = {
          'application/json': json,
          'application/x-www-form-urlencoded': String(new URLSearchParams({ payload: json })),
        };
        for (const [type, body] of Object.entries(bodies)) {
          const reply = await postWebhook(webhook, body, {
            headers: { 'x-github-event': name, 'content-type': type },
          });
          if (name === 'ping') assert.equal(reply.ignored, 'ping');
          else assert.deepEqual(await getEvent(reply), example, name);
        }
      }
    }),
  );

  it(
    "verifies GitHub's and Jira's published test signatures with a custom secret",
    withTestEnvironment(async (testEnv) => {
      const { repo, webhook } = await setUpWebhook(testEnv, buildWebhookStep('github', '  - webhook: jira'));
      await collectOutput(
        testEnv.spawnCli(repo, ['webhook', 'triage', '--set-secret'], {
          stdin: "It's a Secret to Everybody\r\n",
        }),
      );
      for (const [header, body, hex] of [
        [
          'x-hub-signature-256',
          'Hello, World!',
          '757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17',
        ],
        [
          'x-hub-signature',
          'Hello World!',
          'a4771c39fbe90f317c7824e83ddef3caae9cb3d976c214ace1f2937e133263c9',
        ],
      ]) {
        const sendBody = (text) =>
          fetch(webhook.url, { method: 'POST', body: text, headers: { [header]: `sha256=${hex}` } });
        assert.deepEqual([(await sendBody(body)).status, (await sendBody(`${body} `)).status], [202, 401]);
      }
    }),
  );

  it(
    'rejects an expired Standard Webhooks signature',
    withTestEnvironment(async (testEnv) => {
      const { webhook } = await setUpWebhook(testEnv, buildWebhookStep('standard'));
      const headers = HEADER_BUILDERS.standard(webhook.secret, '{}', 'a', new Date(Date.now() - 600_000));
      assert.equal((await postWebhook(webhook, '{}', { id: 'a', headers })).status, 401);
    }),
  );

  it(
    'parses JSON, form and text bodies, and returns 400 for invalid ones',
    withTestEnvironment(async (testEnv) => {
      const { webhook, getEvent } = await setUpWebhook(testEnv);
      const sendBody = (type, body) => postWebhook(webhook, body, { headers: { 'content-type': type } });
      const formContentType = 'application/x-www-form-urlencoded';
      for (const [type, body, expectedEvent] of [
        ['application/cloudevents+json; charset=UTF-8', '\uFEFF[1]', [1]],
        ['application/json', '', {}],
        [formContentType, 'a=1&a=2&b=x+y', { a: ['1', '2'], b: 'x y' }],
        [formContentType, '{"a":"b&c"}', { a: 'b&c' }],
        ['text/plain', '<button>', '<button>'],
        ['text/plain; charset=iso-8859-1', Buffer.from([0xe9]), 'é'],
      ])
        assert.deepEqual(await getEvent(await sendBody(type, body)), expectedEvent);
      for (const body of ['{"a":', Buffer.from([0xff]), '['.repeat(9000) + ']'.repeat(9000)]) {
        const { status, error } = await sendBody('application/json', body);
        assert.deepEqual([status, error.code], [400, 'invalid']);
      }
      assert.equal((await postWebhook({ ...webhook, url: `${webhook.url}0` })).status, 404);
    }),
  );

  it(
    'rejects an oversized body before it is fully received',
    withTestEnvironment(async (testEnv) => {
      const { webhook, listRuns } = await setUpWebhook(testEnv);
      for (const [headers, size] of [
        [{ 'content-length': 2 ** 30 }, 1],
        [{}, 6 * 2 ** 20],
      ]) {
        const clientRequest = request(webhook.url, { method: 'POST', headers }).on('error', () => {});
        clientRequest.write(Buffer.alloc(size));
        assert.equal((await once(clientRequest, 'response'))[0].statusCode, 413);
        clientRequest.destroy();
      }
      assert.deepEqual(await listRuns(), []);
    }),
  );

  it(
    'starts a run for each concurrent request when one of them is rejected',
    withTestEnvironment(async (testEnv) => {
      const { webhook, getEvent } = await setUpWebhook(testEnv);
      const numbers = Array.from({ length: 100 }, (_, number) => number);
      const [oversized, ...replies] = await Promise.all([
        postWebhook(webhook, '\0'.repeat(2 * 2 ** 20), { headers: { 'content-type': 'text/plain' } }),
        ...numbers.map((number) => postWebhook(webhook, String(number))),
      ]);
      assert.equal(oversized.status, 413);
      assert.deepEqual(await Promise.all(replies.map(getEvent)), numbers);
    }),
  );

  it(
    'returns the reason when a delivery is ignored',
    withTestEnvironment(async (testEnv) => {
      const { repo, webhook, listRuns } = await setUpWebhook(
        testEnv,
        buildWebhookStep('token', '    if: input.event.urgent'),
      );
      assert.equal((await postWebhook(webhook, '{"urgent":false}')).ignored, 'condition');
      await testEnv.runCliJson(repo, 'pause', 'triage');
      assert.equal((await postWebhook(webhook, '{"urgent":true}')).ignored, 'paused');
      assert.deepEqual(await listRuns(), []);
    }),
  );

  it(
    'listens only while a webhook trigger exists, and reports a port in use',
    withTestEnvironment(async (testEnv) => {
      const { repo, webhook } = await setUpWebhook(testEnv);
      repo.write(getAutomationPath('triage'), 'By hand.');
      assert.match(
        (await expectCliError(testEnv, repo, 2, 'webhook', 'triage')).message,
        /no webhook trigger/,
      );
      const portHolder = await occupyPort(Number(new URL(webhook.url).port));
      repo.write(getAutomationPath('triage'), buildWebhookStep('token'));
      assert.match((await testEnv.runCliJson(repo, 'list'))[0].notices[0], /the port is already in use/);
      await portHolder.releasePort();
      await waitUntil(async () => (await postWebhook(webhook)).status === 202);
      assert.deepEqual((await testEnv.runCliJson(repo, 'list'))[0].notices, []);
    }),
  );

  it(
    'listens on the address from `serve --listen`, and fails if it is in use',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', { triage: buildWebhookStep('token') });
      const { port, releasePort } = await occupyPort();
      assert.match(
        (await expectCliError(testEnv, repo, 1, 'serve', '--listen', `127.0.0.1:${port}`)).message,
        /port is already in use/,
      );
      await expectCliError(testEnv, repo, 2, 'serve', '--listen', 'nowhere');
      await releasePort();
      await once(testEnv.spawnCli(repo, ['serve', '--listen', `127.0.0.1:${port}`]).stdout, 'data');
      const webhook = await testEnv.runCliJson(repo, 'webhook', 'triage');
      assert.deepEqual(
        [new URL(webhook.url).port, webhook.serving, (await postWebhook(webhook)).status],
        [String(port), true, 202],
      );
    }),
  );
});
