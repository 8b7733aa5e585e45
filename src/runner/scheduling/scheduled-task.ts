import { logError } from '../logger.ts';

/** Timers pause during system sleep, so a long delay is split up to recheck the wall clock. */
const MAX_TIMER_DELAY_MS = 30_000;
const RETRY_DELAY_MS = 5000;

/** Runs `job` at a wall-clock time, never concurrently. Uses no timer while nothing is scheduled. */
export class ScheduledTask {
  private readonly name: string;
  /** Resolves to the time of the next run, or null if there is none. */
  private readonly job: () => Promise<number | null>;
  private dueAt = Infinity;
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | undefined;
  private isClosed = false;

  constructor(name: string, job: () => Promise<number | null>) {
    this.name = name;
    this.job = job;
  }

  get nextRunAt(): number {
    return this.dueAt;
  }

  /** Schedules `job` for `time`, unless it is already scheduled earlier. */
  scheduleAt(time: number): void {
    if (time >= this.dueAt) return;
    this.dueAt = time;
    this.resetTimer();
  }

  /** Starts `job` if it is due. Returns the promise of the running job, or undefined if none is running. */
  runIfDue(): Promise<void> | undefined {
    if (this.running || this.isClosed || this.dueAt > Date.now()) return this.running;
    this.dueAt = Infinity;
    this.running = this.runJob();
    return this.running;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private async runJob(): Promise<void> {
    const nextRunAt = await this.job().catch((error: unknown) => {
      logError(this.name, error);
      return Date.now() + RETRY_DELAY_MS;
    });
    this.running = undefined;
    this.dueAt = Math.min(this.dueAt, nextRunAt ?? Infinity);
    this.resetTimer();
  }

  private resetTimer(): void {
    clearTimeout(this.timer);
    if (this.dueAt === Infinity || this.running || this.isClosed) return;
    const delayMs = Math.min(Math.max(this.dueAt - Date.now(), 0), MAX_TIMER_DELAY_MS);
    this.timer = setTimeout(() => void (this.runIfDue() ?? this.resetTimer()), delayMs);
  }
}
