import { setTimeout as sleep } from 'node:timers/promises';

export const RESPONSE = 'Tagged the release and checked the dashboards. Nothing stands in the way. '
  .repeat(3)
  .slice(0, 200);
export const CALLER_COUNT = 16;

async function measureDuration(operation) {
  const start = performance.now();
  await operation();
  return performance.now() - start;
}

/**
 * The workload for every tool: in a chain of two person steps, submit 200 bytes and wait until the next step is
 * waiting with that input. A caller implements `startChain()` and `handOff(id, text)`, which returns that input.
 */
export async function benchmarkHandOff(createCaller, sampleCount) {
  async function verifyHandOff(caller, id) {
    if ((await caller.handOff(id, RESPONSE)) !== RESPONSE)
      throw new Error('The next step did not receive the submitted response.');
  }
  const firstCaller = await createCaller();
  const latencies = [];
  for (let count = -Math.ceil(sampleCount / 2); count < sampleCount; count++) {
    const id = await firstCaller.startChain();
    const elapsedMs = await measureDuration(() => verifyHandOff(firstCaller, id));
    if (count >= 0) latencies.push(elapsedMs);
  }
  latencies.sort((a, b) => a - b);

  const samplesPerCaller = Math.ceil(sampleCount / CALLER_COUNT);
  const callers = await Promise.all(
    Array.from({ length: CALLER_COUNT }, async () => {
      const [caller, ids] = [await createCaller(), []];
      while (ids.length < samplesPerCaller) ids.push(await caller.startChain());
      return { caller, ids };
    }),
  );
  const elapsedMs = await measureDuration(() =>
    Promise.all(
      callers.map(async ({ caller, ids }) => {
        for (const id of ids) await verifyHandOff(caller, id);
      }),
    ),
  );
  return {
    p50: latencies[Math.ceil(sampleCount * 0.5) - 1],
    p99: latencies[Math.ceil(sampleCount * 0.99) - 1],
    rate: (samplesPerCaller * CALLER_COUNT * 1000) / elapsedMs,
  };
}

/**
 * Entry point of a peer process. `race N` prints the results for N samples; `idle` prints a line when the first step
 * is waiting, then sleeps.
 */
export async function runPeer(caller) {
  if (process.argv[2] === 'race')
    console.log(JSON.stringify(await benchmarkHandOff(() => caller, Number(process.argv[3]))));
  else {
    const id = await caller.startChain();
    console.log('waiting');
    await caller.handOff(id, RESPONSE);
    await sleep(60_000);
  }
  process.exit(0);
}
