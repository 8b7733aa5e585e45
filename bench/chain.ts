import assert from 'node:assert/strict';
import type { Connection } from '../src/client/connection.ts';
import { measureDuration } from './measure.ts';

export const RESPONSE = 'Tagged the release and checked the dashboards. Nothing stands in the way.';
export const SUBMIT_TARGET_MS = 1;

export const startChain = (connection: Connection, cwd: string) =>
  connection.call('runs/start', { automation: 'prepare', cwd });

/** Starts `count` runs of `automation` in batches of 100 and leaves them open. */
export async function startRuns(connection: Connection, cwd: string, automation: string, count: number) {
  const startRun = () => connection.call('runs/start', { automation, cwd });
  for (let remaining = count; remaining > 0; remaining -= 100)
    await Promise.all(Array.from({ length: Math.min(remaining, 100) }, startRun));
}

/** Completes a two-step chain. Returns the latency in ms of the submit that starts the second step. */
export async function measureSubmit(connection: Connection, cwd: string): Promise<number> {
  const { id } = await startChain(connection, cwd);
  let next: { id: string; state: string } | undefined;
  const elapsedMs = await measureDuration(async () => {
    [next] = (await connection.call('runs/submit', { id, response: RESPONSE })).started;
  });
  assert.equal(next?.state, 'waiting');
  await connection.call('runs/submit', { id: next.id, response: RESPONSE });
  return elapsedMs;
}
