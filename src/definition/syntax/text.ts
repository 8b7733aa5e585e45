import type { Range } from '../types.ts';

/** Offsets into normalized text; the end is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** Strips the BOM and converts line endings to LF. Line and column numbers still match the original in an editor. */
export const normalizeSourceText = (text: string): string =>
  text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');

export interface FrontMatterSplit {
  /** The YAML between the fences. */
  frontMatterSpan?: Span;
  isUnclosed?: boolean;
  bodyStart: number;
}

export function splitFrontMatter(text: string): FrontMatterSplit {
  const opening = /^\s*---+[^\S\n]*\n/.exec(text);
  if (!opening) return { bodyStart: 0 };
  const start = opening[0].length;
  const rest = text.slice(start);
  const closing = /^(?:---+|\.\.\.)[^\S\n]*(?:\n|$)/m.exec(rest);
  const yaml = rest.slice(0, closing?.index);
  // Dashes followed by prose are a horizontal rule, not a fence.
  const hasKeys = /^[ \t]*(?:\{ *)?["']?\p{L}[\p{L}\d "'_-]{0,40}[:=]/mu.test(yaml);
  if (!hasKeys && (!closing || /^[ \t]*[^\s#]/m.test(yaml))) return { bodyStart: 0 };
  const frontMatterSpan = { start, end: start + yaml.length };
  return closing
    ? { frontMatterSpan, bodyStart: frontMatterSpan.end + closing[0].length }
    : { frontMatterSpan, isUnclosed: true, bodyStart: text.length };
}

export function getLineSpan(text: string, offset: number): Span {
  const end = text.indexOf('\n', offset);
  return {
    start: offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1,
    end: end < 0 ? text.length : end,
  };
}

/** Returns the start offset of each line. `text` need not be normalized. */
export function getLineStarts(text: string): number[] {
  const breaks = Array.from(text.matchAll(/\r\n?|\n/g), (match) => match.index + match[0].length);
  return [text.startsWith('\uFEFF') ? 1 : 0, ...breaks];
}

export function createRangeLocator(text: string): (span: Span) => Range {
  let starts: number[] | undefined;
  const getPosition = (offset: number): [line: number, column: number] => {
    starts ??= getLineStarts(text);
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return [low + 1, offset - (starts[low] ?? 0) + 1];
  };
  return ({ start, end }) => {
    const [[line, column], [endLine, endColumn]] = [getPosition(start), getPosition(end)];
    return { line, column, endLine, endColumn };
  };
}
