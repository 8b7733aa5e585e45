import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { handleProcessExit, recordHeartbeat } from '../../core/runs/execution.ts';
import { listRecords } from '../../store/records.ts';
import type { Engine } from '../engine/engine.ts';
import { ScheduledTask } from '../scheduling/scheduled-task.ts';
import { terminateProcessTree } from './process/process-tree.ts';
import { getRunningDirectory, openRunResources } from './run-attempt.ts';
import { type RunLog, removeScratchDirectory } from './run-log.ts';

/** A replica that sends no heartbeat for a run for this long is considered dead. */
export const HEARTBEAT_TIMEOUT_MS = 20_000;
const LOG_FLUSH_INTERVAL_MS = 500;
const HEARTBEAT_INTERVAL_MS = 5000;
/** A log is written in full, so a larger one is flushed less often. */
const LOG_FLUSH_BYTES_PER_MS = 500;

/**
 * On a team server, periodically stores a heartbeat and the log of run `id` for the other replicas. Returns a
 * function that stops it.
 */
export function startHeartbeat(engine: Pick<Engine, 'execute'>, id: string, log: RunLog): () => void {
  let [flushedSize, flushedAt, heartbeatAt] = [0, 0, Date.now()];
  const timer = setInterval(() => {
    const now = Date.now();
    const shouldFlushLog =
      log.size !== flushedSize &&
      now - flushedAt > Math.min(log.size / LOG_FLUSH_BYTES_PER_MS, HEARTBEAT_TIMEOUT_MS);
    if (!shouldFlushLog && now - heartbeatAt < HEARTBEAT_INTERVAL_MS) return;
    if (shouldFlushLog) [flushedSize, flushedAt] = [log.size, now];
    heartbeatAt = now;
    // After a failed write, the next interval retries.
    engine
      .execute(recordHeartbeat, { id, log: shouldFlushLog ? log.toStored() : undefined })
      .catch(() => (heartbeatAt = 0));
  }, LOG_FLUSH_INTERVAL_MS);
  return () => clearInterval(timer);
}

export interface RecoveryDependencies {
  home: string;
  /** True on a team server, whose replicas share one store. */
  isReplica: boolean;
  engine: Pick<Engine, 'database' | 'execute'>;
}

/** Terminates the remaining processes of runs orphaned by a crashed runner, and marks those runs as failed. */
export class RunRecovery {
  readonly recoveryTask = new ScheduledTask('Recovering runs', () => this.recoverRuns());
  private readonly dependencies: RecoveryDependencies;
  private readonly isRunActive: (id: string) => boolean;
  private connectedAt = Date.now();

  constructor(dependencies: RecoveryDependencies, isRunActive: (id: string) => boolean) {
    this.dependencies = dependencies;
    this.isRunActive = isRunActive;
    this.recoveryTask.scheduleAt(0);
  }

  /** Restarts the heartbeat timeout after an outage, so that other replicas have time to send a heartbeat. */
  markReconnected(): void {
    this.connectedAt = Date.now();
  }

  /**
   * A crash just after a result is stored leaves the run's directory behind, and a resumed agent would repeat its
   * log.
   */
  private removeStaleDirectories(unfinishedRunIds: Set<string>): void {
    const { home } = this.dependencies;
    for (const id of existsSync(getRunningDirectory(home)) ? readdirSync(getRunningDirectory(home)) : [])
      if (!unfinishedRunIds.has(id) && !this.isRunActive(id))
        removeScratchDirectory(path.join(getRunningDirectory(home), id));
  }

  private async recoverRuns(): Promise<number | null> {
    const { engine, home, isReplica } = this.dependencies;
    const processRecords = (await engine.database.read((session) => listRecords(session, 'process'))).filter(
      ({ owner }) => !this.isRunActive(owner),
    );
    this.removeStaleDirectories(new Set(processRecords.map(({ owner }) => owner)));
    const error =
      'The runner exited unexpectedly during this run. Its remaining processes on this machine were terminated, and it was not restarted.';
    const stillRunning = await Promise.all(
      processRecords.map(async ({ owner: id, value }) => {
        const { log, scratchDirectory } = openRunResources(home, id);
        const isLocalRun = !isReplica || existsSync(scratchDirectory);
        if (!isLocalRun && Date.now() < Math.max(value.seenAt, this.connectedAt) + HEARTBEAT_TIMEOUT_MS)
          return true;
        await terminateProcessTree(id, { ...value, pid: isLocalRun ? value.pid : undefined });
        await engine.execute(handleProcessExit, { id, log: log.toStored(), outcome: { error } });
        log.remove();
        return false;
      }),
    );
    return stillRunning.includes(true) ? Date.now() + HEARTBEAT_INTERVAL_MS : null;
  }
}
