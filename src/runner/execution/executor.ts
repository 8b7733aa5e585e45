import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage } from '../../core/errors.ts';
import type { Run } from '../../core/run.ts';
import {
  type Job,
  type ProcessOutcome,
  claimQueuedRun,
  handleProcessExit,
  recordRetry,
} from '../../core/runs/execution.ts';
import { type AutomationRef, getAutomationKey } from '../../definition/catalog.ts';
import type { Session } from '../../store/database.ts';
import { listNextQueuedRuns } from '../../store/lists.ts';
import { listRecords } from '../../store/records.ts';
import { type Engine, STORAGE_RETRY_DELAY_MS, retryOnStorageError } from '../engine/engine.ts';
import type { IdleShutdown } from '../lifecycle/idle-shutdown.ts';
import { logError } from '../logger.ts';
import { ScheduledTask } from '../scheduling/scheduled-task.ts';
import { HEARTBEAT_TIMEOUT_MS, type RecoveryDependencies, RunRecovery, startHeartbeat } from './recovery.ts';
import { type AttemptDependencies, type RunResources, openRunResources, runAttempt } from './run-attempt.ts';
import type { RunEnvironments } from './run-environments.ts';
import type { RunLog } from './run-log.ts';
import type { WorktreeManager } from './worktrees/worktree-manager.ts';

const MAX_RETRY_DELAY_MS = 60_000;
/** How long after a run ends a file or git event can still be attributed to it. */
const ACTIVITY_RETENTION_MS = 10_000;

interface ActiveRun extends RunResources {
  key: string;
  chain?: string;
  /** Ids of the run's open asks. */
  pendingAskIds: Set<string>;
  done: Promise<void>;
}

/** The interval during which a run was executing in a checkout. */
export interface RunActivity extends Pick<Run, 'id' | 'scope' | 'name' | 'checkout'> {
  startedAt: number;
  endedAt: number;
}

const listBusyAutomations = async (session: Session): Promise<string[]> =>
  (await listRecords(session, 'process')).map(({ value }) => value.automation);

interface ExecutorDependencies extends AttemptDependencies, RecoveryDependencies {
  engine: Pick<Engine, 'database' | 'execute' | 'onCommit'>;
  environments: Pick<RunEnvironments, 'getEnvironment' | 'getOrigin'>;
  worktrees: Pick<WorktreeManager, 'open' | 'scheduleCleanup'>;
  idleShutdown: Pick<IdleShutdown, 'acquireReference' | 'hasEnded'>;
}

/** Executes queued runs, one at a time per automation. */
export class Executor {
  /** Resolves once the runs orphaned by a previous runner are terminated and recorded. */
  readonly recovered: Promise<void>;
  private readonly startTask = new ScheduledTask('Starting queued runs', () => this.startQueuedRuns());
  private readonly dependencies: ExecutorDependencies;
  private readonly activeRuns = new Map<string, ActiveRun>();
  private readonly recovery: RunRecovery;
  private activities: RunActivity[] = [];
  private isClosing = false;

  constructor(dependencies: ExecutorDependencies) {
    this.dependencies = dependencies;
    dependencies.engine.onCommit(({ created, updated, records }) => {
      for (const run of [...updated, ...created]) {
        const activeRun = this.activeRuns.get(run.id);
        if (activeRun) Object.assign(activeRun, { key: getAutomationKey(run), chain: run.chain });
        this.activeRuns
          .get(run.ask?.run ?? '')
          ?.pendingAskIds[run.endedAt === null ? 'add' : 'delete'](run.id);
        if (run.endedAt !== null) activeRun?.abortController.abort('The run was stopped.');
        // If the automation is busy, its next run starts when the active one ends.
        if (run.state === 'queued' && !this.isAutomationBusy(getAutomationKey(run))) this.scheduleStart();
      }
      // Another replica may have freed an automation, or started a run that it could orphan.
      if (dependencies.isReplica && records.some(({ kind }) => kind === 'process')) {
        this.scheduleStart();
        this.recovery.recoveryTask.scheduleAt(Date.now() + HEARTBEAT_TIMEOUT_MS);
      }
    });
    this.recovery = new RunRecovery(dependencies, (id) => this.activeRuns.has(id));
    this.recovered = this.recovery.recoveryTask.runIfDue() ?? Promise.resolve();
    this.scheduleStart();
  }

  getLog(id: string): RunLog | undefined {
    return this.activeRuns.get(id)?.log;
  }

  isChainBusy(chain: string): boolean {
    return [...this.activeRuns.values()].some((activeRun) => activeRun.chain === chain);
  }

  /** Resolves once the processes of run `id` have exited. */
  waitForExit(id: string): Promise<void> | undefined {
    return this.activeRuns.get(id)?.done;
  }

  /** Returns the runs that were executing at or after `since`, and so may have caused an event at that time. */
  listActivitySince(since: number): RunActivity[] {
    return this.activities.filter(({ endedAt }) => endedAt >= since);
  }

  listActiveRunIds(): string[] {
    return [...this.activeRuns.keys()];
  }

  /** Rereads the store after a period in which change notifications may have been missed. */
  resync(): void {
    this.recovery.recoveryTask.scheduleAt(Date.now() + 1000);
    this.recovery.markReconnected();
    this.scheduleStart();
  }

  /** Resolves once all active runs have finished. */
  async drain(): Promise<void> {
    await Promise.all([...this.activeRuns.values()].map(({ done }) => done));
  }

  async close(): Promise<void> {
    this.isClosing = true;
    await Promise.all([this.startTask.close(), this.recovery.recoveryTask.close()]);
    for (const { abortController } of this.activeRuns.values())
      abortController.abort('The run was terminated because the runner was shut down.');
    await Promise.all([this.recovered, ...[...this.activeRuns.values()].map(({ done }) => done)]);
  }

  /** True if run `id` is waiting for an answer. That time does not count toward its timeout. */
  private hasPendingAsk(id: string): boolean {
    return (this.activeRuns.get(id)?.pendingAskIds.size ?? 0) > 0;
  }

  private isAutomationBusy(automation: string): boolean {
    return [...this.activeRuns.values()].some(({ key }) => key === automation);
  }

  private scheduleStart(): void {
    this.startTask.scheduleAt(0);
    queueMicrotask(() => void this.startTask.runIfDue());
  }

  private async startQueuedRuns(): Promise<null> {
    await this.recovered;
    const { engine, catalogProvider, idleShutdown, isReplica } = this.dependencies;
    const queued = await engine.database.read(listNextQueuedRuns);
    const busyOnReplicas =
      isReplica && queued.length > 0 ? await engine.database.read(listBusyAutomations) : [];
    const busyKeys = new Set([...busyOnReplicas, ...[...this.activeRuns.values()].map(({ key }) => key)]);
    // Queued runs stay queued for the next runner.
    if (idleShutdown.hasEnded || this.isClosing) return null;
    for (const run of queued) {
      const hasCheckout = !isReplica || catalogProvider.cachedCatalog.getCheckout(run.repository)?.path;
      if (hasCheckout && !busyKeys.has(getAutomationKey(run))) this.startRun(run);
    }
    return null;
  }

  private startRun(run: AutomationRef & { id: string }): void {
    const release = this.dependencies.idleShutdown.acquireReference('work');
    const resources = openRunResources(this.dependencies.home, run.id);
    const done = this.executeRun(run, resources)
      .catch((error: unknown) => {
        logError(`Running ${run.id}`, error);
        this.recovery.recoveryTask.scheduleAt(Date.now() + 2 * STORAGE_RETRY_DELAY_MS);
        return sleep(STORAGE_RETRY_DELAY_MS);
      })
      .then(async () => {
        const chain = this.activeRuns.get(run.id)?.chain;
        this.activeRuns.delete(run.id);
        resources.log.remove();
        if (chain !== undefined) this.dependencies.worktrees.scheduleCleanup(chain);
        // The next run acquires its idle-shutdown reference before this run releases its own.
        await this.startQueuedRuns().catch(() =>
          this.startTask.scheduleAt(Date.now() + STORAGE_RETRY_DELAY_MS),
        );
      })
      .finally(release);
    this.activeRuns.set(run.id, { ...resources, key: getAutomationKey(run), pendingAskIds: new Set(), done });
  }

  private async executeRun(
    { id, ...automation }: AutomationRef & { id: string },
    resources: RunResources,
  ): Promise<void> {
    const { engine, environments, isReplica } = this.dependencies;
    const command = { id, isBusy: false };
    // Checks again under the lock, because another replica may have claimed an earlier run in the meantime.
    const checkBusy = async (session: Session): Promise<void> => {
      command.isBusy =
        isReplica && (await listBusyAutomations(session)).includes(getAutomationKey(automation));
    };
    const job = await engine.execute(claimQueuedRun, command, { beforeCommand: checkBusy });
    if (!job) return;
    for (const part of job.log ? [job.log.head, job.log.tail] : [])
      resources.log.append(Buffer.from(part, 'base64'));
    const origin = environments.getOrigin(job.run);
    const { scope, name, checkout } = job.run;
    const activity = { id, scope, name, checkout, startedAt: Date.now(), endedAt: Infinity };
    this.activities = [...this.listActivitySince(Date.now() - ACTIVITY_RETENTION_MS), activity];
    const stopHeartbeat = isReplica ? startHeartbeat(engine, id, resources.log) : undefined;
    const outcome = await this.runWithRetries(job, resources).catch((error: unknown) => ({
      error: getErrorMessage(error),
    }));
    activity.endedAt = Date.now();
    stopHeartbeat?.();
    await retryOnStorageError(
      () => engine.execute(handleProcessExit, { id, log: resources.log.toStored(), outcome }, { origin }),
      () => this.isClosing,
    );
  }

  private async runWithRetries(job: Job, resources: RunResources): Promise<ProcessOutcome> {
    const { signal } = resources.abortController;
    for (let attemptNumber = 1; ; attemptNumber++) {
      const outcome = await runAttempt(this.dependencies, job, resources, () =>
        this.hasPendingAsk(job.run.id),
      );
      if (
        outcome.error === undefined ||
        outcome.isFinal ||
        signal.aborted ||
        attemptNumber > job.execution.retries
      )
        return outcome;
      const reason = `Attempt ${attemptNumber} of ${job.execution.retries + 1} failed. ${outcome.error}`;
      resources.log.appendRunnerMessage(reason);
      await this.dependencies.engine.execute(recordRetry, { id: job.run.id, reason });
      await sleep(Math.min(1000 * 2 ** (attemptNumber - 1), MAX_RETRY_DELAY_MS), undefined, { signal }).catch(
        () => undefined,
      );
    }
  }
}
