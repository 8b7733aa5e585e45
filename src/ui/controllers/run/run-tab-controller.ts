import { PageChannel, type PagePort } from '../page-channel.ts';
import type { Disposable, RunPlatform, RunnerConnection } from '../platform.ts';
import { RunController } from './run-controller.ts';

/** Shows successive runs on one page, because loading a page dominates the time to open a run. */
export class RunTabController implements Disposable {
  readonly #channel: PageChannel;
  readonly #createController: (runId: string) => RunController;
  #current: RunController;
  /** Receives drafts that were still in flight when the run changed. */
  #previous: RunController | undefined;

  constructor(runId: string, port: PagePort, runner: RunnerConnection, platform: RunPlatform) {
    this.#channel = new PageChannel(port, {
      onReady: () => this.#current.emitState(),
      getHandlers: (id) => [this.#current, this.#previous].find((run) => run?.id === id)?.handlers,
    });
    this.#createController = (id) => new RunController(id, this.#channel.emit, runner, platform);
    this.#current = this.#createController(runId);
  }

  get current(): RunController {
    return this.#current;
  }

  showRun(runId: string): void {
    this.#previous = this.#current;
    this.#previous.dispose();
    this.#current = this.#createController(runId);
  }

  dispose(): void {
    this.#channel.dispose();
    this.#current.dispose();
  }
}
