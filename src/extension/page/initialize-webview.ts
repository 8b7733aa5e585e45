import { randomUUID } from 'node:crypto';
import { Uri, type Webview } from 'vscode';
import { escapeHtml } from '../../markdown/tags.ts';
import type { PagePort } from '../../ui/controllers/page-channel.ts';

interface WebviewOptions {
  extensionUri: Uri;
  /** Charts have a separate bundle, so that a run page does not load the graph layout library. */
  bundle?: 'webview' | 'charts';
  /** The page type. `id` is its subject. The webview stores both in its state, so that it can be restored. */
  kind: string;
  id: string;
}

/** Loads the bundle into `webview`, with a CSP that blocks all other scripts and network requests. */
export function initializeWebview(webview: Webview, options: WebviewOptions): PagePort {
  const dist = Uri.joinPath(options.extensionUri, 'dist');
  const getAssetUrl = (name: string) => escapeHtml(webview.asWebviewUri(Uri.joinPath(dist, name)).toString());
  const { bundle = 'webview' } = options;
  const nonce = randomUUID();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    'img-src data:',
    "form-action 'none'",
    "base-uri 'none'",
  ];
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
  webview.html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Your Turn</title>
<link rel="stylesheet" href="${getAssetUrl(`${bundle}.css`)}">
</head>
<body>
<div id="root" data-kind="${options.kind}" data-id="${escapeHtml(options.id)}"></div>
<script nonce="${nonce}" src="${getAssetUrl(`${bundle}.js`)}"></script>
</body>
</html>`;
  return {
    postMessage: (message) => void webview.postMessage(message),
    onMessage: (listener) => webview.onDidReceiveMessage(listener),
  };
}
