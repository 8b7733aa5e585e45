import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import path from 'node:path';
import { AppError, type AppErrorCode, getErrorMessage } from '../core/errors.ts';
import { getMinimalEnvironment } from '../workspace/environment.ts';
import { createPrivateDirectory } from '../workspace/paths.ts';
import { installRuntime } from './runtime-installer.ts';

/** The JSON line that a runner prints at startup. `locked` means that another process holds the store lock. */
export type LaunchReport =
  { kind: 'ready' | 'locked' } | { kind: 'failed'; code: AppErrorCode; message: string };

export function prepareRuntime(home: string, dist: string): string {
  try {
    createPrivateDirectory(home);
    return installRuntime(home, dist);
  } catch (error) {
    throw new AppError('storage', `Cannot set up the runner in ${home}: ${getErrorMessage(error)}`);
  }
}

/** Starts a detached runner and waits until it is listening or reports that the store is locked. */
export async function launchRunner(home: string, dist: string): Promise<LaunchReport> {
  const scriptPath = path.join(prepareRuntime(home, dist), 'runner.js');
  const logFile = path.join(home, 'runner.log');
  const logDescriptor = openSync(logFile, 'a', 0o600);
  const child = spawn(process.execPath, [scriptPath], {
    cwd: home,
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'pipe', logDescriptor],
    env: { ...getMinimalEnvironment(process.env), YOURTURN_HOME: home, ELECTRON_RUN_AS_NODE: '1' },
  });
  closeSync(logDescriptor);
  child.unref();
  const report = await new Promise<LaunchReport>((resolve, reject) => {
    child.on('error', reject);
    child.on('close', (code, signal) => {
      const message = `The runner exited during startup (${signal ?? `exit code ${code}`}). See ${logFile}.`;
      resolve({ kind: 'failed', code: 'unavailable', message });
    });
    child.stdout?.once('data', (line: Buffer) => resolve(JSON.parse(line.toString()) as LaunchReport));
  });
  child.stdout?.destroy();
  if (report.kind === 'failed') throw new AppError(report.code, report.message);
  return report;
}
