/** Below the 30 s after which VS Code's updater on Windows kills remaining processes. */
const IDLE_TIMEOUT_MS = 20_000;

/** Shuts the runner down `IDLE_TIMEOUT_MS` after its last client disconnects and its last job ends. */
export class IdleShutdown {
  readonly ended: Promise<void>;
  /** Once true, no job may start, because shutdown would interrupt it. */
  hasEnded = false;
  private readonly isServing: boolean;
  private readonly referenceCounts = { client: 0, work: 0 };
  private resolveEnded: () => void = () => undefined;
  private timer: NodeJS.Timeout | undefined;
  private isShutdownRequested = false;

  constructor(isServing: boolean) {
    this.isServing = isServing;
    this.ended = new Promise((resolve) => (this.resolveEnded = resolve));
    this.updateTimer();
  }

  /** Keeps the runner alive until the returned function is called. */
  acquireReference(kind: 'client' | 'work'): () => void {
    this.referenceCounts[kind]++;
    this.updateTimer();
    return () => {
      this.referenceCounts[kind]--;
      this.updateTimer();
    };
  }

  shutDown(): void {
    clearTimeout(this.timer);
    this.hasEnded = true;
    this.resolveEnded();
  }

  /** Shuts down when no job is running, unless under `serve`. Returns true if the shutdown is immediate. */
  shutDownWhenIdle(): boolean {
    this.isShutdownRequested = !this.isServing;
    this.updateTimer();
    return this.isShutdownRequested && this.referenceCounts.work === 0;
  }

  private updateTimer(): void {
    clearTimeout(this.timer);
    if (this.isServing || this.referenceCounts.work > 0) return;
    if (this.isShutdownRequested) this.shutDown();
    else if (this.referenceCounts.client === 0)
      this.timer = setTimeout(() => this.shutDown(), IDLE_TIMEOUT_MS).unref();
  }
}
