import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { readCatalog } from '../../src/workspace/overview.ts';
import { type TestPostgres, startPostgres } from './postgres.ts';
import { buildStepFile, createProject } from './scenario.ts';
import { connectToTeam, createHttpCaller, createTeam } from './team.ts';
import { createTestEnvironment, waitUntil } from './test-environment.ts';

export const ADMIN = 'admin@example.com';
export const REVIEWER = 'reviewer@example.com';
export const ORIGIN = 'git@example.com:acme/app.git';
export const scope = 'acme/app';

/** Appends `start` to the file `trace`, waits for the file `go`, then appends `end`. */
const GATED_SCRIPT = `
const fs = require('node:fs');
fs.writeFileSync('pid', String(process.pid));
fs.appendFileSync('trace', 'start\\n');
console.log('Begun');
const timer = setInterval(() => {
  if (!fs.existsSync('pid')) process.exit(1);
  if (!fs.existsSync('go')) return;
  clearInterval(timer);
  fs.appendFileSync('trace', 'end\\n');
  console.log('Ended');
}, 50);
`;
export const buildGatedStep = (extraFrontMatter = '') =>
  buildStepFile(`by: command\nrun: node gated.cjs\n${extraFrontMatter}`);

export const buildNotifyingStep = (url: string) =>
  buildStepFile(`notify:\n  - { on: waiting, webhook: "${url}" }`);

/** Returns an HTTP status that stays pending until `release` is called. */
export function createDeferredResponse() {
  let release;
  const pendingStatus = new Promise((resolve) => (release = () => resolve(200)));
  return { release, pendingStatus };
}

/** Registers hooks that share one PostgreSQL server within a `describe`. Each test gets its own database. */
export function useTeams() {
  let postgres: TestPostgres;
  const cleanups: (() => unknown)[] = [];
  before(async function () {
    this.timeout(300_000);
    postgres = await startPostgres();
  });
  afterEach(async () => {
    for (const cleanup of cleanups.splice(0).toReversed()) await cleanup();
  });
  after(() => postgres?.close());

  function registerCleanup<T extends { close: () => unknown }>(resource: T): T {
    cleanups.push(() => resource.close());
    return resource;
  }

  /** The first replica to start pushes `automations`. */
  async function setUpTeam(automations: Record<string, string>) {
    const testEnv = registerCleanup(createTestEnvironment());
    const repo = createProject(testEnv, 'app', automations, {
      origin: ORIGIN,
      files: { 'gated.cjs': GATED_SCRIPT },
    });
    const database = await postgres.createDatabase();
    const team = createTeam(testEnv, database);
    const [admin, reviewer] = await Promise.all([
      team.addMember(ADMIN, scope, '--admin'),
      team.addMember(REVIEWER),
    ]);
    const { catalog, clientCheckoutIds } = readCatalog(testEnv.home, [repo.path]);
    const files = catalog
      .getCheckout(clientCheckoutIds[0])
      .entries.map(({ name, text, named }) => ({ name, text, named }));
    let pushed;
    async function startReplica({ checkout = false, env = {} } = {}) {
      const started = await team.startReplica({ flags: checkout ? ['--checkout', repo.path] : [], env });
      const call = createHttpCaller(started.url, admin);
      await (pushed ??= call('team/push', { scope, automations: files }));
      await waitUntil(async () => (await call('automations/list')).length === files.length);
      return {
        ...started,
        call,
        callAsReviewer: createHttpCaller(started.url, reviewer),
        startRun: (automation: string) => call('runs/start', { scope, automation }),
        getHealthStatus: async () => (await fetch(`${started.url}/health`)).status,
        waitForState: (id: string, expectedState: string, timeoutMs?: number) =>
          waitUntil(async () => {
            const run = await call('runs/get', { id });
            assert.equal(run.state, expectedState, run.reason);
            return run;
          }, timeoutMs),
      };
    }
    const traceFile = path.join(repo.path, 'trace');
    const readTrace = () => (existsSync(traceFile) ? readFileSync(traceFile, 'utf8').trim().split('\n') : []);
    return { testEnv, repo, team, database, tokens: { admin, reviewer }, startReplica, readTrace };
  }

  /** Creates a member's environment with an editor window connected to `url`. */
  async function connectMember(url: string, token: string) {
    const testEnv = registerCleanup(createTestEnvironment());
    const repo = createProject(testEnv, 'app', {}, { origin: ORIGIN });
    await connectToTeam(testEnv, repo, url, token);
    const window = testEnv.connect(repo, { via: 'editor', watch: { window: true } });
    const changedIds = [];
    window.on('runs/changed', ({ runs }) => changedIds.push(...runs));
    await window.call('runs/inbox', {});
    return { window, changedIds, runCliJson: (...args) => testEnv.runCliJson(repo, ...args) };
  }

  /** Starts a notification endpoint that responds with the status from `getStatus`. */
  async function startEndpoint(getStatus: () => number | Promise<number> = () => 200) {
    const received: { id: unknown; status?: number }[] = [];
    const server = createServer(async (request, response) => {
      const entry = { id: request.resume().headers['webhook-id'], status: undefined };
      received.push(entry);
      response.writeHead((entry.status = await getStatus()), { connection: 'close' }).end();
    });
    await once(registerCleanup(server).listen(0, '127.0.0.1'), 'listening');
    return { url: `http://127.0.0.1:${server.address().port}/`, received };
  }

  /** Stops the database while `action` runs. */
  async function simulateOutage(action: () => Promise<void>): Promise<void> {
    postgres.stop();
    await action().finally(() => postgres.start());
  }

  return { setUpTeam, startEndpoint, simulateOutage, connectMember, registerCleanup };
}
