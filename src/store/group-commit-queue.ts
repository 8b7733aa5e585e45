import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Session } from './database.ts';
import { Mutex } from './mutex.ts';

/** One transaction, as used by `GroupCommitQueue`. */
export interface Transaction {
  session: Session;
  /** Returns the number of write statements executed. */
  getWriteCount: () => number;
  /** True if the transaction can continue after a task has thrown. */
  isActive: () => boolean;
  commit: () => Promise<void>;
  /** Resolves to true if it is certain that nothing was committed, so that the tasks can be retried. */
  rollback: () => Promise<boolean>;
}

const MAX_BATCH_SIZE = 128;
const IDLE_ITERATIONS_UNDER_LOAD = 8;

interface PendingWrite {
  task: (session: Session) => Promise<unknown>;
  resolve: (value: unknown) => void;
  reject: (error: unknown) => void;
}

/** Serializes writes. Concurrent writes share one commit, and so one fsync. */
export class GroupCommitQueue {
  private readonly beginTransaction: () => Promise<Transaction>;
  private readonly pendingWrites: PendingWrite[] = [];
  private draining: Promise<void> | undefined;
  /** Number of event-loop iterations without a new write that end a batch. Zero while there is only one writer. */
  private maxIdleIterations = 0;
  private readonly mutex = new Mutex();

  constructor(beginTransaction: () => Promise<Transaction>) {
    this.beginTransaction = beginTransaction;
  }

  write<T>(task: (session: Session) => Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.pendingWrites.push({ task, resolve: resolve as PendingWrite['resolve'], reject });
      this.draining ??= this.drain();
    });
  }

  /** Runs `task` between two transactions. */
  runExclusive<T>(task: () => Promise<T>): Promise<T> {
    return this.mutex.runExclusive(task);
  }

  /** Runs `task` after all pending writes. */
  async runAfterPendingWrites<T>(task: () => Promise<T>): Promise<T> {
    await this.draining;
    return this.runExclusive(task);
  }

  private async drain(): Promise<void> {
    do {
      // Lets the previous batch's responses be sent, and concurrent requests be enqueued.
      await yieldToEventLoop();
      await this.runExclusive(() => this.commitBatch(this.pendingWrites.splice(0, MAX_BATCH_SIZE), true));
    } while (this.pendingWrites.length > 0);
    this.draining = undefined;
  }

  /**
   * Adds to `batch` the writes that arrived while it was running. A request takes a few event-loop iterations to get
   * from its socket to the queue.
   */
  private async extendBatch(batch: PendingWrite[]): Promise<void> {
    for (
      let iteration = 0;
      iteration < this.maxIdleIterations && this.pendingWrites.length === 0;
      iteration++
    )
      await yieldToEventLoop();
    batch.push(...this.pendingWrites.splice(0, MAX_BATCH_SIZE - batch.length));
    this.maxIdleIterations = batch.length > 1 ? IDLE_ITERATIONS_UNDER_LOAD : 0;
  }

  private async commitBatch(batch: PendingWrite[], canExtend: boolean): Promise<void> {
    const callbacks: (() => void)[] = [];
    let transaction: Transaction | undefined;
    try {
      transaction = await this.beginTransaction();
      for (const { task, resolve, reject } of batch) {
        const previousWriteCount = transaction.getWriteCount();
        try {
          const value = await task(transaction.session);
          callbacks.push(() => resolve(value));
        } catch (error) {
          // A task that threw before writing does not abort the rest of `batch`.
          if (transaction.getWriteCount() !== previousWriteCount || !transaction.isActive()) throw error;
          callbacks.push(() => reject(error));
        }
        if (canExtend && callbacks.length === batch.length) await this.extendBatch(batch);
      }
      await transaction.commit();
    } catch (error) {
      const isRolledBack = await transaction?.rollback();
      for (const write of batch) {
        if (isRolledBack && batch.length > 1) await this.commitBatch([write], false);
        else write.reject(error);
      }
      return;
    }
    for (const callback of callbacks) callback();
  }
}
