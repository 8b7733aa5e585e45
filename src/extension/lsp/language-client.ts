import * as vscode from 'vscode';
import { CompletionRequest, LanguageClient, RevealOutputChannelOn } from 'vscode-languageclient/node';
import { AUTOMATIONS_DIRECTORY } from '../../workspace/paths.ts';
import { Disposable } from '../common/disposable.ts';
import { resolveRealPath } from '../common/workspace-paths.ts';

const MARKDOWN_GLOB = '*.[mM][dD]';
const PROJECT_FILES_GLOB = `**/${AUTOMATIONS_DIRECTORY}/${MARKDOWN_GLOB}`;

/**
 * Quick suggestions are off in Markdown, so trigger them on the first letter of a word if the server has completions.
 */
async function triggerSuggestions(
  client: LanguageClient,
  event: vscode.TextDocumentChangeEvent,
): Promise<void> {
  const {
    document,
    contentChanges: [change],
    reason,
  } = event;
  const isActive = () => vscode.window.activeTextEditor?.document === document;
  if (!change || reason !== undefined || !/^[a-z]$/i.test(change.text) || !isActive()) return;
  const selector = client.protocol2CodeConverter.asDocumentSelector(
    client.clientOptions.documentSelector ?? [],
  );
  const { line, character } = change.range.start;
  const isMidWord = /[\w-]/.test(document.lineAt(line).text[character - 1] ?? '');
  if (isMidWord || !client.isRunning() || vscode.languages.match(selector, document) === 0) return;
  const items = await client.sendRequest(CompletionRequest.type, {
    textDocument: { uri: document.uri.toString() },
    position: { line, character: character + 1 },
  });
  if (Array.isArray(items) && items.length > 0 && isActive())
    await vscode.commands.executeCommand('editor.action.triggerSuggest', { auto: true });
}

/** Runs `yourturn lsp` on the editor's Node runtime and syncs only automation files to it. */
export class AutomationLanguageClient extends Disposable {
  constructor(
    cliPath: string,
    personalPath: string,
    log: vscode.LogOutputChannel,
    onError: (error: unknown) => void,
  ) {
    super();
    const directoryUris = [...new Set([personalPath, resolveRealPath(personalPath)])].map((directory) =>
      vscode.Uri.file(directory),
    );
    const patterns = [
      PROJECT_FILES_GLOB,
      ...directoryUris.map((uri) => ({ baseUri: uri.toString(), pattern: MARKDOWN_GLOB })),
    ];
    const watchPatterns = [
      PROJECT_FILES_GLOB,
      ...directoryUris.map((uri) => new vscode.RelativePattern(uri, MARKDOWN_GLOB)),
    ];
    const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
    const client = new LanguageClient(
      'yourturn',
      'Your Turn',
      { command: process.execPath, args: [cliPath, 'lsp'], options: { env } },
      {
        documentSelector: patterns.map((pattern) => ({ scheme: 'file', pattern })),
        synchronize: {
          fileEvents: watchPatterns.map((pattern) =>
            this.register(vscode.workspace.createFileSystemWatcher(pattern)),
          ),
        },
        initializationOptions: () => ({ hasExtension: true, isUntrusted: !vscode.workspace.isTrusted }),
        outputChannel: log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
      },
    );
    // Deferred, because the client handles the same event and must send the change before the completion request.
    this.register(
      vscode.workspace.onDidChangeTextDocument((event) =>
        setImmediate(() => void triggerSuggestions(client, event).catch(onError)),
      ),
    );
    const startPromise = client.start().catch(onError);
    this.register(
      vscode.workspace.onDidGrantWorkspaceTrust(() =>
        startPromise.then(() => client.restart()).catch(onError),
      ),
    );
    this.register({ dispose: () => client.dispose().catch(() => undefined) });
  }
}
