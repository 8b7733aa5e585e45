import path from 'node:path';
import { type TextEditor, window } from 'vscode';
import { AppError } from '../../core/errors.ts';
import { escapeMarkdown, formatCodeBlock, formatMarkdownLink } from '../../markdown/write.ts';
import { getRelativePathInside } from './file-links.ts';

const encodePath = (file: string): string =>
  file.split('/').map(encodeURIComponent).join('/').replaceAll('(', '%28').replaceAll(')', '%29');

/**
 * Returns a link to the selected lines, followed by their text. Without `activeEditor`, as when a page has focus,
 * uses a visible editor's selection.
 */
export function formatSelectionAsMarkdown(
  activeEditor: TextEditor | undefined,
  root: string | undefined,
): string {
  const editor = activeEditor ?? window.visibleTextEditors.find(({ selection }) => !selection.isEmpty);
  if (!editor) throw new AppError('invalid', 'Select some lines in an editor beside this page first.');
  const { document, selection } = editor;
  const { start, end } = selection;
  const firstLine = start.line + 1;
  // A selection of whole lines ends at the start of the next one.
  const lastLine = end.character === 0 && end.line > start.line ? end.line : end.line + 1;
  const lines = firstLine === lastLine ? [firstLine] : [firstLine, lastLine];
  const relativePath =
    root === undefined || document.isUntitled ? undefined : getRelativePathInside(root, document.fileName);
  const label = `${relativePath ?? path.basename(document.fileName)}:${lines.join('-')}`;
  const title = relativePath
    ? formatMarkdownLink(label, `/${encodePath(relativePath)}#L${lines.join('-L')}`)
    : escapeMarkdown(label);
  const text = document.getText(selection).replaceAll('\r\n', '\n').trimEnd();
  return text === '' ? title : `${title}\n\n${formatCodeBlock(text, document.languageId)}`;
}
