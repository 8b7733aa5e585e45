import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { createProject } from '../../test/support/scenario.ts';
import { DIST_DIRECTORY } from '../../test/support/test-environment.ts';
import {
  type BenchmarkSection,
  collectSamples,
  computePercentile,
  measureDuration,
  toMedianMeasurement,
} from '../measure.ts';

export const benchmarkCli: BenchmarkSection = async (testEnv) => {
  const repo = createProject(testEnv);
  const measureNode = (...args: string[]) =>
    measureDuration(() => execFileSync(process.execPath, args, { cwd: repo.path, env: testEnv.env }));
  const measureInbox = () => measureNode(path.join(DIST_DIRECTORY, 'cli.js'), 'inbox');
  await testEnv.runCliJson(repo, 'run', 'prepare');

  // Interleaved, so that load changes affect both measurements equally.
  const baselineSamples: number[] = [];
  const warmSamples = await collectSamples(40, async () => {
    baselineSamples.push(await measureNode('-e', '0'));
    return measureInbox();
  });
  const coldSamples = await collectSamples(10, async () => {
    await testEnv.runCliJson(repo, 'shutdown');
    return measureInbox();
  });

  const ratio = computePercentile(warmSamples, 0.5) / computePercentile(baselineSamples, 0.5);
  return [
    toMedianMeasurement('`node -e 0`', baselineSamples),
    toMedianMeasurement('`yourturn inbox`, runner up', warmSamples),
    { name: '`yourturn inbox` against `node -e 0`', value: ratio, unit: '×', atMost: 2.5 },
    toMedianMeasurement('`yourturn inbox`, starting the runner', coldSamples),
  ];
};
