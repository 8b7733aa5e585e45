import assert from 'node:assert/strict';
import type { RepositoryOptions } from './repository.ts';
import {
  type LaunchOptions,
  type TestEnvironment,
  type TestRepository,
  collectOutput,
  createTestEnvironment,
  waitUntil,
} from './test-environment.ts';

/** Wraps `test` so that it runs in a new test environment. */
export const withTestEnvironment = (test: (testEnv: TestEnvironment) => Promise<void>) => async () => {
  const testEnv = createTestEnvironment();
  try {
    await test(testEnv);
  } finally {
    await testEnv.close();
  }
};

/** Builds the text of an automation file. */
export const buildStepFile = (frontMatter: string, body = 'Do it.') => `---\n${frontMatter}\n---\n${body}\n`;

export const buildSuccessorFile = (name: string, body?: string) =>
  buildStepFile(`triggers:\n  - finished: ${name}`, body);

export const getAutomationPath = (name: string) => `.automations/${name}.md`;

export const TWO_STEP_CHAIN = {
  prepare: 'Prepare it.\n',
  publish: buildSuccessorFile('prepare', 'Publish it.'),
};

/** Creates a repository with `automations`, keyed by name. */
export function createProject(
  testEnv: TestEnvironment,
  name = 'app',
  automations: Record<string, string> = TWO_STEP_CHAIN,
  options: RepositoryOptions = {},
): TestRepository {
  const files = Object.entries(automations).map(([automation, text]) => [
    getAutomationPath(automation),
    text,
  ]);
  return testEnv.createRepository(name, {
    ...options,
    files: { ...options.files, ...Object.fromEntries(files) },
  });
}

/** Starts a run of `automation` and submits `response`. */
export async function startAndSubmitRun(
  testEnv: TestEnvironment,
  repo: TestRepository,
  automation: string,
  response = 'Done.',
) {
  const connection = testEnv.connect(repo);
  const { id } = await connection.call('runs/start', { automation, cwd: repo.path });
  return connection.call('runs/submit', { id, response }).finally(() => connection.close());
}

/** Runs the CLI with `--json`, asserts `expectedExitCode` and returns the error. */
export async function expectCliError(
  testEnv: TestEnvironment,
  repo: TestRepository,
  expectedExitCode: number,
  ...args: string[]
) {
  const { code, stdout, stderr } = await testEnv.runCli(repo, ...args, '--json');
  assert.equal(code, expectedExitCode, `yourturn ${args.join(' ')}: ${stdout}${stderr}`);
  return JSON.parse(stdout).error;
}

/** Formats each run as "automation state" for concise assertions. */
export const summarizeRuns = (runs: { automation: string; state: string }[]) =>
  runs.map(({ automation, state }) => `${automation} ${state}`);

/** Starts `yourturn serve` and waits until it listens. */
export async function startForegroundRunner(
  testEnv: TestEnvironment,
  repo: TestRepository,
  options: LaunchOptions = {},
) {
  const child = testEnv.spawnCli(repo, ['serve'], options);
  const ended = collectOutput(child);
  await waitUntil(async () => child.exitCode !== null || (await testEnv.getRunnerPid()) === child.pid);
  if (child.exitCode !== null) assert.fail((await ended).stderr);
  return { pid: child.pid, ended };
}
