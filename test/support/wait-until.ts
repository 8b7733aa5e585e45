import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Polls `condition` until it neither throws nor returns `false`, and returns its value. Rethrows after `timeoutMs`.
 */
export async function waitUntil<T>(condition: () => T | Promise<T>, timeoutMs = 20_000): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    try {
      const value = await condition();
      if (value === false)
        throw new Error(`Condition still false after ${timeoutMs} ms: ${condition.toString()}`);
      return value;
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await sleep(50);
    }
  }
}
