import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectMcp } from '../../test/support/mcp-client.ts';
import { createProject } from '../../test/support/scenario.ts';
import {
  type BenchmarkSection,
  collectSamples,
  measureDuration,
  toLatencyMeasurements,
  toMedianMeasurement,
} from '../measure.ts';

/** Time for the wait request to reach the runner. */
const SETTLE_MS = 50;

export const benchmarkMcp: BenchmarkSection = async (testEnv) => {
  const repo = createProject(testEnv);
  const startupSamples = await collectSamples(10, async () => {
    const start = performance.now();
    const { client } = await connectMcp(testEnv, repo);
    await client.listTools();
    const elapsedMs = performance.now() - start;
    await client.close();
    return elapsedMs;
  });

  const connection = testEnv.connect(repo);
  /** Latency from submitting the answer until `delivery` resolves. */
  async function measureDelivery(id: string, delivery: Promise<unknown>): Promise<number> {
    await sleep(SETTLE_MS);
    return measureDuration(() =>
      Promise.all([connection.call('runs/submit', { id, response: 'Yes.' }), delivery]),
    );
  }

  const agent = await connectMcp(testEnv, repo);
  const agentSamples = await collectSamples(50, async () => {
    const { id } = await agent.call('ask_person', { question: 'Go on?' });
    return measureDelivery(id, agent.call('get_answer', { id }));
  }).finally(() => agent.client.close());

  const scriptSamples = await collectSamples(20, async () => {
    const script = testEnv.spawnCli(repo, ['ask', 'Go on?']);
    await once(script.stderr, 'data');
    const [ask] = await connection.call('runs/inbox', {});
    return measureDelivery(ask!.id, once(script.stdout, 'data'));
  });

  return [
    toMedianMeasurement('From starting `yourturn mcp` to its list of tools', startupSamples, 300),
    ...toLatencyMeasurements('An answer reaches a waiting `get_answer`', agentSamples, 10),
    ...toLatencyMeasurements('An answer reaches a waiting `yourturn ask`', scriptSamples, 10),
  ];
};
