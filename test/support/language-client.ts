import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import type { Diagnostic, PublishDiagnosticsParams, ShowMessageParams } from 'vscode-languageserver';
import { DIST_DIRECTORY, type TestEnvironment } from './test-environment.ts';

export const toFileUri = (...parts: string[]) => pathToFileURL(path.join(...parts)).href;

/** Starts `yourturn lsp` and returns a language client for it. */
export async function connectLanguageServer(testEnv: TestEnvironment, initializationOptions = {}) {
  const args = [path.join(DIST_DIRECTORY, 'cli.js'), 'lsp', '--stdio', `--clientProcessId=${process.pid}`];
  const child = spawn(process.execPath, args, { cwd: testEnv.root, env: testEnv.env });
  const exited = once(child, 'exit');
  const rpc = createMessageConnection(child.stdout, child.stdin);
  const diagnostics = new Map<string, Diagnostic[]>();
  const messages: string[] = [];
  const pendingByVersion = new Map<number | undefined, (published: Diagnostic[]) => void>();
  let version = 0;
  rpc.onNotification('textDocument/publishDiagnostics', (params: PublishDiagnosticsParams) => {
    diagnostics.set(params.uri, params.diagnostics);
    pendingByVersion.get(params.version)?.(params.diagnostics);
  });
  rpc.onNotification('window/showMessage', ({ message }: ShowMessageParams) => void messages.push(message));
  rpc.listen();
  await rpc.sendRequest('initialize', { capabilities: {}, initializationOptions });

  /** Sends a new document version and resolves with its diagnostics. */
  function sendDocumentNotification(
    method: string,
    textDocument: object,
    extraParams = {},
  ): Promise<Diagnostic[]> {
    void rpc.sendNotification(method, {
      textDocument: { ...textDocument, version: ++version },
      ...extraParams,
    });
    return new Promise((resolve) => pendingByVersion.set(version, resolve));
  }

  return {
    rpc,
    diagnostics,
    messages,
    open: (uri: string, text = readFileSync(new URL(uri), 'utf8')) =>
      sendDocumentNotification('textDocument/didOpen', { uri, languageId: 'markdown', text }),
    changeDocument: (uri: string, text: string) =>
      sendDocumentNotification('textDocument/didChange', { uri }, { contentChanges: [{ text }] }),
    sendDocumentRequest: <T>(method: string, uri: string, params = {}) =>
      rpc.sendRequest<T>(`textDocument/${method}`, { textDocument: { uri }, ...params }),
    /** The server exits when its stdin closes. */
    async close(): Promise<void> {
      child.stdin.end();
      await exited;
      rpc.dispose();
    },
  };
}
