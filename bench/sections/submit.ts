import { setTimeout as sleep } from 'node:timers/promises';
import { createProject } from '../../test/support/scenario.ts';
import { RESPONSE, SUBMIT_TARGET_MS, measureSubmit, startChain } from '../chain.ts';
import {
  type BenchmarkSection,
  collectSamples,
  measureDuration,
  toLatencyMeasurements,
  toMedianMeasurement,
} from '../measure.ts';

const CALLER_COUNT = 16;
const SUBMITS_PER_CALLER = 200;
/** Long enough for the runner to recheck its files and for the CPU caches to go cold. */
const PAUSE_MS = 300;

export const benchmarkSubmit: BenchmarkSection = async (testEnv) => {
  const repo = createProject(testEnv);
  const connection = testEnv.connect(repo);
  const sequentialSamples = await collectSamples(2000, () => measureSubmit(connection, repo.path));
  const pausedSamples = await collectSamples(30, async () => {
    const { id } = await startChain(connection, repo.path);
    await sleep(PAUSE_MS);
    return measureDuration(() => connection.call('runs/submit', { id, response: RESPONSE }));
  });

  const callers = await Promise.all(
    Array.from({ length: CALLER_COUNT }, async () => {
      const caller = testEnv.connect(repo);
      const runs = await Promise.all(
        Array.from({ length: SUBMITS_PER_CALLER }, () => startChain(caller, repo.path)),
      );
      return { caller, runs };
    }),
  );
  const concurrentSamples: number[] = [];
  const submitAll = async ({ caller, runs }: (typeof callers)[number]) => {
    for (const { id } of runs)
      concurrentSamples.push(
        await measureDuration(() => caller.call('runs/submit', { id, response: RESPONSE })),
      );
  };
  const totalMs = await measureDuration(() => Promise.all(callers.map(submitAll)));

  return [
    ...toLatencyMeasurements('Submit to next run waiting, new store', sequentialSamples, SUBMIT_TARGET_MS),
    toMedianMeasurement('The same after a pause, as a person answers', pausedSamples),
    ...toLatencyMeasurements(`Submit, ${CALLER_COUNT} callers at once`, concurrentSamples),
    {
      name: `Submits, ${CALLER_COUNT} callers at once`,
      value: (concurrentSamples.length / totalMs) * 1000,
      unit: '/s',
    },
  ];
};
