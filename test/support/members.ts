import { createProject } from './scenario.ts';
import { connectToTeam } from './team.ts';
import { type TestEnvironment, createTestEnvironment } from './test-environment.ts';

const getOriginUrl = (label: string) => `https://example.com/${label}.git`;

/** Calls `method` over HTTP and returns the status and body. */
export async function postMethod(
  url: string,
  token: string | undefined,
  method: string,
  params: object = {},
) {
  const response = await fetch(`${url}/v1/${method}`, {
    method: 'POST',
    headers: token === undefined ? {} : { authorization: `Bearer ${token}` },
    body: JSON.stringify(params),
  });
  return { status: response.status, body: JSON.parse(await response.text()) };
}

/** Returns a factory for simulated user machines. `close` closes all of them. */
export function createMachines() {
  const testEnvs: TestEnvironment[] = [];
  const machines = {
    createEnvironment(): TestEnvironment {
      testEnvs.push(createTestEnvironment());
      return testEnvs.at(-1)!;
    },

    /** Creates a machine with a checkout of the repository `label`. */
    createWithCheckout(automations: Record<string, string>, label = 'acme/app') {
      const testEnv = machines.createEnvironment();
      const repo = createProject(testEnv, 'app', automations, { origin: getOriginUrl(label) });
      return {
        testEnv,
        repo,
        runCli: (...args: string[]) => testEnv.runCli(repo, ...args),
        runCliJson: (...args: string[]) => testEnv.runCliJson(repo, ...args),
        connect: (url: string, token: string) => connectToTeam(testEnv, repo, url, token),
      };
    },

    close: () => Promise.all(testEnvs.map((testEnv) => testEnv.close())),
  };
  return machines;
}
