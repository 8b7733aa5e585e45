import { existsSync, readdirSync, realpathSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { AUTOMATIONS_DIRECTORY, findProjectRoot } from '../../workspace/paths.ts';

export const getWorkspaceFolderPaths = (): string[] =>
  (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === 'file')
    .map(({ uri }) => uri.fsPath);

/** Returns the distinct checkout roots of the workspace folders. */
export const getWorkspaceRoots = (): string[] => [
  ...new Set(getWorkspaceFolderPaths().map((directory) => findProjectRoot(directory))),
];

export const getAutomationsDirectory = (root: string): string => path.join(root, AUTOMATIONS_DIRECTORY);

/** Returns an empty array if `directory` is missing or unreadable. The runner reports those errors. */
export function listFileNames(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}

export function watchDirectories(directories: string[], onChange: () => void): vscode.Disposable {
  const watchers = directories.map((directory) => {
    const watcher = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(vscode.Uri.file(directory), '*'),
    );
    for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) event(onChange);
    return watcher;
  });
  return vscode.Disposable.from(...watchers);
}

/** The runner reports real paths, but a workspace folder may have been opened through a symbolic link. */
export const resolveRealPath = (file: string): string =>
  existsSync(file) ? realpathSync.native(file) : file;

export const isSameFile = (a: string, b: string): boolean =>
  path.relative(resolveRealPath(a), resolveRealPath(b)) === '';
