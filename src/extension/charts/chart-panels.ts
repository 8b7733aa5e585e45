import { type ExtensionContext, Uri, ViewColumn, type WebviewPanel, window } from 'vscode';
import { Disposable } from '../common/disposable.ts';
import type { RunnerClient } from '../runner-client.ts';

const VIEW_TYPE = 'yourturn.chart';
const TITLES = { chain: 'Chain', insights: 'Insights' };

export type ChartKind = keyof typeof TITLES;

/** Manages this window's chain diagram and Insights panels, one per subject. */
export class ChartPanels extends Disposable {
  private readonly context: ExtensionContext;
  private readonly runner: RunnerClient;
  private readonly panels = new Map<string, WebviewPanel>();

  constructor(context: ExtensionContext, runner: RunnerClient) {
    super();
    this.context = context;
    this.runner = runner;
    this.register(
      window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: async (panel, state?: { kind?: unknown; id?: unknown }) => {
          const { kind, id } = state ?? {};
          if ((kind !== 'chain' && kind !== 'insights') || typeof id !== 'string')
            return void panel.dispose();
          // VS Code deserializes a restored panel only when it is shown, so a duplicate may have been opened since.
          this.panels.get(kind + id)?.dispose();
          await this.attachPanel(kind, id, panel);
        },
      }),
    );
  }

  /** For a chain diagram, `id` is the JSON-encoded parameters of `chains/get`. */
  async open(kind: ChartKind, id: string): Promise<void> {
    const existingPanel = this.panels.get(kind + id);
    if (existingPanel) return existingPanel.reveal();
    const options = { enableFindWidget: true, retainContextWhenHidden: true };
    await this.attachPanel(
      kind,
      id,
      window.createWebviewPanel(VIEW_TYPE, TITLES[kind], ViewColumn.Active, options),
    );
  }

  private async attachPanel(kind: ChartKind, id: string, panel: WebviewPanel): Promise<void> {
    const { context, runner, panels } = this;
    panels.set(kind + id, panel);
    panel.iconPath = Uri.joinPath(context.extensionUri, 'media', 'icon.png');
    panel.onDidDispose(() => panels.get(kind + id) === panel && panels.delete(kind + id));
    const { showChart } = await import('./show-chart.ts');
    if (panels.get(kind + id) === panel) showChart({ context, runner, view: panel, kind, id });
  }
}
