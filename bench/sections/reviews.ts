import assert from 'node:assert/strict';
import { buildStepFile, buildSuccessorFile, createProject } from '../../test/support/scenario.ts';
import { RESPONSE } from '../chain.ts';
import { type BenchmarkSection, collectSamples, measureDuration, toMedianMeasurement } from '../measure.ts';

const LONG_CHAIN_RUN_COUNT = 1000;

/** Two steps that trigger each other produce a chain of any length. */
const LOOP = {
  draft: buildSuccessorFile('review'),
  review: buildStepFile('by: reviewer\ntriggers: { finished: draft }'),
};

export const benchmarkReviews: BenchmarkSection = async (testEnv) => {
  const repo = createProject(testEnv, 'app', LOOP);
  const connection = testEnv.connect(repo);
  const startDraft = async () =>
    (await connection.call('runs/start', { automation: 'draft', cwd: repo.path })).id;

  /** Submits the run `draftId`, then measures the approval of its review. */
  async function measureRound(draftId: string): Promise<{ ms: number; next: string }> {
    const [review] = (await connection.call('runs/submit', { id: draftId, response: RESPONSE })).started;
    let next: string | undefined;
    const ms = await measureDuration(async () => {
      next = (await connection.call('runs/approve', { id: review!.id })).started[0]?.id;
    });
    assert.ok(next);
    return { ms, next };
  }

  let lastDraftId = await startDraft();
  async function extendChain(): Promise<number> {
    const { ms, next } = await measureRound(lastDraftId);
    lastDraftId = next;
    return ms;
  }
  for (let runCount = 0; runCount < LONG_CHAIN_RUN_COUNT; runCount += 2) await extendChain();

  // Interleaved, so that both see the same load.
  const shortSamples: number[] = [];
  const longSamples = await collectSamples(100, async () => {
    shortSamples.push((await measureRound(await startDraft())).ms);
    return extendChain();
  });
  const shortChain = toMedianMeasurement(
    'Approval in a chain of 2 runs',
    shortSamples.slice(-longSamples.length),
  );
  const longChain = toMedianMeasurement('Approval in a chain of over 1,000 runs', longSamples);
  return [
    shortChain,
    longChain,
    { name: 'Long chain against short', value: longChain.value / shortChain.value, unit: '×', atMost: 2 },
  ];
};
