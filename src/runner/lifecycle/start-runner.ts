import { chmodSync, existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { removeOlderRuntimes } from '../../client/runtime-installer.ts';
import { AppError } from '../../core/errors.ts';
import { readBuild } from '../../protocol/build-info.ts';
import { getSocketPath } from '../../protocol/socket-path.ts';
import type { RunnerStatus } from '../../protocol/views.ts';
import { migrateDatabase } from '../../store/migrations.ts';
import { openSqlite } from '../../store/sqlite.ts';
import { createPrivateDirectory } from '../../workspace/paths.ts';
import { Runner } from '../app.ts';
import { logError } from '../logger.ts';
import { createDispatcher } from '../transports/dispatch.ts';
import { startSocketServer } from '../transports/socket-server.ts';
import type { ListenAddress } from '../triggers/webhook/listener.ts';

export interface StartedRunner {
  status: RunnerStatus;
  /** Resolves when the runner has shut down and the store is closed. */
  ended: Promise<void>;
}

/** SQLite treats an empty file as a new database, which would hide the truncation. */
function assertStoreNotTruncated(home: string, file: string): void {
  const wasUsed = existsSync(path.join(home, 'checkouts.json'));
  if (!wasUsed || statSync(file, { throwIfNoEntry: false })?.size !== 0) return;
  throw new AppError(
    'storage',
    `The store ${file} is damaged: the file is empty. Restore a backup, or remove the file to create a new store.`,
  );
}

export function handleSignals({ idleShutdown }: Pick<Runner, 'idleShutdown'>): void {
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(signal, () => idleShutdown.shutDown());
  // Ignore SIGXFSZ, so that a write past the file size limit fails with an error instead of killing the process.
  process.on('SIGXFSZ', () => undefined);
  process.on('unhandledRejection', (error) => logError('Unhandled rejection', error));
  process.stderr.on('error', () => undefined);
}

/** Acquires the store lock and starts listening. Resolves to undefined if another runner holds the lock. */
export async function startRunner(
  home: string,
  dist: string,
  serving: boolean,
  webhookAddress?: ListenAddress,
): Promise<StartedRunner | undefined> {
  createPrivateDirectory(home);
  chmodSync(home, 0o700);
  const file = path.join(home, 'store.db');
  assertStoreNotTruncated(home, file);
  const database = await openSqlite(file);
  if (!database) return undefined;
  const build = readBuild(dist);
  const status = { ...build, pid: process.pid, socket: getSocketPath(home), home, serving };
  let closable: { close: () => Promise<void> } = database;
  try {
    chmodSync(file, 0o600);
    await migrateDatabase(database);
    const runner = new Runner(status, database);
    closable = runner;
    if (webhookAddress) await runner.webhooks.setListenAddress(webhookAddress);
    const listener = await startSocketServer(runner, createDispatcher(runner));
    handleSignals(runner);
    cleanUpRuntimes(home, status);
    return { status, ended: runner.idleShutdown.ended.then(listener.close) };
  } catch (error) {
    await closable.close();
    throw error;
  }
}

function cleanUpRuntimes(home: string, status: RunnerStatus): void {
  try {
    removeOlderRuntimes(home, status);
  } catch (error) {
    logError('Removing older runtimes', error);
  }
}
