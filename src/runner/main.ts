import { writeSync } from 'node:fs';
import type { LaunchReport } from '../client/launch-runner.ts';
import { getErrorMessage, isAppError } from '../core/errors.ts';
import { findHome } from '../workspace/paths.ts';
import { startRunner } from './lifecycle/start-runner.ts';

function writeLaunchReport(report: LaunchReport): void {
  try {
    writeSync(1, `${JSON.stringify(report)}\n`);
  } catch {
    // The launching client has exited. Keep running for other clients.
  }
}

async function main(): Promise<void> {
  const runner = await startRunner(findHome(), import.meta.dirname, false);
  writeLaunchReport({ kind: runner ? 'ready' : 'locked' });
  await runner?.ended;
}

main().then(
  () => process.exit(0),
  (error: unknown) => {
    writeLaunchReport({
      kind: 'failed',
      code: isAppError(error) ? error.code : 'internal',
      message: getErrorMessage(error),
    });
    process.exit(1);
  },
);
