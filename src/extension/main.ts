import * as vscode from 'vscode';
import { getErrorMessage } from '../core/errors.ts';
import type { App } from './app.ts';
import { ChartPanels } from './charts/chart-panels.ts';
import { registerCommands } from './commands/index.ts';
import { InboxModel } from './inbox-model.ts';
import { GitHubSignIn } from './integrations/github-sign-in.ts';
import { registerMcpServer } from './integrations/mcp-provider.ts';
import { registerTaskListener } from './integrations/tasks.ts';
import { addCliToPath } from './integrations/terminal-path.ts';
import { registerUriHandler } from './integrations/uri-handler.ts';
import { LanguageClientLoader } from './lsp/language-client-loader.ts';
import { AlertNotifier } from './notifications/alerts.ts';
import { InboxStatusBarItem } from './notifications/status-bar.ts';
import { RunPages } from './page/run-pages.ts';
import { RunnerClient } from './runner-client.ts';
import { AutomationsView } from './views/automations-view.ts';
import { InboxView } from './views/inbox-view.ts';

export function activate(context: vscode.ExtensionContext): { activationMs: number } {
  const startedAt = performance.now();
  const registerDisposable = <T extends vscode.Disposable>(disposable: T): T => {
    context.subscriptions.push(disposable);
    return disposable;
  };

  const log = registerDisposable(vscode.window.createOutputChannel('Your Turn', { log: true }));
  const runner = registerDisposable(new RunnerClient(context.asAbsolutePath('dist'), log));
  const inbox = registerDisposable(new InboxModel(runner, log));
  // A restored page would contact the runner, so pages are created only after the workspace is trusted.
  let pages: RunPages | undefined;
  const getPages = () => (pages ??= registerDisposable(new RunPages(context, runner.getTrustedConnection())));
  let charts: ChartPanels | undefined;
  const getCharts = () => (charts ??= registerDisposable(new ChartPanels(context, runner)));
  const app: App = {
    extensionId: context.extension.id,
    cliDirectory: vscode.Uri.joinPath(context.globalStorageUri, 'bin').fsPath,
    log,
    runner,
    inbox,
    gitHub: registerDisposable(new GitHubSignIn(runner, log)),
    inboxView: registerDisposable(new InboxView(inbox, runner)),
    automationsView: registerDisposable(new AutomationsView(runner)),
    get pages() {
      return getPages();
    },
    get charts() {
      return getCharts();
    },
  };
  registerDisposable(new InboxStatusBarItem(inbox, runner));
  registerDisposable(new AlertNotifier(app));
  registerDisposable(registerCommands(app));
  registerDisposable(registerUriHandler());
  registerDisposable(new LanguageClientLoader(context.asAbsolutePath('dist/cli.js'), runner.home, log));

  const activateTrustedFeatures = () => {
    getPages();
    getCharts();
    registerDisposable(registerTaskListener(runner, log));
    addCliToPath(context).catch((error: unknown) => {
      log.error(`Failed to add the yourturn command to the terminal PATH: ${getErrorMessage(error)}`);
    });
    registerMcpServer(context, log);
  };
  if (vscode.workspace.isTrusted) activateTrustedFeatures();
  else registerDisposable(vscode.workspace.onDidGrantWorkspaceTrust(activateTrustedFeatures));
  setImmediate(() => runner.refresh());

  const activationMs = performance.now() - startedAt;
  log.info(`Activated in ${activationMs.toFixed(1)} ms`);
  return { activationMs };
}
