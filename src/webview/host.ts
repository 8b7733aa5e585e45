import type { FunctionComponent } from 'preact';
import { renderPage } from '../ui/components/Page.tsx';

declare function acquireVsCodeApi(): { postMessage(message: unknown): void; setState(state: unknown): void };

/** Renders the one of `pages` that the extension's HTML names, with VS Code's webview API as its `Host`. */
export function startWebview(pages: Record<string, FunctionComponent>): void {
  const root = document.querySelector<HTMLElement>('#root');
  const { kind = '', id } = root?.dataset ?? {};
  const App = pages[kind];
  if (!root || !App) return;
  const api = acquireVsCodeApi();
  // The editor passes this state to the extension when it restores the page.
  api.setState({ kind, id });
  // By default the browser requests the icon font after the first paint. Requesting it before the `load` event would
  // delay the editor's first message.
  addEventListener('load', () => void document.fonts.load('1em codicon').catch(() => {}));
  renderPage(App, root, {
    postMessage: (message) => api.postMessage(message),
    onMessage: (listener) => addEventListener('message', (event) => listener(event.data)),
  });
}
