import { EXPRESSION_VARIABLES, findPlaceholders } from '../../markdown/placeholders.ts';
import { parseDuration } from '../durations.ts';
import { compileExpression } from '../expressions/compile.ts';
import { collectMemberPaths } from '../expressions/member-paths.ts';
import { toBoolean, toNumber } from '../fields.ts';
import { findClosestMatch, formatList, formatSuggestion, normalizeKeyword, quoteText } from '../suggest.ts';
import { type TextNode, isEmptyNode } from '../syntax/tree.ts';
import type { ParseResult } from '../times.ts';
import type { ParseContext } from './parse-context.ts';
import { type Schema, refineSchema } from './schema.ts';

function createScalarSchema<T>(
  name: string,
  readNode: (node: TextNode, context: ParseContext) => T | undefined,
  values?: readonly string[],
): Schema<T> {
  return {
    descriptor: { type: 'scalar', name, values },
    read(node, context) {
      if (node.type === 'text' && !isEmptyNode(node)) return readNode(node, context);
      if (node.type === 'text')
        return context.reportError(node, 'missing-value', `A value is missing: expected ${name}.`);
      const hint = node.flow ? ' To use it as text, put it in quotes.' : '';
      return context.reportError(node, 'invalid-value', `Expected ${name}, not a ${node.type}.${hint}`);
    },
  };
}

export function createParsedSchema<T>(
  name: string,
  parseText: (text: string) => ParseResult<T>,
  values?: readonly string[],
): Schema<T> {
  const readNode = (node: TextNode, context: ParseContext) => {
    const text = node.text.trim();
    const firstAttempt = parseText(text);
    // Word processors and chat apps substitute typographic quotes, which YAML keeps as part of the value.
    const result = 'value' in firstAttempt ? firstAttempt : parseText(text.replace(/^[“‘](.+)[”’]$/, '$1'));
    return 'value' in result
      ? result.value
      : context.reportWithSuggestion(node, 'invalid-value', result.error, result.replacement);
  };
  return createScalarSchema(name, readNode, values);
}

/** Creates a scalar schema from `convert`, which returns undefined for invalid text. */
export function createConvertedSchema<T>(
  name: string,
  convert: (text: string) => T | undefined,
  values?: string[],
): Schema<T> {
  const parseText = (text: string): ParseResult<T> => {
    const value = convert(text);
    return value === undefined ? { error: `Expected ${name}, not ${quoteText(text)}.` } : { value };
  };
  return createParsedSchema(name, parseText, values);
}

export const findKeyword = <T extends string>(text: string, keywords: readonly T[]): T | undefined =>
  keywords.find((keyword) => keyword === text) ??
  keywords.find((keyword) => normalizeKeyword(keyword) === normalizeKeyword(text));

export function createEnumSchema<const T extends string>(values: readonly T[]): Schema<T> {
  const name = formatList(values, 'or');
  const readNode = (node: TextNode, context: ParseContext) => {
    const value = findKeyword(node.text, values);
    if (value !== undefined) return value;
    const suggestion = findClosestMatch(node.text, values);
    context.reportWithSuggestion(
      node,
      'invalid-value',
      `Expected ${name}, not ${quoteText(node.text)}.`,
      suggestion,
    );
    return values.find((keyword) => keyword === suggestion);
  };
  return createScalarSchema(name, readNode, values);
}

export const booleanSchema = createConvertedSchema('true or false', toBoolean, ['true', 'false']);

export const createIntegerSchema = (minimum: number): Schema<number> =>
  createConvertedSchema(`an integer of at least ${minimum}`, (text) => {
    const value = toNumber(text);
    return value !== undefined && Number.isSafeInteger(value) && value >= minimum ? value : undefined;
  });

export const durationSchema = createParsedSchema('a duration such as 2h', (text) => {
  const result = parseDuration(text);
  if ('error' in result) return result;
  return result.ms < 1000
    ? { error: `${quoteText(text)} is too short: the minimum is 1s.` }
    : { value: result.ms };
});

/** Warns of values such as `title: Fix #12`, where YAML silently drops `#12` as a comment. */
function warnIfTruncatedByComment(node: TextNode, context: ParseContext): void {
  const comment = /^ #[^\s#]+/.exec(context.text.slice(node.end, node.end + 40))?.[0];
  if (comment === undefined || node.quoting !== 'none') return;
  const message = 'YAML reads this as a comment. If it is part of the value, put the value in quotes.';
  context.reportWarning({ start: node.end + 1, end: node.end + comment.length }, 'comment-in-value', message);
}

/** Creates a schema for text in which `{{ }}` is not evaluated. */
export const createLiteralSchema = (name = 'text'): Schema<string> =>
  createScalarSchema(name, (node, context) => {
    warnIfTruncatedByComment(node, context);
    if (findPlaceholders(node.text).length > 0) {
      context.reportWarning(
        node,
        'unfilled-expression',
        '{{ }} is not evaluated here and is kept as literal text.',
      );
    }
    return node.text.trim();
  });

export const automationNameSchema = createConvertedSchema('the name of an automation', (text) => text);

export const createStepNameSchema = (kind: 'send-back' | 'destination'): Schema<string> =>
  refineSchema(automationNameSchema, (name, node, context) => {
    context.references.push({ kind, name, range: context.getRange(node) });
    return name;
  });

export const repositoryNameSchema = createScalarSchema('a repository such as acme/api', (node, context) => {
  const name = node.text.trim();
  context.references.push({ kind: 'repository', name, range: context.getRange(node) });
  return name;
});

/**
 * Returns the span of `expression` in `node`, or the whole node if escapes or folded lines prevent an exact match.
 */
function locateExpression(expression: string, node: TextNode, context: ParseContext, fromIndex: number) {
  const index = context.text.slice(node.start, node.end).indexOf(expression, fromIndex);
  const exact = index >= 0 && !expression.includes('\n');
  return {
    exact,
    span: exact ? { start: node.start + index, end: node.start + index + expression.length } : node,
  };
}

function readExpression(
  expression: string,
  node: TextNode,
  context: ParseContext,
  fromIndex = 0,
): string | undefined {
  const { exact, span } = locateExpression(expression, node, context, fromIndex);
  const compiled = compileExpression(expression);
  if ('error' in compiled) {
    return context.reportError(
      span,
      'invalid-expression',
      `${quoteText(expression)} is not a valid expression: ${compiled.error}.`,
    );
  }
  // An identifier after a hyphen may be part of a step name, which can only be checked against the catalog.
  const unknownVariable = collectMemberPaths(compiled.ast)
    .map(([root]) => root)
    .find(
      ({ name, start }) =>
        !EXPRESSION_VARIABLES.some((root) => root === name) && expression[start - 1] !== '-',
    );
  if (!unknownVariable) {
    context.references.push({
      kind: 'expression',
      expression,
      exact,
      quoting: node.quoting,
      range: context.getRange(span),
    });
    return expression;
  }
  const suggestion = findClosestMatch(unknownVariable.name, EXPRESSION_VARIABLES);
  const hint =
    formatSuggestion(suggestion) ||
    ` Begin with ${formatList(EXPRESSION_VARIABLES, 'or')}, or put text in quotes.`;
  const errorSpan = exact
    ? { start: span.start + unknownVariable.start, end: span.start + unknownVariable.end }
    : span;
  return context.reportError(
    errorSpan,
    'unknown-root',
    `Unknown variable ${quoteText(unknownVariable.name)}.${hint}`,
    exact ? suggestion : undefined,
  );
}

export const conditionSchema = createScalarSchema('a condition', (node, context) => {
  const text = node.text.trim();
  const inner = /^\$?\{\{(.*)\}\}$/s.exec(text)?.[1]?.trim();
  if (inner === undefined) return readExpression(text, node, context);
  return context.reportError(
    node,
    'invalid-expression',
    'A condition is written without {{ }}.',
    JSON.stringify(inner),
  );
});

/** Text that can contain `{{ }}` placeholders. */
export const templateSchema = createScalarSchema('text, which can contain {{ }}', (node, context) => {
  warnIfTruncatedByComment(node, context);
  for (const { expression, start } of findPlaceholders(node.text))
    readExpression(expression, node, context, start);
  return node.text;
});

export const commandSchema = createScalarSchema('a command', (node, context) => {
  const [placeholder] = findPlaceholders(node.text);
  // Trailing whitespace would break a `\` line continuation or a here-document terminator.
  if (!placeholder) return node.quoting === 'none' ? node.text.replace(/(?<![ \t])[ \t]+$/gm, '') : node.text;
  const placeholderText = node.text.slice(placeholder.start, placeholder.end);
  const hint = `Pass it through env, as in env: { VALUE: ${JSON.stringify(placeholderText)} }, and use "$VALUE".`;
  const { span } = locateExpression(placeholderText, node, context, placeholder.start);
  context.reportError(
    span,
    'expression-in-run',
    `Expressions are not allowed in "run", because their values could be executed as code. ${hint}`,
  );
  return node.text;
});
