import assert from 'node:assert/strict';
import type { Params } from '../../src/protocol/methods.ts';
import { createProject } from '../../test/support/scenario.ts';
import { SUBMIT_TARGET_MS, measureSubmit, startChain } from '../chain.ts';
import {
  type BenchmarkSection,
  type Measurement,
  collectSamples,
  measureDuration,
  toLatencyMeasurements,
  toMedianMeasurement,
} from '../measure.ts';
import { RARE_SEARCH_TERM, STORED_RUN_COUNT, fillStore } from '../store.ts';

const WAITING_RUN_COUNT = 50;

export const benchmarkHistory: BenchmarkSection = async (testEnv) => {
  const repo = createProject(testEnv);
  const cwd = repo.path;
  const connection = testEnv.connect(repo);
  const { id: oldestId } = await startChain(connection, cwd);
  await connection.call('runs/submit', {
    id: oldestId,
    response: `Rolled back after the ${RARE_SEARCH_TERM} failed.`,
  });
  await fillStore(connection, repo);
  for (let openCount = 1; openCount < WAITING_RUN_COUNT; openCount++) await startChain(connection, cwd);

  const sizeLabel = `${STORED_RUN_COUNT.toLocaleString('en')} runs`;
  const measureQuery = async (name: string, query: () => Promise<unknown>): Promise<Measurement> =>
    toMedianMeasurement(`${name}, ${sizeLabel}`, await collectSamples(30, () => measureDuration(query)));
  const createListQuery = (params: Params<'runs/list'>) => () =>
    connection.call('runs/list', { cwd, limit: 50, ...params });
  assert.equal(
    (await createListQuery({ automation: 'prepare', search: RARE_SEARCH_TERM })()).at(-1)?.id,
    oldestId,
  );

  return [
    ...toLatencyMeasurements(
      `Submit to next run waiting, ${sizeLabel}`,
      await collectSamples(2000, () => measureSubmit(connection, cwd)),
      SUBMIT_TARGET_MS,
    ),
    await measureQuery(`Inbox of ${WAITING_RUN_COUNT}`, () => connection.call('runs/inbox', {})),
    await measureQuery('Automations with their counts', () =>
      connection.call('automations/list', { folders: [cwd] }),
    ),
    await measureQuery('History of the repository, a page', createListQuery({})),
    await measureQuery('History of one automation, a page', createListQuery({ automation: 'publish' })),
    await measureQuery('History in a state that no run has', createListQuery({ state: 'failed' })),
    await measureQuery('Search, a common word', createListQuery({ search: 'dashboards' })),
    await measureQuery('Search, a word in the oldest run', createListQuery({ search: RARE_SEARCH_TERM })),
    await measureQuery('Run page', () => connection.call('runs/page', { id: oldestId })),
  ];
};
