import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { Webhook } from 'standardwebhooks';
import { buildStepFile, createProject, expectCliError, startAndSubmitRun } from '../support/scenario.ts';
import { runCliInTerminal } from '../support/terminal.ts';
import { collectOutput, createTestEnvironment, waitUntil } from '../support/test-environment.ts';

describe('notifications', () => {
  let testEnv, repo, servers;
  beforeEach(() => {
    testEnv = createTestEnvironment();
    servers = [];
  });
  afterEach(async () => {
    await testEnv.close();
    for (const server of servers) server.close();
  });

  /**
   * Starts an HTTP server that sends each of `replies` in order, then 200. A null reply leaves the request
   * unanswered.
   */
  async function startEndpoint(...replies) {
    const received = [];
    const server = createServer(async (request, response) => {
      const reply = replies.length > 0 ? replies.shift() : [200];
      received.push({ url: request.url, headers: request.headers, body: await text(request) });
      if (reply) response.writeHead(...reply).end(request.url);
    });
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return { url: `http://127.0.0.1:${server.address().port}/hush-hush`, received };
  }

  async function startMailServer() {
    const received = [];
    const server = new SMTPServer({
      allowInsecureAuth: true,
      disabledCommands: ['STARTTLS'],
      disableReverseLookup: true,
      onAuth: ({ username, password }, _, done) =>
        password === 'p@ss' ? done(null, { user: username }) : done(new Error(`Not ${password}`)),
      onData(stream, { envelope }, done) {
        const [from, to] = [envelope.mailFrom.address, envelope.rcptTo.map(({ address }) => address)];
        void text(stream).then((message) => {
          received.push({ from, to, message });
          done();
        });
      },
    });
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return { host: `127.0.0.1:${server.server.address().port}`, received };
  }

  async function createNotifyingProject(rules, extraFrontMatter = '') {
    const ruleLines = rules.map((rule) => `  - ${rule}`).join('\n');
    repo = createProject(testEnv, 'app', {
      ship: buildStepFile(`${extraFrontMatter}\nnotify:\n${ruleLines}`),
    });
    await testEnv.runCliJson(repo, 'allow');
  }
  const setSecret = (name, stdin) =>
    collectOutput(testEnv.spawnCli(repo, ['secret', 'set', name], { stdin }));
  function waitForLatestDelivery(predicate) {
    const connection = testEnv.connect(repo);
    return waitUntil(async () => {
      const [delivery] = await connection.call('deliveries/list', {});
      return predicate(delivery) && delivery;
    });
  }
  const waitForSentDelivery = () => waitForLatestDelivery(({ state }) => state === 'sent');
  const waitForAttempts = (attemptCount) =>
    waitForLatestDelivery(({ attempts }) => attempts.length >= attemptCount);

  it('signs a webhook, does not follow redirects, honours Retry-After and keeps its id across SIGKILL', async () => {
    const { url, received } = await startEndpoint(
      [307, { location: '/elsewhere' }],
      [429, { 'retry-after': '3600' }],
      null,
    );
    await createNotifyingProject([`webhook: ${url}`]);
    const { run } = await startAndSubmitRun(testEnv, repo, 'ship', 'Shipped ☕');
    const { id, attempts, nextAttemptAt, target } = await waitForAttempts(2);
    assert.equal(Date.parse(nextAttemptAt) - Date.parse(attempts[1].at), 3_600_000);
    assert.equal(target, `${new URL(url).origin}/…`);
    await testEnv.runCliJson(repo, 'deliveries', '--retry', id);
    await waitUntil(() => received.length === 3);
    await testEnv.killRunner();
    await waitForSentDelivery();
    const { secret } = await testEnv.runCliJson(repo, 'secret', 'signing');
    assert.equal(received.length, 4);
    for (const { headers, body, url: requestUrl } of received) {
      const { type, data } = new Webhook(secret).verify(body, headers);
      assert.deepEqual(
        [requestUrl, headers['webhook-id'], type, data.id, data.summary],
        ['/hush-hush', id, 'run.done', run.id, 'Shipped ☕'],
      );
    }
    assert.match(
      (await testEnv.runCli(repo, 'deliveries', run.id)).stdout,
      /307.*not followed.*429.*200 OK/s,
    );
    await expectCliError(testEnv, repo, 3, 'deliveries', '--retry', id);
  });

  it('does not block runs, other endpoints or shutdown on an unresponsive endpoint', async () => {
    const [unresponsive, responsive] = [await startEndpoint(null), await startEndpoint()];
    await createNotifyingProject([`webhook: ${unresponsive.url}`, `webhook: ${responsive.url}`]);
    for (let count = 0; count < 5; count++) await startAndSubmitRun(testEnv, repo, 'ship');
    await waitUntil(() => responsive.received.length === 5);
    assert.equal(unresponsive.received.length, 1);
    await testEnv.killRunner('SIGTERM');
    await testEnv.runCliJson(repo, 'status');
    await waitUntil(() => unresponsive.received.length === 6);
    assert.equal(responsive.received.length, 5);
  });

  it('sends nothing until the automation is allowed, and does not retry after 410', async () => {
    const { url, received } = await startEndpoint([410]);
    repo = createProject(testEnv, 'app', { ship: buildStepFile(`notify:\n  - webhook: ${url}`) });
    await startAndSubmitRun(testEnv, repo, 'ship');
    assert.match((await testEnv.runCli(repo, 'deliveries')).stdout, /held.*yourturn allow/s);
    assert.equal(received.length, 0);
    await testEnv.runCliJson(repo, 'allow');
    assert.equal((await waitForAttempts(1)).state, 'failed');
  });

  it('retries until a missing secret is set, never prints it, and escapes Slack mentions', async () => {
    const { url, received } = await startEndpoint();
    await createNotifyingProject(['slack: secret:TEAM']);
    await startAndSubmitRun(
      testEnv,
      repo,
      'ship',
      `<!channel> <https://example.com|safe> ${'&'.repeat(4000)}`,
    );
    assert.match((await waitForAttempts(1)).attempts[0].detail, /"TEAM" is not set/);
    await setSecret('TEAM', `\uFEFF${url}\r\n`);
    await waitForSentDelivery();
    const { blocks } = JSON.parse(received[0].body);
    assert.doesNotMatch(received[0].body, /[<>]/);
    assert.ok(blocks.every((block) => block.text.type === 'plain_text' && block.text.text.length <= 3000));
    assert.match(blocks[1].text.text, /^&lt;!channel&gt;.*&amp;…$/);
    const log = readFileSync(path.join(testEnv.home, 'runner.log'), 'utf8');
    for (const args of [['export'], ['deliveries', '--json'], ['secret', 'list']])
      assert.doesNotMatch((await testEnv.runCli(repo, ...args)).stdout + log, /hush-hush/);
    assert.deepEqual(await testEnv.runCliJson(repo, 'secret', 'list'), ['TEAM']);
    await testEnv.runCliJson(repo, 'secret', 'remove', 'TEAM');
    await expectCliError(testEnv, repo, 2, 'secret', 'remove', 'TEAM');
    await expectCliError(testEnv, repo, 2, 'secret', 'set', 'EMPTY');
  });

  it('prevents email header injection, and reports a failed login without the password', async () => {
    const { host, received } = await startMailServer();
    await createNotifyingProject(
      ['{ email: reviewer@example.com, on: waiting }'],
      'title: Ship {{ input.context }}',
    );
    await setSecret('smtp', `smtp://sender%40example.com:hush-hush@${host}`);
    await testEnv.runCliJson(repo, 'run', 'ship', '--context', 'it\r\nBcc: other@example.com');
    assert.equal((await waitForAttempts(1)).attempts[0].detail, 'The mail server refused the login (535).');
    await setSecret('smtp', `smtp://sender%40example.com:p%40ss@${host}`);
    await waitForSentDelivery();
    const [{ from, to, message }] = received;
    assert.deepEqual([from, to], ['sender@example.com', ['reviewer@example.com']]);
    assert.match(message, /^Subject: Waiting: Ship it/m);
    assert.doesNotMatch(message, /^Bcc/m);
  });

  it('reports an unreachable server', async () => {
    const { host } = await startMailServer();
    await new Promise((resolve) => servers.pop().close(resolve));
    await createNotifyingProject(['email: reviewer@example.com', `webhook: http://${host}`]);
    await setSecret('smtp', `smtp://${host}`);
    await startAndSubmitRun(testEnv, repo, 'ship');
    await waitUntil(async () =>
      assert.match(
        (await testEnv.runCli(repo, 'deliveries')).stdout,
        /connection was refused.*could not be reached/s,
      ),
    );
  });

  it('prompts for a secret in a terminal without echoing it', async () => {
    const { url, received } = await startEndpoint();
    await createNotifyingProject(['slack: secret:TEAM']);
    const { screen } = await runCliInTerminal(testEnv, repo, ['secret', 'set', 'TEAM'], {
      answer: url,
      prompt: '(hidden)',
    });
    assert.equal(screen, 'Value for TEAM (hidden): \nStored TEAM.\n');
    await startAndSubmitRun(testEnv, repo, 'ship');
    await waitUntil(() => received.length === 1);
  });

  it('neither overwrites nor prints a corrupt secrets.json', async () => {
    await createNotifyingProject(['slack: secret:TEAM']);
    const file = path.join(testEnv.home, 'secrets.json');
    writeFileSync(file, '{ "named": hush }');
    assert.doesNotMatch((await expectCliError(testEnv, repo, 1, 'secret', 'signing')).message, /hush/);
    await startAndSubmitRun(testEnv, repo, 'ship');
    assert.match((await waitForAttempts(1)).attempts[0].detail, /Cannot read .*secrets\.json/);
    assert.equal(readFileSync(file, 'utf8'), '{ "named": hush }');
  });
});
