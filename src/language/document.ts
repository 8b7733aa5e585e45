import type { Position, Range as EditorRange } from 'vscode-languageserver';
import type { AutomationFile, Catalog } from '../definition/catalog.ts';
import { getLineStarts, normalizeSourceText, splitFrontMatter } from '../definition/syntax/text.ts';
import type { Range } from '../definition/types.ts';

/** An automation file that is open in the editor, with the catalog that contains it. */
export interface OpenDocument {
  catalog: Catalog;
  entry: AutomationFile;
  user: string;
  /** Whether its repository is a project on a team server. */
  isShared: boolean;
  /** The last version of the file that parsed without errors. Incomplete text has no definition. */
  lastValidEntry: AutomationFile | undefined;
}

export const toEditorRange = ({ line, column, endLine, endColumn }: Range): EditorRange => ({
  start: { line: line - 1, character: column - 1 },
  end: { line: endLine - 1, character: endColumn - 1 },
});

export const createLineRange = (line: number, start: number, end: number): EditorRange => ({
  start: { line, character: start },
  end: { line, character: end },
});

export function containsPosition({ start, end }: EditorRange, { line, character }: Position): boolean {
  const isAfterStart = line > start.line || (line === start.line && character >= start.character);
  return isAfterStart && (line < end.line || (line === end.line && character <= end.character));
}

/** Returns the file's lines and the line range of its front matter, from `first` to `end` (exclusive). */
export function getDocumentLines({ text }: AutomationFile): { lines: string[]; first: number; end: number } {
  const normalizedText = normalizeSourceText(text);
  const lines = normalizedText.split('\n');
  const { frontMatterSpan } = splitFrontMatter(normalizedText);
  if (frontMatterSpan) {
    const starts = getLineStarts(normalizedText);
    const end = starts.findIndex(
      (start) => start >= frontMatterSpan.end && start > frontMatterSpan.start - 1,
    );
    return {
      lines,
      first: starts.indexOf(frontMatterSpan.start),
      end: end === -1 || frontMatterSpan.end === normalizedText.length ? lines.length : end,
    };
  }
  // Until its first key is complete, front matter parses as a horizontal rule.
  if (!/^---+\s*$/.test(lines[0] ?? '')) return { lines, first: 0, end: 0 };
  const closingFenceIndex = lines.findIndex((line, index) => index > 0 && /^---+\s*$/.test(line));
  return { lines, first: 1, end: closingFenceIndex === -1 ? Math.min(lines.length, 2) : closingFenceIndex };
}
