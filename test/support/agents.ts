import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import path from 'node:path';
import { createProject } from './scenario.ts';
import { type TestEnvironment, waitUntil } from './test-environment.ts';

export const buildAutomationFile = (frontMatter: object, body = 'Do it.') =>
  `---\n${Object.entries(frontMatter)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
    .join('')}---\n${body}\n`;

/** Creates a repository with its automations allowed, and returns helpers for its runs. */
export async function createAllowedProject(
  testEnv: TestEnvironment,
  automations: Record<string, string>,
  files = {},
) {
  const repo = createProject(testEnv, 'app', automations, { files });
  await testEnv.runCliJson(repo, 'allow');
  const runner = testEnv.connect(repo);
  async function waitForRunEnd(id: string, expectedState = 'done') {
    const run = await runner.call('runs/wait', { id });
    assert.equal(run.state, expectedState, `${run.reason}\n${run.summary}`);
    return run;
  }
  const startRun = async (name: string) => (await testEnv.runCliJson(repo, 'run', name)).id;
  return {
    repo,
    runner,
    startRun,
    waitForRunEnd,
    runToEnd: async (name: string, expectedState = 'done') =>
      waitForRunEnd(await startRun(name), expectedState),
    getLog: async (id: string) => (await runner.call('runs/log', { id })).text,
    /** Waits until the inbox contains exactly one waiting run, and returns it. */
    waitForInboxRun: () =>
      waitUntil(async () => {
        const inbox = await runner.call('runs/inbox', {});
        assert.deepEqual(
          inbox.map((run) => run.reason ?? run.state),
          ['waiting'],
        );
        return runner.call('runs/get', { id: inbox[0].id });
      }),
  };
}

/** Writes an executable shell script and prepends its directory to the PATH of `testEnv`. */
export function installExecutable(testEnv: TestEnvironment, name: string, script: string) {
  const file = testEnv.getDirectory('bin').write(name, `#!/bin/sh\n${script}\n`);
  chmodSync(file, 0o755);
  testEnv.env.PATH = `${path.dirname(file)}${path.delimiter}${testEnv.env.PATH}`;
}
