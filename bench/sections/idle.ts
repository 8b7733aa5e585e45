import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildTriggeredStep } from '../../test/support/events.ts';
import {
  TWO_STEP_CHAIN,
  buildStepFile,
  createProject,
  startAndSubmitRun,
} from '../../test/support/scenario.ts';
import {
  type TestEnvironment,
  createTestEnvironment,
  waitUntil,
} from '../../test/support/test-environment.ts';
import { startRuns } from '../chain.ts';
import type { BenchmarkSection, Measurement } from '../measure.ts';

/** V8 runs several garbage collections after the last activity before it becomes idle. */
const SETTLE_SECONDS = 60;
const MEASURE_SECONDS = 15;

/** CPU time of the main thread of `pid`. Linux only. */
export const readCpuTimeMs = (pid: number): number =>
  Number(readFileSync(`/proc/${pid}/schedstat`, 'utf8').split(' ')[0]) / 1e6;

async function measureIdleRunner(
  testEnv: TestEnvironment,
  name: string,
  atMost?: number,
): Promise<Measurement[]> {
  const pid = (await testEnv.getRunnerPid())!;
  await sleep(SETTLE_SECONDS * 1000);
  const kibibytes = Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)], { encoding: 'utf8' }));
  const memory = { name: `${name}, resident memory`, value: (kibibytes * 1024) / 1e6, unit: 'MB', atMost };
  if (process.platform !== 'linux') return [memory];
  const initialCpuMs = readCpuTimeMs(pid);
  await sleep(MEASURE_SECONDS * 1000);
  return [
    memory,
    {
      name: `${name}, CPU time in ${MEASURE_SECONDS} s`,
      value: readCpuTimeMs(pid) - initialCpuMs,
      unit: 'ms',
    },
  ];
}

/** One connected window, one waiting run and a daily schedule. */
const measureTypicalLoad: BenchmarkSection = async (testEnv) => {
  const repo = createProject(testEnv, 'app', {
    ...TWO_STEP_CHAIN,
    daily: buildStepFile('triggers:\n  - every: 1d'),
  });
  await testEnv.connect(repo, { watch: { window: true } }).call('runner/status', {});
  await startAndSubmitRun(testEnv, repo, 'prepare');
  return measureIdleRunner(testEnv, 'Idle runner', 80);
};

const measureDeadlines: BenchmarkSection = async (testEnv) => {
  const repo = createProject(testEnv, 'app', {
    review: buildStepFile('by: reviewer\ndeadline: { after: 1d, then: reject }'),
  });
  await startRuns(testEnv.connect(repo), repo.path, 'review', 10_000);
  return measureIdleRunner(testEnv, 'With 10,000 deadlines');
};

/** Every file matches the glob of a `changed` trigger. The automation also has a `git` trigger. */
const measureFileWatching: BenchmarkSection = async (testEnv) => {
  const repo = createProject(testEnv, 'app', { step: buildTriggeredStep('changed: "**"', 'git: commit') });
  for (let directory = 0; directory < 5000; directory++)
    for (let file = 0; file < 20; file++)
      repo.write(`src/${directory % 50}/${directory}/file-${file}.ts`, '');
  await testEnv.connect(repo, { watch: { window: true } }).call('runner/status', {});
  const measurements = await measureIdleRunner(testEnv, 'Watching 100,000 files');
  // Verifies that the watcher was active during the measurement.
  repo.write('src/9/9/file-0.ts', 'changed');
  await waitUntil(async () => (await testEnv.runCliJson(repo, 'runs')).length === 1);
  return measurements;
};

/** Measures three idle runners concurrently. */
export const benchmarkIdle: BenchmarkSection = async (testEnv) => {
  const runIsolated = (section: BenchmarkSection) => {
    const isolatedEnv = createTestEnvironment();
    return section(isolatedEnv).finally(() => isolatedEnv.close());
  };
  const [watcherMeasurements, ...otherMeasurements] = await Promise.all([
    runIsolated(measureFileWatching),
    measureTypicalLoad(testEnv),
    runIsolated(measureDeadlines),
  ]);
  return [...otherMeasurements.flat(), ...watcherMeasurements];
};
