import { randomUUID } from 'node:crypto';
import { type Disposable, type ExtensionContext, Uri, ViewColumn, type WebviewPanel, window } from 'vscode';
import type { Connection } from '../../client/connection.ts';
import type { AutomationView, TrustRequest } from '../../protocol/views.ts';
import type { RunTabController } from '../../ui/controllers/run/run-tab-controller.ts';
import type { PageContext } from './connect-pages.ts';
import { registerRevisionProvider } from './revision-provider.ts';

const VIEW_TYPE = 'yourturn.run';

interface OpenPage {
  view: WebviewPanel;
  /** Stored in the webview state. The workspace state maps it to a run id. */
  key: string;
  run: string;
  loading: Promise<void>;
  tab?: RunTabController;
}

const getStateKey = (state: unknown): string | undefined =>
  typeof state === 'object' && state !== null && 'id' in state && typeof state.id === 'string'
    ? state.id
    : undefined;

/** Manages this window's run pages, at most one per run. Tabs without user input are reused. */
export class RunPages implements Disposable {
  readonly #context: ExtensionContext;
  readonly #connection: Connection;
  readonly #pages = new Set<OpenPage>();
  readonly #previews = new Map<string, WebviewPanel>();
  readonly #registrations: Disposable[];

  constructor(context: ExtensionContext, connection: Connection) {
    this.#context = context;
    this.#connection = connection;
    this.#registrations = [
      window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: async (view, state) => {
          const key = getStateKey(state);
          const run = key && context.workspaceState.get<string>(key);
          if (!key || !run) return void view.dispose();
          // VS Code deserializes a restored tab only when it is shown, so its run may have been opened again since.
          this.#findPage(run)?.view.dispose();
          await this.#attachPage(key, run, view).loading;
        },
      }),
      registerRevisionProvider(),
    ];
  }

  get activeRun(): string | undefined {
    return [...this.#pages].find(({ view }) => view.active)?.run;
  }

  /** True if the active page shows run `id` or lists it as a started successor. */
  isRunVisible(id: string): boolean {
    const page = [...this.#pages].find(({ view }) => view.active);
    return (
      page?.run === id || (window.state.focused && page?.tab?.current.startedRunIds.includes(id) === true)
    );
  }

  open(id: string): void {
    const page = this.#findPage(id) ?? this.#reusePage(id);
    if (page) page.view.reveal();
    else this.#createPage(id, ViewColumn.Active, false);
  }

  async showAllowPage(automation: AutomationView, trustRequest: TrustRequest): Promise<void> {
    const { showAllowPage } = await import('./connect-pages.ts');
    showAllowPage(automation, trustRequest, this.#pageContext);
  }

  /** Opens one preview per file, beside its editor, without taking focus. */
  async showPreview(automation: AutomationView & { file: string }): Promise<void> {
    const { connectPreview } = await import('./connect-pages.ts');
    const { file, name } = automation;
    const existingView = this.#previews.get(file);
    if (existingView) return existingView.reveal(undefined, true);
    const showOptions = { viewColumn: ViewColumn.Beside, preserveFocus: true };
    const view = window.createWebviewPanel('yourturn.preview', `Preview ${name}`, showOptions, {
      enableFindWidget: true,
    });
    view.iconPath = this.#icon;
    this.#previews.set(file, view);
    view.onDidDispose(() => this.#previews.delete(file));
    connectPreview(view, automation, this.#pageContext);
  }

  /** Inserts the active editor's selection into the response of run `id` without moving focus. */
  async addSelection(id: string): Promise<void> {
    const editor = window.activeTextEditor;
    const page = this.#findPage(id) ?? this.#createPage(id, ViewColumn.Beside, true);
    await page.loading;
    const { appendSelection } = await import('./connect-pages.ts');
    if (page.tab) await appendSelection(page.tab, editor);
  }

  /** Leaves the tabs open, so that the editor restores them. */
  dispose(): void {
    this.#pages.clear();
    for (const registration of this.#registrations) registration.dispose();
  }

  get #icon(): Uri {
    return Uri.joinPath(this.#context.extensionUri, 'media', 'icon.png');
  }

  get #pageContext(): PageContext {
    return { context: this.#context, connection: this.#connection, openRun: this.open.bind(this) };
  }

  #findPage(id: string): OpenPage | undefined {
    return [...this.#pages].find(({ run }) => run === id);
  }

  #reusePage(id: string): OpenPage | undefined {
    const reusablePages = [...this.#pages].filter(({ tab }) => tab && !tab.current.isInUse);
    const page =
      reusablePages.find(({ view }) => view.active) ??
      reusablePages.find(({ view }) => view.visible) ??
      reusablePages.at(-1);
    if (!page) return undefined;
    page.run = id;
    page.tab?.showRun(id);
    void this.#context.workspaceState.update(page.key, id);
    return page;
  }

  #createPage(id: string, viewColumn: ViewColumn, preserveFocus: boolean): OpenPage {
    const options = { enableFindWidget: true, retainContextWhenHidden: true };
    const key = `tab/${randomUUID()}`;
    void this.#context.workspaceState.update(key, id);
    return this.#attachPage(
      key,
      id,
      window.createWebviewPanel(VIEW_TYPE, 'Run', { viewColumn, preserveFocus }, options),
    );
  }

  #attachPage(key: string, run: string, view: WebviewPanel): OpenPage {
    view.iconPath = this.#icon;
    view.onDidDispose(() => {
      if (this.#pages.delete(page)) void this.#context.workspaceState.update(key, undefined);
    });
    const loading = import('./connect-pages.ts').then(({ connectRunTab }) => {
      if (this.#pages.has(page)) page.tab = connectRunTab(view, key, run, this.#pageContext);
    });
    const page: OpenPage = { view, key, run, loading };
    this.#pages.add(page);
    return page;
  }
}
