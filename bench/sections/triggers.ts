import { setTimeout as sleep } from 'node:timers/promises';
import { buildTriggeredStep } from '../../test/support/events.ts';
import { createProject } from '../../test/support/scenario.ts';
import {
  type TestEnvironment,
  type TestRepository,
  createTestEnvironment,
} from '../../test/support/test-environment.ts';
import {
  type BenchmarkSection,
  type Measurement,
  collectSamples,
  measureDuration,
  toMedianMeasurement,
} from '../measure.ts';
import { readCpuTimeMs } from './idle.ts';

const buildAutomations = (count: number, buildFile: (index: number) => string): Record<string, string> =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`step-${index}`, buildFile(index)]));

/** Connects to `repo` as an editor window and collects the run ids from `runs/changed`. */
async function connectWindow(testEnv: TestEnvironment, repo: TestRepository) {
  const window = testEnv.connect(repo, { watch: { window: true } });
  const seenRunIds = new Set<string>();
  let onRunsChanged = (): void => undefined;
  window.on('runs/changed', ({ runs }) => {
    for (const id of runs) seenRunIds.add(id);
    onRunsChanged();
  });
  await window.call('automations/list', { folders: [repo.path] });
  /** Milliseconds from the return of `action` until `count` more runs exist. */
  function measureUntilRuns(count: number, action: () => unknown): Promise<number> {
    const expectedCount = seenRunIds.size + count;
    action();
    return measureDuration(
      () =>
        new Promise<void>((resolve) => (onRunsChanged = () => seenRunIds.size >= expectedCount && resolve())),
    );
  }
  return { seenRunIds, measureUntilRuns };
}

/** The result includes a 100 ms debounce for git to finish writing. */
async function measureCommits(
  testEnv: TestEnvironment,
  automationCount: number,
  tagCount: number,
): Promise<Measurement> {
  const repo = createProject(testEnv, 'app', {
    ...buildAutomations(automationCount, () => buildTriggeredStep('git: commit')),
    tag: buildTriggeredStep('git: tag'),
  });
  const sha = repo.runGit('rev-parse', 'HEAD');
  const refs = Array.from({ length: tagCount }, (_, index) => `${sha} refs/tags/v${index}\n`);
  repo.write('.git/packed-refs', refs.join(''));
  const { measureUntilRuns } = await connectWindow(testEnv, repo);
  const createCommit = () => repo.runGit('commit', '--allow-empty', '--message=Work');
  const name = `Commit to its ${automationCount} runs, with ${tagCount.toLocaleString('en')} tags`;
  return toMedianMeasurement(
    name,
    await collectSamples(10, () => measureUntilRuns(automationCount, createCommit)),
  );
}

/** The result includes a 550 ms debounce for the burst to end. */
async function measureFileBurst(testEnv: TestEnvironment, fileCount: number): Promise<Measurement> {
  const repo = createProject(testEnv, 'app', { step: buildTriggeredStep('changed: "src/**"') });
  const writeAll = () => {
    for (let file = 0; file < fileCount; file++)
      repo.write(`src/${file % (fileCount / 10)}/${file}.ts`, 'changed');
  };
  writeAll();
  const { measureUntilRuns } = await connectWindow(testEnv, repo);
  const name = `Last of ${fileCount.toLocaleString('en')} changed files to their run`;
  return toMedianMeasurement(name, await collectSamples(3, () => measureUntilRuns(1, writeAll)));
}

async function measureScheduleTicks(testEnv: TestEnvironment, scheduleCount: number): Promise<Measurement[]> {
  if (process.platform !== 'linux') return [];
  const repo = createProject(
    testEnv,
    'app',
    buildAutomations(scheduleCount, (index) => buildTriggeredStep(`every: ${2 + (index % 3)}s`)),
  );
  const { seenRunIds } = await connectWindow(testEnv, repo);
  const pid = (await testEnv.getRunnerPid())!;
  const initialCpuMs = readCpuTimeMs(pid);
  await sleep(4500);
  const name = `CPU time for a tick, of ${scheduleCount.toLocaleString('en')} schedules`;
  return [{ name, value: (readCpuTimeMs(pid) - initialCpuMs) / seenRunIds.size, unit: 'ms' }];
}

/** Measures each trigger at a typical size and at 10 times that size. */
export const benchmarkTriggers: BenchmarkSection = async () => {
  const cases = [
    (testEnv: TestEnvironment, scaleFactor: number) =>
      measureCommits(testEnv, 10 * scaleFactor, 1000 * scaleFactor),
    (testEnv: TestEnvironment, scaleFactor: number) => measureFileBurst(testEnv, 1000 * scaleFactor),
    (testEnv: TestEnvironment, scaleFactor: number) => measureScheduleTicks(testEnv, 100 * scaleFactor),
  ];
  const measurements: (Measurement | Measurement[])[] = [];
  for (const measure of cases) {
    for (const scaleFactor of [1, 10]) {
      const testEnv = createTestEnvironment();
      measurements.push(await measure(testEnv, scaleFactor).finally(() => testEnv.close()));
    }
  }
  return measurements.flat();
};
