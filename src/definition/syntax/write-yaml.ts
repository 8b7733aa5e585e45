import type { Json, Range } from '../types.ts';
import { getLineStarts } from './text.ts';

/** Strings that need no quotes in any YAML parser or context. */
const PLAIN_SCALAR_PATTERN = /^\p{L}[\p{L}\p{M}\p{N} ._/@()+'-]*(?<! )$|^\d+[a-z]+$/u;
const YAML_KEYWORD_PATTERN = /^(?:null|true|false|yes|no|on|off)$/i;

/** Serializes `value` as single-line YAML. */
export function formatInlineYaml(value: Json): string {
  if (typeof value === 'string' && PLAIN_SCALAR_PATTERN.test(value) && !YAML_KEYWORD_PATTERN.test(value))
    return value;
  if (Array.isArray(value)) return `[${value.map(formatInlineYaml).join(', ')}]`;
  return typeof value === 'object' && value !== null
    ? `{ ${formatPairLines(value).join(', ')} }`
    : JSON.stringify(value);
}

export function formatPairLines(values: Record<string, Json>): string[] {
  return Object.entries(values).map(
    ([key, value]) => `${/^[\w-]+$/.test(key) ? key : formatInlineYaml(key)}: ${formatInlineYaml(value)}`,
  );
}

/** A trigger in front-matter syntax, such as `{ at: '09:00', days: 'weekdays' }`. */
export type TriggerDraft = Record<string, Json>;

export function formatTriggerLines(draft: TriggerDraft, indent: string): string[] {
  return formatPairLines(draft).map((line, index) => `${indent}${index === 0 ? '- ' : '  '}${line}`);
}

export interface Edit {
  range: Range;
  text: string;
}

/** Returns a function that converts a range to offsets in the unnormalized `text`, with its BOM and line endings. */
export function createOffsetResolver(text: string): (range: Range) => [start: number, end: number] {
  const starts = getLineStarts(text);
  const getOffset = (line: number, column: number) => (starts[line - 1] ?? text.length) + column - 1;
  return (range) => [getOffset(range.line, range.column), getOffset(range.endLine, range.endColumn)];
}

/** Applies non-overlapping `edits`. Inserted lines use the first line ending in `text`. */
export function applyEdits(text: string, edits: Edit[]): string {
  const getOffsets = createOffsetResolver(text);
  const lineEnding = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  return edits
    .map((edit) => ({ span: getOffsets(edit.range), insert: edit.text.replace(/\r\n?|\n/g, lineEnding) }))
    .sort((a, b) => b.span[0] - a.span[0])
    .reduce(
      (result, { span: [start, end], insert }) => result.slice(0, start) + insert + result.slice(end),
      text,
    );
}
