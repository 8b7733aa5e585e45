import path from 'node:path';
import { FileType, Uri, type WebviewPanel, commands, env, window, workspace } from 'vscode';
import { AppError } from '../../core/errors.ts';
import type { FileContent, RunPlatform } from '../../ui/controllers/platform.ts';
import { showConfirmation } from '../prompts/quick-input.ts';
import { resolveLinkedFile } from './file-links.ts';
import { getRunRoot, openFileBeside, openFileTarget, openUrlBeside } from './links.ts';
import {
  assertAttachmentSize,
  createDraftBackup,
  fetchImage,
  readFileContent,
  writeAttachment,
} from './page-files.ts';
import { openDiff } from './revision-provider.ts';
import { RunTerminal } from './run-terminal.ts';
import { formatSelectionAsMarkdown } from './selection.ts';

const MAX_TAB_TITLE_LENGTH = 40;

async function readUri(text: string): Promise<FileContent> {
  const parsedUri = Uri.parse(text);
  // A dropped `vscode-remote` file is local to the extension host.
  const uri = parsedUri.scheme === 'vscode-remote' ? Uri.file(parsedUri.path) : parsedUri;
  const name = path.posix.basename(uri.path);
  const { size, type } = await workspace.fs.stat(uri);
  if (type & FileType.Directory)
    throw new AppError('invalid', `${name} is a directory. Attach its files instead.`);
  assertAttachmentSize(name, size);
  return { name, base64: Buffer.from(await workspace.fs.readFile(uri)).toString('base64') };
}

/** Discards the command's result, which is not part of any reply. */
async function executeCommand(command: string, ...args: unknown[]): Promise<void> {
  await commands.executeCommand(command, ...args);
}

/** Implements the platform of the run page or preview in `view` with VS Code's API. */
export const createRunPlatform = (
  view: WebviewPanel,
  storageDirectory: string,
  openRun: (id: string) => void,
): RunPlatform => ({
  openRun,
  openDiff,
  fetchImage,
  confirm: showConfirmation,
  readFile: readUri,
  draftBackup: createDraftBackup(storageDirectory),
  setTitle(title) {
    view.title = title.length > MAX_TAB_TITLE_LENGTH ? `${title.slice(0, MAX_TAB_TITLE_LENGTH)}…` : title;
  },
  copyText: async (text) => env.clipboard.writeText(text),
  executeCommand: (command, runId) => executeCommand(`yourturn.${command}`, runId),
  // Pass the URL as a string, because a Uri would decode its percent escapes.
  openExternalUrl: (url) => executeCommand('vscode.open', url),
  openUrlBeside: (url) => openUrlBeside(view, url),
  openFile: (file) => openFileBeside(view, file),
  openDirectory: (directory) =>
    executeCommand('vscode.openFolder', Uri.file(directory), { forceNewWindow: true }),
  openAttachment: async (id, content) =>
    openFileBeside(view, await writeAttachment(storageDirectory, id, content)),
  openLinkedFile: async (link, paths) =>
    openFileTarget(view, await resolveLinkedFile(link, paths, getRunRoot(paths))),
  readLinkedFile: async (link, paths) =>
    readFileContent((await resolveLinkedFile(link, paths, getRunRoot(paths))).file),
  createTerminal: () => new RunTerminal(),
  async pickFiles() {
    const uris = await window.showOpenDialog({ canSelectMany: true, openLabel: 'Attach' });
    return uris?.map((uri) => uri.toString()) ?? [];
  },
  getSelection: async (paths) => formatSelectionAsMarkdown(undefined, getRunRoot(paths)),
});
