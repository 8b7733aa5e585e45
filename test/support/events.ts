import { createProject } from './scenario.ts';
import { type TestEnvironment, type TestRepository, waitUntil } from './test-environment.ts';

/** Builds a person step with `triggers`, each the content of a YAML flow mapping. */
export const buildTriggeredStep = (...triggers: string[]) =>
  `---\ntriggers:\n${triggers.map((trigger) => `  - { ${trigger} }\n`).join('')}---\nLook.\n`;

/** Creates a repository with `automations` committed, and a connection that keeps its runner alive. */
export async function createWatchedProject(
  testEnv: TestEnvironment,
  automations: Record<string, string>,
  options = {},
) {
  const repo = createProject(testEnv, 'app', automations, options);
  const connection = testEnv.connect(repo);
  await connection.call('runner/status', {});
  await testEnv.runCliJson(repo, 'list');
  return { repo, connection };
}

/** Waits until `automation` has at least `minCount` runs, and returns their events, oldest first. */
export function waitForEvents(
  testEnv: TestEnvironment,
  repo: TestRepository,
  automation: string,
  minCount: number,
) {
  return waitUntil(async () => {
    const rows = await testEnv.callRunner(repo, 'runs/list', { cwd: repo.path, automation });
    if (rows.length < minCount)
      throw new Error(`Expected at least ${minCount} runs of ${automation}, got ${rows.length}.`);
    const connection = testEnv.connect();
    const runs = await Promise.all(rows.map(({ id }) => connection.call('runs/get', { id })));
    connection.close();
    return runs.reverse().map((run) => run.input.event);
  });
}

/** Waits until exactly one run in `repo` is held. */
export function waitForHeldRun(testEnv: TestEnvironment, repo: TestRepository) {
  return waitUntil(
    async () => (await testEnv.callRunner(repo, 'runs/list', { cwd: repo.path, state: 'held' })).length === 1,
  );
}
