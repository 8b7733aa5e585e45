import * as vscode from 'vscode';
import { AppError } from '../../core/errors.ts';
import { normalizeName } from '../../definition/catalog.ts';
import { createAutomationFile, listAutomationFiles } from '../../workspace/automation-files.ts';
import type { App } from '../app.ts';
import { isSameFile } from './workspace-paths.ts';

/** Returns `name`, with a numeric suffix if it is in use, so that a collision does not discard the user's input. */
function findUnusedName(directory: string, name: string): string {
  const usedNames = new Set(listAutomationFiles(directory).map((file) => normalizeName(file.name)));
  let candidate = name;
  for (let suffix = 2; usedNames.has(normalizeName(candidate)); suffix++) candidate = `${name}-${suffix}`;
  return candidate;
}

export async function createAndOpenAutomation(
  { runner }: App,
  directory: string,
  name: string,
  text: string,
): Promise<void> {
  const file = createAutomationFile(directory, findUnusedName(directory, name), text);
  runner.refresh();
  const document = await vscode.workspace.openTextDocument(file);
  const editor = await vscode.window.showTextDocument(document, { preview: false });
  const { end } = document.lineAt(document.lineCount - 1).range;
  editor.selection = new vscode.Selection(end, end);
}

const findOpenDocument = (file: string): vscode.TextDocument | undefined =>
  vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === 'file' && isSameFile(uri.fsPath, file));

export const getDocument = async (file: string): Promise<vscode.TextDocument> =>
  findOpenDocument(file) ?? vscode.workspace.openTextDocument(file);

/** Edits through the editor, which preserves unsaved changes and the undo stack. */
export async function editFile(file: string, transform: (text: string) => string): Promise<void> {
  const document = await getDocument(file);
  const text = document.getText();
  const edit = new vscode.WorkspaceEdit();
  edit.replace(
    document.uri,
    new vscode.Range(document.positionAt(0), document.positionAt(text.length)),
    transform(text),
  );
  await vscode.window.showTextDocument(document, { preview: false });
  if (!(await vscode.workspace.applyEdit(edit))) throw new AppError('conflict', `Cannot edit ${file}.`);
  await saveIfDirty(file);
}

/** Saves `file` if it has unsaved changes, because the runner reads files from disk. */
export async function saveIfDirty(file: string): Promise<void> {
  const document = findOpenDocument(file);
  if (document?.isDirty && !(await document.save())) throw new AppError('conflict', `Cannot save ${file}.`);
}

export function findFileTabs(file: string): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && isSameFile(input.uri.fsPath, file));
}
