import assert from 'node:assert/strict';
import path from 'node:path';
import { Client } from 'pg';
import { buildTriggeredStep } from '../support/events.ts';
import { startGitHub } from '../support/github.ts';
import { scope, useTeams } from '../support/replicas.ts';
import { buildStepFile } from '../support/scenario.ts';
import { createHttpCaller } from '../support/team.ts';
import { collectOutput, waitUntil } from '../support/test-environment.ts';

const OTHER_PROJECT = 'other/site';
const NOTIFYING_STEP = buildStepFile('notify:\n  - { on: waiting, webhook: "secret:CHAT" }');

describe('project isolation on a team server', function () {
  this.timeout(120_000);
  const { setUpTeam, startEndpoint, registerCleanup } = useTeams();

  const createSecretCommand =
    (testEnv, { port }) =>
    (args, stdin?) => {
      const env = { YOURTURN_HOME: path.join(testEnv.home, `replica-${port}`) };
      return collectOutput(testEnv.spawnCli({ path: testEnv.root }, ['secret', ...args], { env, stdin }));
    };

  /** Creates a second project and pushes `text` as its automation "it". Returns a caller with its admin's token. */
  async function pushOtherProject(team, { url }, text) {
    const callMethod = createHttpCaller(
      url,
      await team.addMember('outsider@example.com', OTHER_PROJECT, '--admin'),
    );
    await waitUntil(() =>
      callMethod('team/push', { scope: OTHER_PROJECT, automations: [{ name: 'it', text, named: {} }] }),
    );
    return callMethod;
  }

  /** Starts a run in `project` and returns the detail of its notification's first delivery attempt. */
  async function getFirstAttemptDetail(callMethod, project) {
    const { id } = await callMethod('runs/start', { scope: project, automation: 'it' });
    return waitUntil(async () => (await callMethod('deliveries/list', { id }))[0].attempts[0].detail);
  }

  it('resolves secrets per project', async () => {
    const { testEnv, team, startReplica } = await setUpTeam({ it: NOTIFYING_STEP });
    const [server, ownEndpoint, otherEndpoint] = await Promise.all([
      startReplica(),
      startEndpoint(),
      startEndpoint(),
    ]);
    const runSecretCommand = createSecretCommand(testEnv, server);
    assert.equal((await runSecretCommand(['set', 'CHAT'], ownEndpoint.url)).code, 0);
    const callOtherProject = await pushOtherProject(team, server, NOTIFYING_STEP);
    assert.match(
      await getFirstAttemptDetail(callOtherProject, OTHER_PROJECT),
      /secret set other\/site\/CHAT/,
    );
    assert.equal(await getFirstAttemptDetail(server.call, scope), '200 OK');

    for (const [name, expectedError] of [
      ['CHAT', /belongs to one project/],
      ['no/such/CHAT', /Project "no\/such" not found/],
      ['other/site/smtp', /one server/],
    ])
      assert.match((await runSecretCommand(['set', name], otherEndpoint.url)).stderr, expectedError);
    await runSecretCommand(['set', 'Other/Site/chat'], otherEndpoint.url);
    await waitUntil(() => otherEndpoint.received.length === 1);
    assert.equal(ownEndpoint.received.length, 1);
  });

  it('migrates unscoped secrets to projects, so that a later push cannot gain access to them', async () => {
    const { testEnv, team, database, startReplica } = await setUpTeam({ it: NOTIFYING_STEP });
    const [oldReplica, ownEndpoint] = await Promise.all([startReplica(), startEndpoint()]);
    await pushOtherProject(team, oldReplica, 'Quiet.');
    oldReplica.child.kill();
    await oldReplica.exited;
    const namedSecrets = ['CHAT', 'SPARE', 'smtp'].map((name) => ({ name, value: ownEndpoint.url }));
    const client = new Client(database);
    await client.connect();
    await client
      .query(`insert into records (kind, owner, key, value) values ('secrets', '', '', $1)`, [
        JSON.stringify({ named: namedSecrets, webhooks: {} }),
      ])
      .finally(() => client.end());

    const server = await startReplica();
    assert.deepEqual(JSON.parse((await createSecretCommand(testEnv, server)(['list', '--json'])).stdout), [
      'acme/app/CHAT',
      'acme/app/SPARE',
      'other/site/SPARE',
      'smtp',
    ]);
    assert.match(
      await getFirstAttemptDetail(await pushOtherProject(team, server, NOTIFYING_STEP), OTHER_PROJECT),
      /is not set/,
    );
    assert.equal(await getFirstAttemptDetail(server.call, scope), '200 OK');
  });

  it("polls another project's repository with the server's token only if every member has access", async () => {
    const github = registerCleanup(await startGitHub());
    const { team, startReplica } = await setUpTeam({ it: 'Quiet.' });
    const server = await startReplica({ env: { GITHUB_API_URL: github.url, GH_TOKEN: 'ghp_theServers' } });
    const callOtherProject = await pushOtherProject(
      team,
      server,
      buildTriggeredStep('github: issue-opened, repository: Acme/App'),
    );
    assert.match(JSON.stringify(await callOtherProject('automations/list')), /Acme\/App is not watched/);
    assert.deepEqual(github.requests, []);
    await team.addMember('outsider@example.com');
    await waitUntil(() => github.requests.length > 0);
  });
});
