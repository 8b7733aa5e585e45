import path from 'node:path';
import {
  Disposable,
  type ExtensionContext,
  type TextEditor,
  ViewColumn,
  type WebviewPanel,
  env,
  window,
  workspace,
} from 'vscode';
import type { Connection } from '../../client/connection.ts';
import type { AutomationView, TrustRequest } from '../../protocol/views.ts';
import { startAllowController } from '../../ui/controllers/allow-controller.ts';
import { startPreviewController } from '../../ui/controllers/run/preview-controller.ts';
import { RunTabController } from '../../ui/controllers/run/run-tab-controller.ts';
import { isSameFile } from '../common/workspace-paths.ts';
import { initializeWebview } from './initialize-webview.ts';
import { getRunRoot } from './links.ts';
import { formatSelectionAsMarkdown } from './selection.ts';
import { createRunPlatform } from './vscode-platform.ts';

// Connects webviews to their controllers, which run in the extension host so that they outlive a closed tab.

export interface PageContext {
  context: ExtensionContext;
  connection: Connection;
  openRun: (id: string) => void;
}

function initializeRunView(view: WebviewPanel, id: string, { context, openRun }: PageContext) {
  return {
    port: initializeWebview(view.webview, { extensionUri: context.extensionUri, kind: 'run', id }),
    platform: createRunPlatform(view, context.globalStorageUri.fsPath, openRun),
  };
}

/** `key` identifies the tab when the editor restores it. */
export function connectRunTab(view: WebviewPanel, key: string, runId: string, pageContext: PageContext) {
  const { port, platform } = initializeRunView(view, key, pageContext);
  const controller = new RunTabController(runId, port, pageContext.connection, platform);
  view.onDidDispose(() => controller.dispose());
  return controller;
}

export const appendSelection = (tab: RunTabController, editor: TextEditor | undefined): Promise<void> =>
  tab.current.appendToResponse((paths) => formatSelectionAsMarkdown(editor, getRunRoot(paths)));

export function connectPreview(
  view: WebviewPanel,
  { name, scope, file }: AutomationView & { file: string },
  pageContext: PageContext,
): void {
  const { port, platform } = initializeRunView(view, 'preview', pageContext);
  const params = { automation: name, scope, cwd: path.dirname(file) };
  const controller = startPreviewController(params, port, pageContext.connection, platform);
  const subscriptions = Disposable.from(
    controller,
    workspace.onDidSaveTextDocument(({ uri }) => isSameFile(uri.fsPath, file) && controller.refresh()),
  );
  view.onDidDispose(() => void subscriptions.dispose());
}

export function showAllowPage(
  automation: AutomationView,
  trustRequest: TrustRequest,
  { context: { extensionUri }, connection }: PageContext,
): void {
  const view = window.createWebviewPanel('yourturn.allow', `Allow ${automation.name}`, ViewColumn.Active, {
    enableFindWidget: true,
  });
  const port = initializeWebview(view.webview, { extensionUri, kind: 'allow', id: automation.name });
  const controller = startAllowController({ automation, trustRequest }, port, connection, {
    copyText: async (text) => env.clipboard.writeText(text),
    closePage: () => void view.dispose(),
  });
  view.onDidDispose(() => controller.dispose());
}
