import { getErrorMessage, isAppError } from '../../../core/errors.ts';
import type { Draft } from '../../../core/run.ts';
import { validateFields } from '../../../definition/fields.ts';
import { formatAutomationTitle, formatOfflineMessage } from '../../../presentation/format.ts';
import { renderMarkdown } from '../../../markdown/render.ts';
import { insertBlock } from '../../../markdown/write.ts';
import type { DeliveryView } from '../../../protocol/methods/hooks.ts';
import type { RunPage } from '../../../protocol/views.ts';
import type { RequestParams } from '../../messages/index.ts';
import type { BlockResult, SubmitResult, runRequests } from '../../messages/run.ts';
import type { EmitEvent, RequestHandlers } from '../page-channel.ts';
import type { Disposable, RunPaths, RunPlatform, RunnerConnection, Terminal } from '../platform.ts';
import { BranchChanges } from './branch-changes.ts';
import { addAttachment, createContentHandlers } from './content.ts';
import { DraftSaver, createInitialDraft } from './draft-saver.ts';
import { LogFollower } from './log-follower.ts';
import { submitAnswer } from './submit-answer.ts';

/** Compares JSON values, ignoring the order of object keys. */
function isJsonEqual(left: unknown, right: unknown): boolean {
  if (typeof left !== 'object' || typeof right !== 'object' || !left || !right) return left === right;
  const rightEntries = new Map(Object.entries(right));
  return (
    Array.isArray(left) === Array.isArray(right) &&
    Object.keys(left).length === rightEntries.size &&
    Object.entries(left).every(([key, value]) => isJsonEqual(value, rightEntries.get(key)))
  );
}

/** Keeps the page of one run up to date and handles its requests. */
export class RunController implements Disposable {
  readonly id: string;
  readonly handlers: RequestHandlers<keyof typeof runRequests>;
  readonly #runner: RunnerConnection;
  readonly #platform: RunPlatform;
  readonly #emit: EmitEvent;
  readonly #branch: BranchChanges;
  readonly #draftSaver: DraftSaver;
  readonly #terminal: Terminal;
  readonly #listeners: Disposable[];
  readonly #warnings = { runner: null as string | null, draft: null as string | null };
  #page: RunPage | undefined;
  #deliveries: DeliveryView[] = [];
  #draft: Draft | undefined;
  #logFollower: LogFollower | undefined;
  #loading: Promise<void>;
  #loadQueued = false;
  #isDisposed = false;
  #hasUserInput = false;

  constructor(id: string, emit: EmitEvent, runner: RunnerConnection, platform: RunPlatform) {
    this.id = id;
    this.#runner = runner;
    this.#platform = platform;
    this.#emit = (name, data) => {
      if (!this.#isDisposed) emit(name, data);
    };
    this.#draftSaver = new DraftSaver(id, runner, platform.draftBackup, (message) =>
      this.#setWarning('draft', message),
    );
    this.#loading = this.#draftSaver.recover().then((draft) => draft && this.#showDraft(draft));
    this.#branch = new BranchChanges(id, runner, this.#emit);
    this.#terminal = platform.createTerminal();
    this.handlers = this.#createHandlers();
    this.#listeners = [
      this.#terminal,
      runner.on('runs/changed', ({ runs, chains }) => {
        const relatedRunIds = [id, ...(this.#page?.asks ?? []).map((ask) => ask.id)];
        const isUnspecified = runs.length + chains.length === 0;
        if (
          isUnspecified ||
          relatedRunIds.some((runId) => runs.includes(runId)) ||
          chains.includes(this.#page?.run.chain ?? id)
        )
          this.#scheduleLoad();
      }),
      runner.on('automations/changed', () => this.#scheduleLoad()),
      runner.on('deliveries/changed', ({ runs }) => runs.includes(id) && this.#scheduleLoad()),
      runner.on('drafts/changed', (change) => {
        if (change.id === id && !this.#draftSaver.hasUnsavedChanges) this.#showDraft(change.draft);
      }),
      runner.onState((state) => {
        if (state.kind === 'connected') this.#scheduleLoad();
        else if (state.kind === 'down') this.#setWarning('runner', state.message);
      }),
    ];
    // A port may queue messages for a loading page, which can then render without waiting for `ready`.
    this.#emit('showRun', { runId: id });
    this.#scheduleLoad();
  }

  /** True if the run has user input and has not ended. Such a tab is not reused for another run. */
  get isInUse(): boolean {
    const hasStarted = this.#hasUserInput || Boolean(this.#page?.draft);
    return this.#draftSaver.hasUnsavedChanges || (hasStarted && !this.#page?.run.endedAt);
  }

  /** The ids of the successor runs that the page lists. */
  get startedRunIds(): string[] {
    return this.#page?.started.map(({ id }) => id) ?? [];
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#logFollower?.dispose();
    for (const listener of this.#listeners) listener.dispose();
  }

  /** Appends a block of Markdown to the response, for a command that runs outside the page. */
  async appendToResponse(getMarkdown: (paths: RunPaths) => string): Promise<void> {
    this.#hasUserInput = true;
    await this.#loading;
    if (!this.#page || !this.#draft) throw new Error(this.#warnings.runner ?? 'Cannot load the run.');
    const { run, actions, paths } = this.#page;
    if (!actions.includes('submit') && !actions.includes('approve'))
      throw new Error(`Run "${run.title}" is ${run.state} and does not accept a response.`);
    const { text } = insertBlock(this.#draft.response, getMarkdown(paths));
    const draft = { ...this.#draft, response: text };
    this.#showDraft(draft);
    this.#draftSaver.save(draft);
  }

  #setWarning(source: 'runner' | 'draft', message: string | null): void {
    if (this.#warnings[source] !== message) this.#emit('warning', { source, message });
    this.#warnings[source] = message;
  }

  /** Sends everything that a newly loaded page needs. */
  emitState(): void {
    this.#emit('showRun', { runId: this.id });
    // A reloaded page requests the log again from the beginning.
    this.#logFollower?.dispose();
    if (this.#draft) this.#emit('draft', this.#draft);
    this.#emitPage();
    this.#branch.emitChanges();
    for (const source of ['runner', 'draft'] as const)
      this.#emit('warning', { source, message: this.#warnings[source] });
  }

  #emitPage(): void {
    if (!this.#page) return;
    const next = this.#page.next.map((step) => ({ ...step, title: formatAutomationTitle(step) }));
    this.#emit('page', {
      // The page renders the template itself, so omit `instructions` to avoid sending long text twice.
      page: { ...this.#page, run: { ...this.#page.run, instructions: '' }, next },
      deliveries: this.#deliveries,
    });
    this.#validateDraftFields();
  }

  #followLog(): void {
    this.#logFollower?.follow().catch((error: unknown) => this.#setWarning('runner', getErrorMessage(error)));
  }

  #showDraft(draft: Draft): void {
    if (isJsonEqual(draft, this.#draft)) return;
    this.#draft = draft;
    this.#emit('draft', draft);
    this.#validateDraftFields();
  }

  #validateDraftFields(): void {
    if (!this.#page || !this.#draft) return;
    this.#emit('fieldErrors', validateFields(this.#page.fields, this.#draft.fields).errors);
  }

  #handleDraftChange(draft: Draft): void {
    this.#hasUserInput = true;
    const fieldsChanged = !isJsonEqual(draft.fields, this.#draft?.fields);
    this.#draft = draft;
    this.#draftSaver.save(draft);
    if (fieldsChanged) this.#validateDraftFields();
  }

  /** Serializes loads and coalesces a burst of changes into one. */
  #scheduleLoad(): void {
    if (this.#loadQueued) return;
    this.#loadQueued = true;
    this.#loading = this.#loading
      .then(() => this.#loadPage())
      .catch((error: unknown) => {
        const isOffline = this.#page?.run.team && isAppError(error) && error.code === 'unavailable';
        this.#setWarning(
          'runner',
          isOffline ? formatOfflineMessage(getErrorMessage(error)) : getErrorMessage(error),
        );
      });
  }

  /** Resolves an ask's files against its agent's working directory, which may be a worktree. */
  async #readPage(): Promise<RunPage> {
    const page = await this.#runner.call('runs/page', { id: this.id });
    const id = page.run.ask?.run;
    const askingRunPage = id && (await this.#runner.call('runs/page', { id }).catch(() => undefined));
    return askingRunPage ? { ...page, paths: { ...page.paths, root: askingRunPage.paths.root } } : page;
  }

  async #loadPage(): Promise<void> {
    this.#loadQueued = false;
    await this.#draftSaver.flush();
    const previousDraft = this.#draft;
    const [page, deliveries] = await Promise.all([
      this.#readPage(),
      this.#runner.call('deliveries/list', { id: this.id }),
    ]);
    if (this.#isDisposed) return;
    this.#followLog();
    const hasNewerInput = this.#draftSaver.hasUnsavedChanges || this.#draft !== previousDraft;
    if (!hasNewerInput) this.#showDraft(page.draft ?? createInitialDraft(page));
    this.#setWarning('runner', null);
    if (isJsonEqual([page, deliveries], [this.#page, this.#deliveries])) return;
    const previousRun = this.#page?.run;
    if (page.run.state !== previousRun?.state || page.run.branch !== previousRun.branch)
      void this.#branch.load(page);
    this.#page = page;
    this.#deliveries = deliveries;
    this.#platform.setTitle(page.run.title);
    this.#emitPage();
  }

  #getPage(): RunPage {
    if (!this.#page) throw new Error(`Run ${this.id} has not loaded.`);
    return this.#page;
  }

  async #submit(params: RequestParams<'submit'>): Promise<SubmitResult> {
    const context = {
      runner: this.#runner,
      confirm: this.#platform.confirm,
      page: this.#getPage(),
      branch: this.#branch,
    };
    // Flush first, because a save that arrived after the answer would leave a stale draft.
    await this.#draftSaver.flush();
    const result = await submitAnswer(context, params);
    if (result.status === 'submitted' && isJsonEqual(params.draft, this.#draft)) this.#draftSaver.clear();
    this.#scheduleLoad();
    return result;
  }

  #runBlock(blockIndex: number): Promise<BlockResult> {
    const { template, values, run, paths } = this.#getPage();
    const codeBlock = renderMarkdown(template, { values }).blocks[blockIndex];
    if (!codeBlock?.runnable) throw new Error(`Code block ${blockIndex} is not runnable.`);
    return this.#terminal.runBlock(codeBlock.text, run.automation, paths);
  }

  #createHandlers(): RequestHandlers<keyof typeof runRequests> {
    const [id, runner, platform] = [this.id, this.#runner, this.#platform];
    const withUserInput =
      <Params, Result>(handler: (params: Params) => Result) =>
      (params: Params) => {
        this.#hasUserInput = true;
        return handler(params);
      };
    return {
      ...createContentHandlers(runner, platform, () => this.#getPage().paths),
      saveDraft: ({ draft }) => this.#handleDraftChange(draft),
      submit: (params) => this.#submit(params),
      runBlock: withUserInput(({ block }) => this.#runBlock(block)),
      performAction: async ({ action }) => {
        const { run } = this.#getPage();
        await (action === 'dismiss'
          ? runner.call('runs/dismiss', { id: run.id })
          : platform.executeCommand(action, run.id));
      },
      allowRun: async () => {
        await runner.call('runs/allow', { id });
      },
      setTask: async (params) => {
        await runner.call('runs/setTask', { id, ...params });
      },
      retryDelivery: async (params) => {
        await runner.call('deliveries/retry', { delivery: params.id });
      },
      followLog: () => {
        this.#logFollower?.dispose();
        this.#logFollower = new LogFollower(id, runner, (text) => this.#emit('log', text));
        this.#followLog();
      },
      openChanges: (params) => this.#branch.openDiff(platform, params),
      openWorktree: async () => platform.openDirectory((await runner.call('runs/worktree', { id })).path),
      openDefinition: async () => {
        const { file } = this.#getPage().paths;
        if (file) await platform.openFile(file);
      },
      openAskUrl: async () => {
        const url = this.#getPage().run.ask?.url;
        if (url) await platform.openUrlBeside(url);
      },
      attachData: withUserInput((content) => addAttachment(runner, id, content)),
      attachUri: withUserInput(async ({ uri }) => addAttachment(runner, id, await platform.readFile(uri))),
      pickFiles: withUserInput(() => platform.pickFiles()),
      getSelection: () => platform.getSelection(this.#getPage().paths),
    };
  }
}
