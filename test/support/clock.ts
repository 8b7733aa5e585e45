import { renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { TestEnvironment } from './test-environment.ts';

/**
 * Creates an adjustable wall clock for a runner started with `env`. Timers use real time, as across a system suspend.
 */
export function createClock(testEnv: TestEnvironment, startTime: string) {
  const offsetFile = path.join(testEnv.root, 'clock-shift');
  function setTime(time: string): void {
    writeFileSync(`${offsetFile}.new`, String(Date.parse(time) - Date.now()));
    renameSync(`${offsetFile}.new`, offsetFile);
  }
  setTime(startTime);
  const preload = JSON.stringify(path.join(import.meta.dirname, 'shifted-clock.cjs'));
  return { setTime, env: { NODE_OPTIONS: `--require ${preload}`, CLOCK_SHIFT_FILE: offsetFile, TZ: 'UTC' } };
}
