import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { Client } from 'pg';
import { WebSocket } from 'ws';
import { openTeamSocket } from '../../src/client/team-socket.ts';
import { getDescriptor, listMethods } from '../../src/protocol/methods.ts';
import { createMachines, postMethod } from '../support/members.ts';
import { startPostgres } from '../support/postgres.ts';
import { buildStepFile, buildSuccessorFile, expectCliError } from '../support/scenario.ts';
import { createTeam } from '../support/team.ts';
import { collectOutput, waitUntil } from '../support/test-environment.ts';

const PRIVATE_AUTOMATIONS = { merger: 'Plan the takeover.', mergers: buildSuccessorFile('merger') };
const OTHER_AUTOMATIONS = {
  chores: 'Sweep.',
  listener: buildStepFile('triggers:\n  - { finished: merger, repository: "*/*" }'),
};

describe('team server access control', function () {
  this.timeout(120_000);
  const machines = createMachines();
  let postgres, database, team, host, url, lead, adminToken, outsiderToken;

  const pushFromCi = (machine, server, token, env = {}) =>
    collectOutput(
      machine.testEnv.spawnCli(machine.repo, ['push', '--server', server], {
        env: { YOURTURN_TOKEN: token, ...env },
      }),
    );

  /** Returns the contents of every table as text. */
  async function dumpDatabase() {
    const client = new Client(database);
    await client.connect();
    const { rows } = await client
      .query(`select schema_to_xml('public', true, false, '')::text as everything`)
      .finally(() => client.end());
    return rows[0].everything;
  }

  before(async () => {
    postgres = await startPostgres();
    database = await postgres.createDatabase();
    host = machines.createEnvironment();
    team = createTeam(host, database);
    adminToken = await team.addMember('lead@example.com', 'acme/app', '--admin');
    outsiderToken = await team.addMember('outsider@example.com', 'other/site', '--admin');
    ({ url } = await team.startReplica());
    lead = machines.createWithCheckout(PRIVATE_AUTOMATIONS);
    await lead.connect(url, adminToken);
    await lead.runCliJson('push');
  });

  after(async () => {
    await machines.close();
    postgres?.close();
  });

  it('returns 401 for a missing, wrong or revoked token, and closes a revoked connection', async () => {
    const revokedToken = await team.addMember('leaver@example.com');
    const socket = await waitUntil(() => openTeamSocket(url, revokedToken));
    await team.runMemberCommand('revoke', 'leaver@example.com');
    await socket.closed;
    for (const token of [undefined, 'yt_wrong', revokedToken]) {
      const { status, body } = await postMethod(url, token, 'runs/inbox');
      assert.deepEqual([status, body.error.code], [401, 'unauthorized']);
      const headers = token ? { authorization: `Bearer ${token}` } : {};
      const [error] = await once(new WebSocket(`${url.replace('http', 'ws')}/v1`, { headers }), 'error');
      assert.match(error.message, /401/);
    }
  });

  it('cancels pending waits when a member is removed from one of their projects', async () => {
    await team.addMember('both@example.com', 'other/site');
    const token = await team.addMember('both@example.com');
    const { id } = await lead.runCliJson('run', 'merger');
    const socket = await waitUntil(() => openTeamSocket(url, token));
    const pendingRejection = assert.rejects(socket.call('runs/wait', { id }));
    await socket.call('runs/get', { id });
    await team.runMemberCommand('remove', 'both@example.com', '--repository', 'acme/app');
    await socket.closed;
    await pendingRejection;
    assert.equal((await postMethod(url, token, 'runs/wait', { id })).status, 404);
    await team.runMemberCommand('remove', 'both@example.com', '--repository', 'other/site');
  });

  it('stores a token as a hash on the server and in an owner-only file on the client, and never exports it', async () => {
    const databaseDump = await dumpDatabase();
    assert.ok(!databaseDump.includes(adminToken));
    assert.ok(
      ['hex', 'base64url'].some((encoding) =>
        databaseDump.includes(
          createHash('sha256')
            .update(adminToken)
            .digest(encoding as 'hex'),
        ),
      ),
    );
    const file = path.join(lead.testEnv.home, 'teams.json');
    assert.ok(readFileSync(file, 'utf8').includes(adminToken));
    assert.equal(statSync(file).mode & 0o777, 0o600);
    for (const args of [['export'], ['connect']])
      assert.ok(!JSON.stringify(await lead.runCliJson(...args)).includes(adminToken));
  });

  it('sends no token over plain HTTP, except to loopback', async () => {
    const { code, stderr } = await collectOutput(
      lead.testEnv.spawnCli(lead.repo, ['connect', 'http://example.com'], { stdin: 'yt_unused' }),
    );
    assert.equal(code, 2);
    assert.match(stderr, /unencrypted to example\.com/);
  });

  it('serves TLS to clients that trust its certificate', async () => {
    const [cert, key] = ['cert.pem', 'key.pem'].map((file) => path.join(host.root, file));
    const opensslArgs =
      'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', [...opensslArgs.split(' '), '-out', cert!, '-keyout', key!], { stdio: 'pipe' });
    const { port, child, exited } = await team.startReplica({ flags: ['--cert', cert, '--key', key] });
    const httpsUrl = `https://127.0.0.1:${port}`;
    assert.match((await pushFromCi(lead, httpsUrl, adminToken)).stderr, /self-signed/);
    const trustedResult = await pushFromCi(
      machines.createWithCheckout(PRIVATE_AUTOMATIONS),
      httpsUrl,
      adminToken,
      {
        NODE_EXTRA_CA_CERTS: cert,
      },
    );
    assert.match(trustedResult.stdout, /Pushed 2 automations/, trustedResult.stderr);
    child.kill();
    await exited;
  });

  it('lets only admins push, and stores no token when pushing from CI', async () => {
    const memberToken = await team.addMember('member@example.com');
    const ci = machines.createWithCheckout(PRIVATE_AUTOMATIONS);
    await waitUntil(async () => (await postMethod(url, memberToken, 'team/whoami')).status === 200);
    for (const [token, code] of [
      [memberToken, 4],
      ['yt_wrong', 4],
      [outsiderToken, 2],
      ['', 2],
      [adminToken, 0],
    ])
      assert.equal((await pushFromCi(ci, url, token)).code, code);
    assert.deepEqual(await ci.runCliJson('connect'), []);
    ci.repo.write('.automations/broken.md', buildStepFile('by: nobody'));
    assert.match((await pushFromCi(ci, url, adminToken)).stderr, /Nothing was pushed/);
  });

  it("manages secrets through a replica's local socket, but not with a member's token", async () => {
    const env = { YOURTURN_HOME: path.join(host.home, `replica-${new URL(url).port}`) };
    const runCliOnReplica = (...args) =>
      collectOutput(host.spawnCli({ path: host.root }, args, { env, stdin: 'value' }));
    assert.equal((await runCliOnReplica('secret', 'set', 'acme/app/chat')).code, 0);
    assert.deepEqual(JSON.parse((await runCliOnReplica('secret', 'list', '--json')).stdout), [
      'acme/app/chat',
    ]);
    const exported = await runCliOnReplica('export');
    assert.deepEqual([exported.code, /"kind":"(secrets|member)"/.test(exported.stdout)], [0, false]);
    assert.equal((await postMethod(url, adminToken, 'secrets/list')).status, 403);
  });

  it('stores drafts only on the client', async () => {
    const { id } = await lead.runCliJson('run', 'merger');
    const connection = lead.testEnv.connect(lead.repo);
    const draft = { response: 'Half a thought', fields: {}, ticks: [] };
    await connection.call('drafts/save', { id, draft });
    assert.deepEqual((await connection.call('runs/page', { id })).draft, draft);
    assert.equal((await postMethod(url, adminToken, 'runs/page', { id })).body.draft, null);
    assert.equal((await postMethod(url, adminToken, 'drafts/save', { id, draft })).status, 403);
    assert.ok(!(await dumpDatabase()).includes(draft.response));
  });

  it('leaks no data to a member of another project through any method or notification', async () => {
    const outsider = machines.createWithCheckout(OTHER_AUTOMATIONS, 'other/site');
    await outsider.connect(url, outsiderToken);
    await outsider.runCliJson('push');
    const socket = await openTeamSocket(url, outsiderToken);
    const notifications: unknown[] = [];
    socket.rpc.onNotification((name, value) => void notifications.push([name, value]));
    await socket.rpc.sendRequest('session/watch', {});

    const firstRun = await lead.runCliJson('run', 'merger');
    const file = { id: firstRun.id, name: 'takeover.txt', base64: 'aGk=' };
    const attachment = (await postMethod(url, adminToken, 'attachments/add', file)).body.id;
    const [secondRun] = (await lead.runCliJson('submit', firstRun.id, '-m', 'The takeover is on.')).started;
    const ownRun = await outsider.runCliJson('run', 'chores');
    await waitUntil(() => JSON.stringify(notifications).includes(ownRun.id));
    socket.close();

    const secrets = [
      firstRun.id,
      secondRun.id,
      firstRun.scope,
      attachment,
      'takeover',
      'mergers',
      'acme/app',
      'lead@',
    ];
    const commonParams = {
      name: 'a',
      base64: '',
      task: 'a',
      status: 'done',
      to: 'a',
      paused: false,
      attachment,
    };
    const paramVariants = [
      {},
      { id: secondRun.id },
      { id: secondRun.id.slice(0, -1) },
      { id: ownRun.id },
      { chain: firstRun.id },
      { before: secondRun.id },
      { search: 'takeover' },
      { scope: 'acme/app', automation: 'merger' },
      { scope: firstRun.scope, automation: 'merger' },
      { scope: 'other/site' },
      { scope: 'other/site', automation: 'listener' },
      { scope: 'other/site', automation: 'mergerz' },
      { cwd: lead.repo.path, folders: [lead.repo.path], all: true },
    ];
    for (const method of listMethods()) {
      const { team: access } = getDescriptor(method);
      if (access === 'local-only') continue;
      for (const variant of paramVariants) {
        if (method === 'runs/wait' && variant.id === ownRun.id) continue;
        const params = { ...commonParams, ...variant };
        const { status, body } = await postMethod(url, outsiderToken, method, params);
        const [requestText, responseText] = [`${method} ${JSON.stringify(variant)}`, JSON.stringify(body)];
        assert.ok(status < 500, `${requestText}: ${responseText}`);
        // An error message may echo the request parameters.
        const sentParams = status === 200 ? '' : JSON.stringify(params);
        assert.deepEqual(
          secrets.filter((secret) => responseText.includes(secret) && !sentParams.includes(secret)),
          [],
          `${requestText}: ${responseText}`,
        );
        if (access.scope === 'run' && variant.id === secondRun.id) assert.equal(status, 404, requestText);
      }
    }
    assert.deepEqual(
      secrets.filter((secret) => JSON.stringify(notifications).includes(secret)),
      [],
    );

    const unknownId = 'z'.repeat(secondRun.id.length);
    const [hiddenRunError, missingRunError] = await Promise.all(
      [secondRun.id, unknownId].map((id) => expectCliError(outsider.testEnv, outsider.repo, 2, 'show', id)),
    );
    assert.equal(hiddenRunError.message.replace(secondRun.id, unknownId), missingRunError.message);
    assert.equal((await lead.runCliJson('show', secondRun.id)).state, 'waiting');
  });
});
