import path from 'node:path';
import * as vscode from 'vscode';
import { getErrorMessage } from '../../core/errors.ts';
import { parseAutomationName } from '../../workspace/automation-files.ts';
import { AUTOMATIONS_DIRECTORY, getPersonalDirectory } from '../../workspace/paths.ts';
import { Disposable } from '../common/disposable.ts';
import { isSameFile } from '../common/workspace-paths.ts';
import type { AutomationLanguageClient } from './language-client.ts';

/** Loads and starts the language client when the first automation file is opened. */
export class LanguageClientLoader extends Disposable {
  private client: Promise<AutomationLanguageClient | void> | undefined;

  constructor(cliPath: string, home: string, log: vscode.LogOutputChannel) {
    super();
    const personalPath = getPersonalDirectory(home);
    const logError = (error: unknown) => log.error(`Language server: ${getErrorMessage(error)}`);
    const handleDocumentOpen = ({ uri }: vscode.TextDocument): void => {
      if (this.client || !isAutomationFile(uri, personalPath)) return;
      this.client = import('./language-client.ts')
        .then(({ AutomationLanguageClient }) =>
          this.register(new AutomationLanguageClient(cliPath, personalPath, log, logError)),
        )
        .catch(logError);
    };
    this.register(vscode.workspace.onDidOpenTextDocument(handleDocumentOpen));
    setImmediate(() => vscode.workspace.textDocuments.forEach(handleDocumentOpen));
  }
}

function isAutomationFile({ scheme, fsPath }: vscode.Uri, personalPath: string): boolean {
  if (scheme !== 'file' || parseAutomationName(path.basename(fsPath)) === undefined) return false;
  const directory = path.dirname(fsPath);
  const name = path.basename(directory);
  return (
    name === AUTOMATIONS_DIRECTORY ||
    (name === path.basename(personalPath) && isSameFile(directory, personalPath))
  );
}
