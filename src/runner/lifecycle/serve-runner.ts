import { setTimeout as sleep } from 'node:timers/promises';
import { AppError } from '../../core/errors.ts';
import { RpcSocket } from '../../protocol/rpc-socket.ts';
import { getSocketPath } from '../../protocol/socket-path.ts';
import type { RunnerStatus } from '../../protocol/views.ts';
import type { ListenAddress } from '../triggers/webhook/listener.ts';
import { startRunner } from './start-runner.ts';

const STATUS_TIMEOUT_MS = 10_000;

/** Asks the on-demand runner of `home` to shut down, and waits until it does. */
async function stopOnDemandRunner(home: string): Promise<void> {
  const socket = await RpcSocket.open(getSocketPath(home));
  if (!socket) return sleep(20);
  const timer = setTimeout(() => socket.close(), STATUS_TIMEOUT_MS);
  try {
    const status = await socket.call('runner/status', {});
    if (status.serving)
      throw new AppError('conflict', `\`yourturn serve\` is already running, as process ${status.pid}.`);
    // No timeout from here on: the runner first finishes its running commands.
    clearTimeout(timer);
    await socket.call('runner/shutdown', { whenFree: true });
    await socket.closed;
  } finally {
    clearTimeout(timer);
    socket.close();
  }
}

/** Runs the runner in this process until shutdown. */
export async function serveRunner({
  home,
  dist,
  listen,
  onReady,
}: {
  home: string;
  dist: string;
  /** Address of the webhook listener. */
  listen?: ListenAddress;
  onReady: (status: RunnerStatus) => void;
}): Promise<void> {
  for (let attempt = 0; attempt < 200; attempt++) {
    const runner = await startRunner(home, dist, true, listen);
    if (runner) {
      onReady(runner.status);
      return runner.ended;
    }
    await stopOnDemandRunner(home);
  }
  throw new AppError('unavailable', `The store in ${home} is locked by a process that is not responding.`);
}
