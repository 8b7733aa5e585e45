import type { Draft } from '../../core/run.ts';
import type { Method, Notifications, Params, Reply } from '../../protocol/methods.ts';
import type { BranchChanges, RunPage } from '../../protocol/views.ts';
import type { BlockResult, Link, RunCommand } from '../messages/run.ts';

// Everything that controllers need from their environment, so that they run in an extension host or a browser.

export interface Disposable {
  dispose(): void;
}

/** A typed connection to the runner. `call` rejects with an `AppError`. */
export interface RunnerConnection {
  call<M extends Method>(method: M, params: Params<M>): Promise<Reply<M>>;
  on<N extends keyof Notifications>(name: N, listener: (value: Notifications[N]) => void): Disposable;
  onState(listener: (state: { kind: 'connected' } | { kind: 'down'; message: string }) => void): Disposable;
}

export type RunPaths = RunPage['paths'];

export interface FileContent {
  name: string;
  base64: string;
}

export interface Confirmation {
  question: string;
  detail: string;
  button: string;
}

/** Shows a modal dialog. Resolves with true if the user clicks `button`. */
export type Confirm = (confirmation: Confirmation) => Promise<boolean>;

/** Opens and loads what rendered Markdown refers to. */
export interface ContentPlatform {
  openRun(id: string): void;
  copyText(text: string): Promise<void>;
  openExternalUrl(url: string): Promise<void>;
  openAttachment(id: string, content: FileContent): Promise<void>;
  /** Rejects if `link` is outside the run's repository. */
  openLinkedFile(link: Link, paths: RunPaths): Promise<void>;
  /** Rejects if `link` is outside the run's repository, or the file exceeds the attachment limit. */
  readLinkedFile(link: Link, paths: RunPaths): Promise<FileContent>;
  /** Returns the image as a `data:` URL. */
  fetchImage(url: string): Promise<string>;
}

/** Local storage for drafts that the runner has not accepted. */
export interface DraftBackup {
  read(runId: string): Promise<unknown>;
  write(runId: string, draft: Draft): Promise<void>;
  remove(runId: string): Promise<void>;
}

export interface Terminal extends Disposable {
  runBlock(command: string, name: string, paths: RunPaths): Promise<BlockResult>;
}

export interface RunPlatform extends ContentPlatform {
  draftBackup: DraftBackup;
  confirm: Confirm;
  setTitle(title: string): void;
  executeCommand(command: RunCommand, runId: string): Promise<void>;
  openFile(file: string): Promise<void>;
  openDirectory(directory: string): Promise<void>;
  openUrlBeside(url: string): Promise<void>;
  openDiff(title: string, changes: BranchChanges): Promise<void>;
  createTerminal(): Terminal;
  /** Returns the URIs of the files that the user selects. */
  pickFiles(): Promise<string[]>;
  /** Rejects if `uri` is a directory or exceeds the attachment limit. */
  readFile(uri: string): Promise<FileContent>;
  /** Returns the lines selected in an editor as Markdown. */
  getSelection(paths: RunPaths): Promise<string>;
}

export interface AllowPlatform extends Pick<ContentPlatform, 'copyText'> {
  closePage(): void;
}

export interface ChartPlatform extends Pick<ContentPlatform, 'openRun'> {
  isVisible(): boolean;
  /** False if no runner is needed yet, in which case a query must not start one. */
  isRunnerInUse(): boolean;
  setTitle(title: string): void;
  editAutomation(file: string): Promise<void>;
  /** Prompts for an automation and runs it. */
  runNow(): Promise<void>;
  /** The stored Insights period: null for all time, undefined if none is stored. */
  getPeriodDays(): number | null | undefined;
  setPeriodDays(days: number | null): Promise<void>;
}
