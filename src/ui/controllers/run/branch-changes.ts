import { getErrorMessage } from '../../../core/errors.ts';
import { isReviewStep } from '../../../definition/step-kinds.ts';
import type { RunPage } from '../../../protocol/views.ts';
import type { EventData, RequestParams } from '../../messages/index.ts';
import type { EmitEvent } from '../page-channel.ts';
import type { RunPlatform, RunnerConnection } from '../platform.ts';

/** The branch changes on one run page. The file list, the diffs and an approval all refer to the same commit. */
export class BranchChanges {
  readonly #runId: string;
  readonly #runner: RunnerConnection;
  readonly #emit: EmitEvent;
  #changes: EventData<'changes'> | undefined;

  constructor(runId: string, runner: RunnerConnection, emit: EmitEvent) {
    this.#runId = runId;
    this.#runner = runner;
    this.#emit = emit;
  }

  get displayedCommit(): string | undefined {
    return this.#changes?.total?.head;
  }

  async load({ run }: RunPage): Promise<void> {
    if (run.branch === null && !(isReviewStep(run) && run.previous?.branch)) return;
    const fetchChanges = async (sinceLastRound: boolean) =>
      (await this.#runner.call('runs/changes', { id: this.#runId, sinceLastRound })) ?? undefined;
    try {
      const total = await fetchChanges(false);
      this.#changes = { total, recent: total?.hasEarlierRound ? await fetchChanges(true) : undefined };
    } catch (error) {
      this.#changes = { errorMessage: getErrorMessage(error) };
    }
    this.emitChanges();
  }

  emitChanges(): void {
    if (this.#changes) this.#emit('changes', this.#changes);
  }

  async openDiff(
    platform: RunPlatform,
    { sinceLastRound, file }: RequestParams<'openChanges'>,
  ): Promise<void> {
    const changes = sinceLastRound ? this.#changes?.recent : this.#changes?.total;
    if (!changes) return;
    const files = changes.files.filter(({ path }) => file === undefined || path === file);
    const title = `${file ?? changes.branch}${sinceLastRound ? ' since the last round' : ''}`;
    await platform.openDiff(title, { ...changes, files });
  }
}
