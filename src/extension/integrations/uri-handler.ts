import * as vscode from 'vscode';

export const buildRunLink = (extensionId: string, runId: string): string =>
  `${vscode.env.uriScheme}://${extensionId}/run/${runId}`;

/** Any web page can create such a URI, so the handler only opens a run. */
export function registerUriHandler(): vscode.Disposable {
  return vscode.window.registerUriHandler({
    handleUri({ path }) {
      const id = /^\/run\/([\w-]+)\/?$/.exec(path)?.[1];
      if (id) void vscode.commands.executeCommand('yourturn.openRun', id);
      else void vscode.window.showErrorMessage('Invalid run link. Expected a path of the form /run/<id>.');
    },
  });
}
