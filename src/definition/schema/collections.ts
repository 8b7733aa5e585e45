import { findClosestMatch, formatList, normalizeKeyword, quoteText } from '../suggest.ts';
import type { Span } from '../syntax/text.ts';
import { type Node, type Pair, type TextNode, isEmptyNode } from '../syntax/tree.ts';
import type { ParseContext } from './parse-context.ts';
import { findKeyword } from './scalars.ts';
import type { KeyDefinition, KeyDefinitions, Schema } from './schema.ts';

function splitAtCommas(node: TextNode, context: ParseContext): TextNode[] {
  const isVerbatim = context.text.startsWith(node.text, node.start);
  return Array.from(node.text.matchAll(/[^,\s](?:[^,]*[^,\s])?/g), ({ 0: text, index }) => ({
    ...node,
    text,
    ...(isVerbatim && { start: node.start + index, end: node.start + index + text.length }),
  }));
}

/** Creates a list schema that also accepts a single value. With `commas`, it parses `a, b` as two items. */
export function createListSchema<T>(itemSchema: Schema<T>, { commas = false } = {}): Schema<T[]> {
  return {
    descriptor: { type: 'list', item: itemSchema.descriptor },
    read(node, context) {
      const shouldSplit = commas && node.type === 'text' && !isEmptyNode(node);
      const items = node.type === 'list' ? node.items : shouldSplit ? splitAtCommas(node, context) : [node];
      return items
        .map((itemNode) => itemSchema.read(itemNode, context))
        .filter((value) => value !== undefined);
    },
  };
}

export function requireNonEmpty<T>(listSchema: Schema<T[]>): Schema<T[]> {
  return {
    descriptor: listSchema.descriptor,
    read: (node, context) =>
      node.type === 'list' && node.items.length === 0
        ? context.reportError(node, 'missing-value', 'This list cannot be empty.')
        : listSchema.read(node, context),
  };
}

const reportDuplicateKey = (key: TextNode, context: ParseContext) =>
  context.reportError(key, 'duplicate-key', `${quoteText(key.text)} is set twice.`);

/** Creates a schema for a map with user-defined keys, in file order. */
export function createMapSchema<T>(
  valueSchema: Schema<T>,
  example: string,
): Schema<{ key: TextNode; value: T }[]> {
  return {
    descriptor: { type: 'map', value: valueSchema.descriptor },
    read(node, context) {
      if (node.type !== 'map')
        return context.reportError(node, 'invalid-value', `Expected lines such as "${example}".`);
      const seen = new Set<string>();
      return node.pairs.flatMap((pair) => {
        if (seen.has(pair.key.text)) reportDuplicateKey(pair.key, context);
        seen.add(pair.key.text);
        const parsedValue = valueSchema.read(pair.value, context);
        return parsedValue === undefined ? [] : { key: pair.key, value: parsedValue };
      });
    },
  };
}

export interface ParsedObject<K extends KeyDefinitions> {
  values: { [Name in keyof K]?: K[Name] extends KeyDefinition<infer T> ? T : never };
  /** The pairs present in the file, including those with invalid values. */
  pairs: { [Name in keyof K]?: Pair };
}

interface ObjectOptions {
  /** Treats a key without a value as omitted. */
  ignoreEmptyValues?: boolean;
  /** Called for a key that is not in the schema. Returns true if it reported the key. */
  onUnknownKey?: (key: TextNode, suggestion: string | undefined, context: ParseContext) => boolean;
}

/** Returns the pair's value node. An empty value has zero width, so it takes the span of its key. */
const getValueNode = ({ key, value }: Pair): Node =>
  isEmptyNode(value) ? { ...value, start: key.start, end: key.end } : value;

export function createObjectSchema<K extends KeyDefinitions>(
  keys: K,
  options: ObjectOptions = {},
): Schema<ParsedObject<K>> {
  const names = Object.keys(keys);

  function resolveKeyName(key: TextNode, context: ParseContext): string | undefined {
    const name = findKeyword(key.text, names);
    if (name !== undefined) return name;
    const suggestion = findClosestMatch(key.text, names);
    if (options.onUnknownKey?.(key, suggestion, context)) return undefined;
    const validKeysHint = suggestion === undefined ? ` Use ${formatList(names, 'or')}.` : '';
    context.reportWithSuggestion(
      key,
      'unknown-key',
      `Unknown key ${quoteText(key.text)}.${validKeysHint}`,
      suggestion,
    );
    return suggestion;
  }

  return {
    descriptor: { type: 'object', keys },
    read(node, context) {
      if (node.type !== 'map') {
        return context.reportError(
          node,
          'invalid-value',
          `Expected keys such as ${formatList(names, 'and')}.`,
        );
      }
      const values: Record<string, unknown> = {};
      const pairs: Record<string, Pair> = {};
      for (const pair of node.pairs) {
        const name = resolveKeyName(pair.key, context);
        const key = keys[name ?? ''];
        if (name === undefined || !key || key.kinds?.includes(context.by) === false) continue;
        if (options.ignoreEmptyValues && isEmptyNode(pair.value)) continue;
        if (pairs[name] && normalizeKeyword(pair.key.text) === normalizeKeyword(name))
          reportDuplicateKey(pair.key, context);
        pairs[name] ??= pair;
        const value = key.schema.read(getValueNode(pair), context);
        values[name] ??= value;
      }
      return { values, pairs } as ParsedObject<K>;
    },
  };
}

/** Creates a schema that selects one of `variants` by which of their keys the object has. */
export function createVariantSchema<T>(
  noun: string,
  example: string,
  variants: Record<string, Schema<T>>,
): Schema<T> {
  const names = Object.keys(variants);
  const expected = `A ${noun} has one of the keys ${formatList(names, 'or')}, as in "${example}".`;
  return {
    descriptor: {
      type: 'variants',
      variants: Object.fromEntries(
        Object.entries(variants).map(([name, { descriptor }]) => [name, descriptor]),
      ),
    },
    read(node, context) {
      const keys = node.type === 'map' ? node.pairs.map(({ key }) => key) : [];
      const findVariants = (matchName: (name: string, candidates: string[]) => string | undefined) =>
        keys.flatMap((key) => {
          const schema = variants[matchName(key.text, names) ?? ''];
          return schema ? { key, shape: schema } : [];
        });
      const [first = findVariants(findClosestMatch)[0], second] = findVariants(findKeyword);
      const span: Span = keys[0] ?? node;
      if (!first) return context.reportError(span, `invalid-${noun}`, expected);
      if (!second) return first.shape.read(node, context);
      const message = `${quoteText(second.key.text)} starts another ${noun}. Move it to a separate list item, beginning with "- ".`;
      return context.reportError(second.key, `invalid-${noun}`, message);
    },
  };
}
