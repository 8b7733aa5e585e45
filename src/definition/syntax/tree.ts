import { type ParsedNode, Scalar, isAlias, isMap, isSeq, parseDocument } from 'yaml';
import type { Quoting } from '../types.ts';
import { type SyntaxProblem, describeYamlError } from './syntax-errors.ts';
import type { Span } from './text.ts';

/** Scalars stay strings, so that each key's schema decides how to interpret `1.10`, `no` or `09:00`. */
export type TextNode = Span & { type: 'text'; text: string; quoting: Quoting };
export type ListNode = Span & { type: 'list'; items: Node[]; flow: boolean };
export type MapNode = Span & { type: 'map'; pairs: Pair[]; flow: boolean };
export type Node = TextNode | ListNode | MapNode;

export interface Pair {
  key: TextNode;
  value: Node;
}

export const isEmptyNode = (node: Node): boolean => node.type === 'text' && node.text.trim() === '';

const MAX_DEPTH = 20;
const MAX_NODES = 20_000;
const DEEP_NESTING_PATTERN = /(?:[[{]\s{0,8}|[-?] ){100}/;
const TOO_COMPLEX_MESSAGE =
  'The front matter is nested too deeply, or contains or expands to too many values.';

function getQuoting(scalar: Scalar, inFlow: boolean): Quoting {
  if (scalar.type === Scalar.QUOTE_DOUBLE) return 'double';
  if (scalar.type === Scalar.QUOTE_SINGLE) return 'single';
  return inFlow ? 'flow' : 'none';
}

function readTree(text: string, span: Span): { root: Node; problem?: SyntaxProblem } {
  // Text pasted from a web page has no-break spaces, which YAML does not count as spaces.
  const source = text.slice(span.start, span.end).replaceAll('\u00A0', ' ');
  if (DEEP_NESTING_PATTERN.test(source) || source.split(/[\n,[{]/, MAX_NODES).length === MAX_NODES) {
    throw new RangeError(TOO_COMPLEX_MESSAGE);
  }
  const document = parseDocument(source, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false });
  const errors = document.errors.map(({ pos, message }) => ({ offset: span.start + pos[0], message }));
  const anchors = new Map<string, ParsedNode>();
  let nodeCount = 0;

  function convertNode(node: ParsedNode | null, fallbackSpan: Span, depth: number, inFlow: boolean): Node {
    if (depth > MAX_DEPTH || ++nodeCount > MAX_NODES) throw new RangeError(TOO_COMPLEX_MESSAGE);
    const emptyNode: Node = {
      type: 'text',
      text: '',
      quoting: 'none',
      start: fallbackSpan.end,
      end: fallbackSpan.end,
    };
    if (!node) return emptyNode;
    const rawText = source.slice(node.range[0], node.range[1]);
    const start = span.start + node.range[0];
    const nodeSpan = { start, end: start + rawText.trimEnd().length };
    const addError = (message: string) => errors.push({ offset: start, message });
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target) addError(`Anchor &${node.source} not found`);
      return target ? convertNode(target, fallbackSpan, depth + 1, inFlow) : emptyNode;
    }
    if (node.anchor) anchors.set(node.anchor, node);
    // Otherwise `if: !done` would parse as a tag on an empty value.
    if (node.tag?.startsWith('!')) addError('A value cannot begin with "!"');
    if (isSeq(node)) {
      const flow = node.flow === true;
      const items = node.items.map((item) => convertNode(item, nodeSpan, depth + 1, flow));
      return { type: 'list', items, flow, start, end: flow ? nodeSpan.end : (items.at(-1) ?? nodeSpan).end };
    }
    if (isMap(node)) {
      const flow = node.flow === true;
      const pairs = node.items.flatMap((item) => {
        const key = convertNode(item.key, nodeSpan, depth + 1, flow);
        if (key.type === 'text') return { key, value: convertNode(item.value, key, depth + 1, flow) };
        addError('A key must be a string');
        return [];
      });
      return {
        type: 'map',
        pairs,
        flow,
        start,
        end: flow ? nodeSpan.end : (pairs.at(-1)?.value ?? nodeSpan).end,
      };
    }
    const isNull = rawText === '~' || rawText === 'null';
    return {
      type: 'text',
      text: isNull ? '' : String(node.value),
      quoting: getQuoting(node, inFlow),
      ...nodeSpan,
    };
  }

  const root = convertNode(document.contents, { start: span.start, end: span.start }, 0, false);
  if (root.type !== 'map' && !isEmptyNode(root)) {
    errors.push({ offset: root.start, message: 'Expected "key: value" lines' });
  }
  // Later errors are usually caused by the first.
  const [firstError] = errors.sort((a, b) => a.offset - b.offset);
  return {
    root,
    problem:
      firstError && describeYamlError(text, Math.min(firstError.offset, span.end - 1), firstError.message),
  };
}

/** Parses as much of the YAML in `span` as possible, and returns the tree and the first syntax error. */
export function parseTree(text: string, span: Span): { root: MapNode; problem?: SyntaxProblem } {
  const emptyMap: MapNode = { type: 'map', pairs: [], flow: false, start: span.start, end: span.start };
  try {
    const { root, problem } = readTree(text, span);
    return { root: root.type === 'map' ? root : emptyMap, problem };
  } catch {
    const fence = { start: span.start - 4, end: span.start - 1 };
    return { root: emptyMap, problem: { span: fence, code: 'too-complex', message: TOO_COMPLEX_MESSAGE } };
  }
}
