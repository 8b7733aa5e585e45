import { readFile, stat } from 'node:fs/promises';
import { slug } from 'github-slugger';
import { Range, Uri, ViewColumn, type WebviewPanel, commands, env, workspace } from 'vscode';
import { hasHttpScheme } from '../../markdown/value-inserter.ts';
import type { RunPaths } from '../../ui/controllers/platform.ts';
import type { FileTarget } from './file-links.ts';

/** A run without a repository uses the first workspace folder. */
export const getRunRoot = (paths: RunPaths): string | undefined =>
  paths.root ?? workspace.workspaceFolders?.[0]?.uri.fsPath;

async function getTargetRange({ file, lines, anchor }: FileTarget): Promise<Range | undefined> {
  if (lines) {
    const [firstLine, lastLine] = [Math.max(lines[0] - 1, 0), Math.max(lines[1] - 1, 0)];
    return new Range(firstLine, 0, lastLine, firstLine === lastLine ? 0 : Number.MAX_SAFE_INTEGER);
  }
  if (anchor === undefined) return undefined;
  const textLines = (await readFile(file, 'utf8')).split('\n');
  const lineIndex = textLines.findIndex(
    (line) => line.startsWith('#') && slug(line.replace(/^#+/, '').trim()) === anchor.toLowerCase(),
  );
  return lineIndex < 0 ? undefined : new Range(lineIndex, 0, lineIndex, 0);
}

/**
 * `ViewColumn.Beside` is relative to the focused group, which updates late after a webview click, so it can add a
 * third column.
 */
const getAdjacentColumn = ({ viewColumn }: WebviewPanel): ViewColumn =>
  viewColumn === undefined ? ViewColumn.Beside : viewColumn + 1;

/** Opens `file` beside the page, so that the instructions stay visible. */
export async function openFileBeside(view: WebviewPanel, file: string, selection?: Range): Promise<void> {
  await commands.executeCommand('vscode.open', Uri.file(file), {
    viewColumn: getAdjacentColumn(view),
    selection,
  });
}

/** Opens `url` in Simple Browser beside the page, or in the external browser if that is unavailable. */
export async function openUrlBeside(view: WebviewPanel, url: string): Promise<void> {
  if (!hasHttpScheme(url)) return;
  // An agent's local server runs on the workspace host, which may be remote.
  const isLocal = ['localhost', '127.0.0.1', '[::1]'].includes(new URL(url).hostname);
  const externalUrl = isLocal ? (await env.asExternalUri(Uri.parse(url))).toString(true) : url;
  await commands
    .executeCommand('simpleBrowser.api.open', externalUrl, { viewColumn: getAdjacentColumn(view) })
    .then(undefined, () => commands.executeCommand('vscode.open', url));
}

export async function openFileTarget(view: WebviewPanel, target: FileTarget): Promise<void> {
  if ((await stat(target.file)).isDirectory())
    await commands.executeCommand('revealInExplorer', Uri.file(target.file));
  else await openFileBeside(view, target.file, await getTargetRange(target));
}
