import { sleep } from '../coalesce.ts';
import type { RunnerConnection } from '../platform.ts';

/** Batches frequent output, so that the page does not receive one message per line. */
const READ_DELAY_MS = 50;
/** After a slice of this length, more output is probably available, so the delay is skipped. */
const BACKLOG_THRESHOLD_LENGTH = 256 * 1024;

/** Streams one run's log from the beginning. */
export class LogFollower {
  readonly #runId: string;
  readonly #runner: RunnerConnection;
  readonly #onText: (text: string) => void;
  #offset = 0;
  #state: 'idle' | 'reading' | 'disposed' = 'idle';

  constructor(runId: string, runner: RunnerConnection, onText: (text: string) => void) {
    this.#runId = runId;
    this.#runner = runner;
    this.#onText = onText;
  }

  /** Resumes from the last offset. Rejects if a runner request fails, and can then be called again. */
  async follow(): Promise<void> {
    if (this.#state !== 'idle') return;
    this.#state = 'reading';
    try {
      while (this.#state === 'reading') await this.#readSlice();
    } finally {
      if (this.#state === 'reading') this.#state = 'idle';
    }
  }

  dispose(): void {
    this.#state = 'disposed';
  }

  async #readSlice(): Promise<void> {
    const slice = await this.#runner.call('runs/log', {
      id: this.#runId,
      offset: this.#offset,
      wait: true,
    });
    if (this.#state === 'disposed') return;
    this.#offset = slice.offset;
    if (slice.text !== '') this.#onText(slice.text);
    if (slice.ended) this.dispose();
    else if (slice.text.length < BACKLOG_THRESHOLD_LENGTH) await sleep(READ_DELAY_MS);
  }
}
