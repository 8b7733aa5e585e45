import assert from 'node:assert/strict';
import { createProject } from '../../test/support/scenario.ts';
import { type BenchmarkSection, collectSamples, measureDuration, toMedianMeasurement } from '../measure.ts';
import { STORED_RUN_COUNT, fillStore } from '../store.ts';

export const benchmarkInsights: BenchmarkSection = async (testEnv) => {
  const repo = createProject(testEnv);
  const connection = testEnv.connect(repo);
  await fillStore(connection, repo);
  const getInsights = () => connection.call('insights/get', { cwd: repo.path });
  assert.equal(
    (await getInsights()).reduce((sum, { runs }) => sum + runs, 0),
    STORED_RUN_COUNT,
  );
  return [
    toMedianMeasurement(
      `Insights, ${STORED_RUN_COUNT.toLocaleString('en')} runs`,
      await collectSamples(10, () => measureDuration(getInsights)),
      300,
    ),
  ];
};
