import assert from 'node:assert/strict';
import { buildStepFile, createProject } from '../../test/support/scenario.ts';
import { RESPONSE, startChain } from '../chain.ts';
import {
  type BenchmarkSection,
  type Measurement,
  collectSamples,
  measureDuration,
  toLatencyMeasurements,
  toMedianMeasurement,
} from '../measure.ts';

const QUEUED_RUN_COUNT = 300;
const MIB = 1024 * 1024;

const buildLogStep = (bytes: number): string =>
  buildStepFile(`by: command\nrun: yes 'A line of a log.' | head -c ${bytes}`);

const AUTOMATIONS = {
  prepare: 'Prepare it.',
  publish: buildStepFile('by: command\nrun: echo $EPOCHREALTIME\ntriggers:\n  - finished: prepare'),
  nothing: buildStepFile('by: command\nrun: "true"'),
  'log-1': buildLogStep(MIB),
  'log-10': buildLogStep(10 * MIB),
  agent: buildStepFile('by: agent\nchanges: branch\nrun: echo done > note.txt'),
};

export const benchmarkCommands: BenchmarkSection = async (testEnv) => {
  const files = Object.fromEntries(
    Array.from({ length: 1000 }, (_, index) => [`src/${index % 50}/${index}.ts`, `${index}`]),
  );
  const repo = createProject(testEnv, 'app', AUTOMATIONS, { files });
  await testEnv.runCliJson(repo, 'allow');
  const connection = testEnv.connect(repo);
  const startRun = (automation: string) => connection.call('runs/start', { automation, cwd: repo.path });
  async function waitUntilDone({ id }: { id: string }) {
    const run = await connection.call('runs/wait', { id });
    assert.equal(run.state, 'done', run.reason ?? '');
    return run;
  }

  /**
   * Milliseconds from submitting an answer to the first line of the next command, using the timestamp that the
   * command prints.
   */
  async function measureStartDelay(): Promise<number> {
    const { id } = await startChain(connection, repo.path);
    const sentAt = performance.timeOrigin + performance.now();
    const { started } = await connection.call('runs/submit', { id, response: RESPONSE });
    return Number((await waitUntilDone(started[0]!)).summary.replace(',', '.')) * 1000 - sentAt;
  }

  async function measureLogRead(mebibytes: number): Promise<Measurement> {
    const { id } = await waitUntilDone(await startRun(`log-${mebibytes}`));
    async function readLog(offset = 0): Promise<void> {
      const slice = await connection.call('runs/log', { id, offset });
      if (!slice.ended) await readLog(slice.offset);
    }
    return toMedianMeasurement(
      `Reading a stored log of ${mebibytes} MiB`,
      await collectSamples(5, () => measureDuration(readLog)),
    );
  }

  const delays = await collectSamples(200, measureStartDelay);
  const queueMs = await measureDuration(async () => {
    const queued = await Promise.all(Array.from({ length: QUEUED_RUN_COUNT }, () => startRun('nothing')));
    await waitUntilDone(queued.at(-1)!);
  });
  const agentSamples = await collectSamples(10, () =>
    measureDuration(async () => waitUntilDone(await startRun('agent'))),
  );
  return [
    ...toLatencyMeasurements('Answer to its command running', delays, 20),
    {
      name: `Commands worked off a queue of ${QUEUED_RUN_COUNT}`,
      value: (QUEUED_RUN_COUNT * 1000) / queueMs,
      unit: '/s',
    },
    toMedianMeasurement("An agent's worktree and commit, with 1,000 files", agentSamples),
    await measureLogRead(1),
    await measureLogRead(10),
  ];
};
