import assert from 'node:assert/strict';
import { once } from 'node:events';
import { findFreePort } from './postgres.ts';
import { type TestEnvironment, type TestRepository, collectOutput } from './test-environment.ts';

/** Returns helpers for a team server on `database`. Closing `testEnv` kills its replicas. */
export function createTeam(testEnv: TestEnvironment, database: string) {
  const workingDirectory = { path: testEnv.root };
  return {
    /** Returns the member's token. */
    async addMember(email: string, repository = 'acme/app', ...flags: string[]): Promise<string> {
      return (
        await testEnv.runCliJson(
          workingDirectory,
          'member',
          'add',
          email,
          '--repository',
          repository,
          '--database',
          database,
          ...flags,
        )
      ).token;
    },

    runMemberCommand: (...args: string[]) =>
      testEnv.runCliJson(workingDirectory, 'member', ...args, '--database', database),

    async startReplica({ port = 0, flags = [] as string[], env = {} } = {}) {
      port ||= await findFreePort();
      const child = testEnv.spawnCli(
        workingDirectory,
        ['serve', '--database', database, '--listen', `127.0.0.1:${port}`, ...flags],
        { env },
      );
      let log = '';
      child.stderr.on('data', (chunk) => (log += chunk));
      const exited = once(child, 'exit');
      await Promise.race([once(child.stdout, 'data'), exited]);
      assert.equal(child.exitCode, null, log);
      return { url: `http://127.0.0.1:${port}`, port, child, exited, getLog: () => log };
    },
  };
}

/** Connects the user of `testEnv` to the team server at `url` through the CLI. */
export async function connectToTeam(
  testEnv: TestEnvironment,
  repo: TestRepository,
  url: string,
  token: string,
): Promise<void> {
  const { code, stderr } = await collectOutput(
    testEnv.spawnCli(repo, ['connect', url], { env: { YOURTURN_TOKEN: token } }),
  );
  assert.equal(code, 0, stderr);
}

/**
 * Returns a function that calls a replica over HTTP with `token`. An error response is thrown with its `status` and
 * `code`.
 */
export function createHttpCaller(url: string, token: string) {
  return async (method: string, params: object = {}) => {
    const response = await fetch(`${url}/v1/${method}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, connection: 'close' },
      body: JSON.stringify(params),
    });
    const body = await response.json();
    if (response.ok) return body;
    throw Object.assign(new Error(body.error.message), body.error, { status: response.status });
  };
}
