import { frontMatterSchema } from '../definition/schema/automation.ts';
import { findKeyword } from '../definition/schema/scalars.ts';
import type { KeyDefinition, KeyDefinitions, SchemaDescriptor } from '../definition/schema/schema.ts';

const LIST_ITEM = '-';
const LINE_PATTERN = /^( *)((?:- +|-$)*)(?:["']?([^\s"':#{}[\],][^"':{}[\],]*?)["']? *:(?: +|$))?/;

interface NestingLevel {
  column: number;
  /** A map key, or `LIST_ITEM`. */
  segment: string;
}

/**
 * The cursor's position in the YAML structure. Derived only from indentation and brackets, so the document may be
 * incomplete.
 */
export interface YamlCursorContext {
  path: string[];
  /** Whether a key is valid here. `siblings` holds the existing keys and values of the enclosing map. */
  mayBeKey: boolean;
  siblings: Map<string, string>;
  /** Whether the line has no key and no dash, so that a list item would need a dash inserted. */
  needsDash: boolean;
  /** The column at which the current token starts. */
  start: number;
}

function parseLine(line: string): { indent: number; levels: NestingLevel[]; valueStart: number } {
  const [matchedText = '', indent = '', dashes = '', key] = LINE_PATTERN.exec(line) ?? [];
  // A dash counts as half a column deeper, because a list may have the same indentation as its key.
  const items = Array.from(dashes.matchAll(/-/g), ({ index }) => ({
    column: indent.length + index + 0.5,
    segment: LIST_ITEM,
  }));
  const levels =
    key === undefined ? items : [...items, { column: indent.length + dashes.length, segment: key }];
  return { indent: items[0]?.column ?? indent.length, levels, valueStart: matchedText.length };
}

const isBlankLine = (line: string): boolean => /^\s*(#|$)/.test(line);

function findSiblings(lines: string[], lineIndex: number, column: number): Map<string, string> {
  const siblings = new Map<string, string>();
  const isItemStart = (line: string): boolean => parseLine(line).indent < column;
  for (const direction of isItemStart(lines[lineIndex] ?? '') && /\S/.test(lines[lineIndex] ?? '')
    ? [1]
    : [-1, 1]) {
    for (
      let index = lineIndex + direction, line = lines[index];
      line !== undefined;
      line = lines[(index += direction)]
    ) {
      if (isBlankLine(line)) continue;
      if (direction === 1 && isItemStart(line)) break;
      const { levels, valueStart } = parseLine(line);
      const last = levels.at(-1);
      if (last?.column === column) siblings.set(last.segment, line.slice(valueStart).trim());
      if (isItemStart(line)) break;
    }
  }
  return siblings;
}

/** Returns the context at the end of `value`, tracking the flow indicators `{`, `[` and `,`. */
function resolveFlowContext(context: YamlCursorContext, value: string): YamlCursorContext {
  const frames: { path: string[]; keys: Map<string, string> | undefined; key?: string }[] = [];
  let start = 0;
  for (const { 0: token, index } of value.matchAll(/"[^"]*"|'[^']*'|\{\{.*?\}\}|[{}[\],]|:(?= |$)/g)) {
    const frame = frames.at(-1);
    const precedingText = value.slice(start, index).trim();
    if (token.length > 1 || (!frame && token !== ',' && (index > 0 || !'{['.includes(token)))) continue;
    if (token === '{' || token === '[') {
      const path = frame ? [...frame.path, frame.keys ? (frame.key ?? '') : LIST_ITEM] : context.path;
      frames.push({ path, keys: token === '{' ? new Map() : undefined });
    } else if (token === '}' || token === ']') frames.pop();
    else if (frame && token === ':') frame.key = precedingText;
    else if (frame?.key !== undefined) {
      frame.keys?.set(frame.key, precedingText);
      frame.key = undefined;
    }
    start = index + 1;
  }
  const frame = frames.at(-1);
  const tokenStart = context.start + start + (/^ *["']?/.exec(value.slice(start))?.[0].length ?? 0);
  if (!frame) return { ...context, start: tokenStart };
  const segment = frame.keys ? (frame.key ?? []) : LIST_ITEM;
  const mayBeKey = frame.keys !== undefined && frame.key === undefined;
  return {
    path: frame.path.concat(segment),
    mayBeKey,
    siblings: frame.keys ?? context.siblings,
    needsDash: false,
    start: tokenStart,
  };
}

/** Returns the context at `lineIndex` and `character`. `lines` contains only the front matter. */
export function getCursorContext(lines: string[], lineIndex: number, character: number): YamlCursorContext {
  const linePrefix = (lines[lineIndex] ?? '').slice(0, character);
  let stack: NestingLevel[] = [];
  for (const line of [
    ...lines.slice(0, lineIndex).filter((previousLine) => !isBlankLine(previousLine)),
    linePrefix,
  ]) {
    const { indent, levels } = parseLine(line);
    stack = [...stack.filter(({ column }) => column < indent), ...levels];
  }
  const { levels, valueStart } = parseLine(linePrefix);
  const lastLevel = levels.at(-1);
  const hasKey = lastLevel !== undefined && lastLevel.segment !== LIST_ITEM;
  const siblings = findSiblings(
    lines.with(lineIndex, linePrefix),
    lineIndex,
    hasKey ? lastLevel.column : valueStart,
  );
  const context = {
    path: stack.map(({ segment }) => segment),
    mayBeKey: !hasKey,
    siblings,
    needsDash: levels.length === 0,
    start: valueStart,
  };
  return resolveFlowContext(context, linePrefix.slice(valueStart));
}

/** Expands `form` into its concrete alternatives. A list also accepts a single item. */
export function expandForm(
  form: SchemaDescriptor,
  siblings: Map<string, string> = new Map(),
): SchemaDescriptor[] {
  if (form.type === 'either')
    return form.alternatives.flatMap((alternative) => expandForm(alternative, siblings));
  if (form.type === 'list') return [form, ...expandForm(form.item, siblings)];
  if (form.type !== 'variants') return [form];
  const variantName = [...siblings.keys()]
    .map((name) => findKeyword(name, Object.keys(form.variants)))
    .find(Boolean);
  return variantName === undefined ? [form] : expandForm(form.variants[variantName] ?? form);
}

/** Returns the keys of `form`. For unresolved variants, returns their discriminator keys. */
export function getFormKeys(form: SchemaDescriptor): KeyDefinitions {
  if (form.type === 'object') return form.keys;
  if (form.type !== 'variants') return {};
  return Object.fromEntries(
    Object.entries(form.variants).flatMap(([name, variant]) =>
      Object.entries(getFormKeys(variant)).filter(([keyName]) => keyName === name),
    ),
  );
}

/** Returns the forms that the schema allows at `path`, and the last key in that path. */
export function resolveSchemaPath(
  path: string[],
  siblings: Map<string, string>,
): { forms: SchemaDescriptor[]; key: KeyDefinition | undefined; name: string | undefined } {
  let resolved: ReturnType<typeof resolveSchemaPath> = {
    forms: [frontMatterSchema.descriptor],
    key: undefined,
    name: undefined,
  };
  for (const segment of path) {
    const options = resolved.forms.flatMap((form) => expandForm(form, siblings));
    const keys = Object.assign(
      {},
      ...options
        .flatMap((form) => (form.type === 'variants' ? Object.values(form.variants) : form))
        .map(getFormKeys),
      ...options.map(getFormKeys),
    ) as KeyDefinitions;
    const name = segment === LIST_ITEM ? undefined : findKeyword(segment, Object.keys(keys));
    const key = name === undefined ? undefined : keys[name];
    const childForms = options.flatMap((form) =>
      form.type === 'list' && segment === LIST_ITEM
        ? form.item
        : form.type === 'map' && segment !== LIST_ITEM
          ? form.value
          : [],
    );
    resolved = key
      ? { forms: [key.schema.descriptor], key, name }
      : segment === LIST_ITEM
        ? { ...resolved, forms: childForms }
        : { forms: childForms, key: undefined, name: undefined };
  }
  return { ...resolved, forms: resolved.forms.flatMap((form) => expandForm(form, siblings)) };
}
