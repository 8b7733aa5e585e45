import { getErrorMessage } from '../../../core/errors.ts';
import type { Draft } from '../../../core/run.ts';
import type { RunPage } from '../../../protocol/views.ts';
import { draftSchema } from '../../messages/schemas.ts';
import type { DraftBackup, RunnerConnection } from '../platform.ts';

/** How long a save may be pending before the draft is also written to the backup. */
const BACKUP_DELAY_MS = 400;

/** Returns the form's values before any user input. */
export function createInitialDraft({ fields, run }: RunPage): Draft {
  const defaults = fields.flatMap((field) =>
    field.default === undefined ? [] : [[field.name, field.default] as const],
  );
  return { response: '', fields: Object.fromEntries(defaults), ticks: run.ticks };
}

/** Saves the latest draft of one run to the runner, and keeps a backup until the runner accepts it. */
export class DraftSaver {
  readonly #runId: string;
  readonly #runner: RunnerConnection;
  readonly #backup: DraftBackup;
  readonly #onError: (message: string | null) => void;
  #unsavedDraft: Draft | undefined;
  #pendingSave: Promise<void> | undefined;
  #backupTimer: ReturnType<typeof setTimeout> | undefined;
  #backupQueue: Promise<void> = Promise.resolve();

  constructor(
    runId: string,
    runner: RunnerConnection,
    backup: DraftBackup,
    onError: (message: string | null) => void,
  ) {
    this.#runId = runId;
    this.#runner = runner;
    this.#backup = backup;
    this.#onError = onError;
  }

  /** True if this window has a newer draft than the runner. */
  get hasUnsavedChanges(): boolean {
    return this.#unsavedDraft !== undefined;
  }

  /** Loads the backup of a draft that an earlier page could not save to the runner. */
  async recover(): Promise<Draft | undefined> {
    this.#unsavedDraft = await this.#backup
      .read(this.#runId)
      .then((value) => draftSchema.parse(value))
      .catch(() => undefined);
    return this.#unsavedDraft;
  }

  save(draft: Draft): void {
    this.#unsavedDraft = draft;
    this.#backupTimer ??= setTimeout(() => this.#writeBackup(), BACKUP_DELAY_MS);
    void this.flush();
  }

  /** Resolves when the runner has saved or rejected the latest draft. */
  flush(): Promise<void> {
    if (this.#unsavedDraft)
      this.#pendingSave ??= this.#sendDraft().finally(() => (this.#pendingSave = undefined));
    return this.#pendingSave ?? Promise.resolve();
  }

  /** Discards the unsaved draft and its backup. */
  clear(): void {
    this.#unsavedDraft = undefined;
    this.#stopTimer();
    this.#enqueueBackupOperation(() => this.#backup.remove(this.#runId));
    this.#onError(null);
  }

  async #sendDraft(): Promise<void> {
    try {
      for (let sentDraft; this.#unsavedDraft && this.#unsavedDraft !== sentDraft;) {
        sentDraft = this.#unsavedDraft;
        await this.#runner.call('drafts/save', { id: this.#runId, draft: sentDraft });
      }
      this.clear();
    } catch (error) {
      this.#writeBackup();
      this.#onError(`The draft is saved locally until the runner accepts it. ${getErrorMessage(error)}`);
    }
  }

  #writeBackup(): void {
    this.#stopTimer();
    this.#enqueueBackupOperation(async () => {
      if (this.#unsavedDraft) await this.#backup.write(this.#runId, this.#unsavedDraft);
    });
  }

  #stopTimer(): void {
    clearTimeout(this.#backupTimer);
    this.#backupTimer = undefined;
  }

  #enqueueBackupOperation(operation: () => Promise<void>): void {
    this.#backupQueue = this.#backupQueue.then(operation).catch((error: unknown) => {
      if (this.#unsavedDraft)
        this.#onError(`Cannot save the draft. Keep this page open. ${getErrorMessage(error)}`);
    });
  }
}
