import { Disposable, type ExtensionContext, Uri, type WebviewPanel, commands } from 'vscode';
import { methods } from '../../protocol/methods.ts';
import { type ChartSubject, startChartController } from '../../ui/controllers/charts/chart-controller.ts';
import { initializeWebview } from '../page/initialize-webview.ts';
import type { RunnerClient } from '../runner-client.ts';

const PERIOD_STATE_KEY = 'insights.days';

interface ChartOptions {
  context: ExtensionContext;
  runner: RunnerClient;
  view: WebviewPanel;
  kind: ChartSubject['kind'];
  id: string;
}

/** Connects `view` to a chart controller until it is disposed. */
export function showChart({ context, runner, view, kind, id }: ChartOptions): void {
  const { extensionUri, workspaceState } = context;
  const subject: ChartSubject =
    kind === 'chain' ? { kind, params: methods['chains/get'].params.parse(JSON.parse(id)) } : { kind };
  const port = initializeWebview(view.webview, { extensionUri, bundle: 'charts', kind, id });
  const controller = startChartController(subject, port, runner, {
    isVisible: () => view.visible,
    isRunnerInUse: () => runner.mode !== 'dormant',
    setTitle: (title) => (view.title = title),
    openRun: (runId) => void commands.executeCommand('yourturn.openRun', runId),
    editAutomation: async (file) => {
      await commands.executeCommand('yourturn.edit', Uri.file(file));
    },
    runNow: async () => {
      await commands.executeCommand('yourturn.runNow');
    },
    getPeriodDays: () => workspaceState.get<number | null>(PERIOD_STATE_KEY),
    setPeriodDays: async (days) => workspaceState.update(PERIOD_STATE_KEY, days),
  });
  const subscriptions = Disposable.from(
    controller,
    runner.onDidChange(controller.refresh),
    view.onDidChangeViewState(controller.refresh),
  );
  view.onDidDispose(() => void subscriptions.dispose());
}
