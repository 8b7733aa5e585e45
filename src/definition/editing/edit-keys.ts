import { findKeyword } from '../schema/scalars.ts';
import {
  type Span,
  createRangeLocator,
  getLineSpan,
  normalizeSourceText,
  splitFrontMatter,
} from '../syntax/text.ts';
import { type ListNode, type MapNode, type Pair, isEmptyNode, parseTree } from '../syntax/tree.ts';
import {
  type TriggerDraft,
  applyEdits,
  formatInlineYaml,
  formatPairLines,
  formatTriggerLines,
} from '../syntax/write-yaml.ts';
import type { Json } from '../types.ts';

type SpanEdit = Span & { text: string };

const createInsertion = (offset: number, text: string): SpanEdit => ({ start: offset, end: offset, text });

const getIndentAt = (text: string, offset: number) =>
  /^ */.exec(text.slice(getLineSpan(text, offset).start))?.[0] ?? '';

function appendInFlow(node: ListNode | MapNode, text: string): SpanEdit {
  const last = node.type === 'list' ? node.items.at(-1) : node.pairs.at(-1)?.value;
  return last ? createInsertion(last.end, `, ${text}`) : createInsertion(node.start + 1, text);
}

/**
 * Edits the top-level `key` with `editPair`, or adds `newKey` if absent. Throws on invalid YAML, which an edit could
 * corrupt further.
 */
function editKey(
  original: string,
  key: string,
  newKey: { lines: string[]; value: Json },
  editPair: (pair: Pair, text: string, root: MapNode) => SpanEdit,
): string {
  const text = normalizeSourceText(original);
  const applySpanEdit = (edit: SpanEdit) =>
    applyEdits(original, [{ range: createRangeLocator(text)(edit), text: edit.text }]);
  const { frontMatterSpan, isUnclosed } = splitFrontMatter(text);
  if (!frontMatterSpan) return applySpanEdit(createInsertion(0, `---\n${newKey.lines.join('\n')}\n---\n`));
  const { root, problem } = parseTree(text, frontMatterSpan);
  if (isUnclosed) throw new Error('Cannot edit the file: its front matter has no closing "---" line.');
  if (problem)
    throw new Error(
      `Cannot edit the file: fix the error on line ${createRangeLocator(text)(problem.span).line} first. ${problem.message}`,
    );
  const pair = root.pairs.find((candidate) => findKeyword(candidate.key.text, [key]));
  if (pair) return applySpanEdit(editPair(pair, text, root));
  if (root.flow) return applySpanEdit(appendInFlow(root, `${key}: ${formatInlineYaml(newKey.value)}`));
  const indent = root.pairs.length > 0 ? getIndentAt(text, root.start) : '';
  return applySpanEdit(
    createInsertion(frontMatterSpan.end, newKey.lines.map((line) => `${indent}${line}\n`).join('')),
  );
}

const getOffsetAfterColon = (text: string, { key }: Pair) => text.indexOf(':', key.end) + 1;

export function setFrontMatterKey(original: string, key: string, value: Json): string {
  return editKey(original, key, { lines: formatPairLines({ [key]: value }), value }, (pair, text) => {
    const colon = getOffsetAfterColon(text, pair);
    const { start, end } = pair.value;
    if (start === end) return createInsertion(colon, ` ${formatInlineYaml(value)}`);
    const isSameLine = !text.slice(colon, start).includes('\n');
    return isSameLine
      ? { start, end, text: formatInlineYaml(value) }
      : { start: colon, end, text: ` ${formatInlineYaml(value)}` };
  });
}

export function addTrigger(original: string, draft: TriggerDraft): string {
  const newKey = { lines: ['triggers:', ...formatTriggerLines(draft, '  ')], value: [draft] };
  return editKey(original, 'triggers', newKey, (pair, text, root) => {
    const { key, value } = pair;
    const formatItem = (indent: string) => `\n${formatTriggerLines(draft, indent).join('\n')}`;
    if (value.type === 'list' && !value.flow) {
      return createInsertion(getLineSpan(text, value.end).end, formatItem(getIndentAt(text, value.start)));
    }
    if (value.type === 'list' && (value.items.length > 0 || root.flow))
      return appendInFlow(value, formatInlineYaml(draft));
    const valueText = text.slice(value.start, value.end);
    if (value.type === 'list' || isEmptyNode(value)) {
      if (root.flow) return { ...value, text: ` ${formatInlineYaml([draft])}` };
      const { end } = getLineSpan(text, value.end);
      const comment = text.slice(value.end, end).trim();
      const lines = formatItem(`${getIndentAt(text, key.start)}  `);
      return { start: getOffsetAfterColon(text, pair), end, text: `${comment && ` ${comment}`}${lines}` };
    }
    if (value.type === 'text' || value.flow)
      return { ...value, text: `[${valueText}, ${formatInlineYaml(draft)}]` };
    // A single trigger that is not in a list becomes the first item of a new list.
    const { end } = getLineSpan(text, value.end);
    const firstItem = text.slice(value.start, end).replace(/\n(?=.)/g, '\n  ');
    return { start: value.start, end, text: `- ${firstItem}${formatItem(getIndentAt(text, value.start))}` };
  });
}
