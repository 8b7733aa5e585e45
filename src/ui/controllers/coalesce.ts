/** Limits a slow task, such as loading a very large Inbox, to a quarter of the elapsed time. */
const COOLDOWN_MULTIPLIER = 3;
const MAX_ADAPTIVE_COOLDOWN_MS = 2000;

export const sleep = (delayMs: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, delayMs));

/**
 * Returns a function that runs `task` immediately when idle. Calls made during a run, or during the cooldown of at
 * least `cooldownMs` after it, share one more run. Each call's promise settles with a run that started after the
 * call.
 */
export function coalesceCalls(task: () => unknown, cooldownMs: number): () => Promise<void> {
  let cooldown: Promise<unknown> = Promise.resolve();
  let pendingRun: Promise<void> | undefined;
  let startedAt = 0;
  const waitForCooldown = () =>
    sleep(
      Math.max(
        cooldownMs,
        Math.min(COOLDOWN_MULTIPLIER * (performance.now() - startedAt), MAX_ADAPTIVE_COOLDOWN_MS),
      ),
    );
  return () => {
    if (pendingRun) return pendingRun;
    const run = cooldown.then(async () => {
      pendingRun = undefined;
      startedAt = performance.now();
      await task();
    });
    pendingRun = run;
    cooldown = run.then(waitForCooldown, waitForCooldown);
    return run;
  };
}
