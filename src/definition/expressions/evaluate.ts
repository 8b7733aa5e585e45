import { Optional } from '@marcbachmann/cel-js';
import {
  EXPRESSION_VARIABLES,
  type ExpressionVariable,
  type PlaceholderValues,
  findPlaceholders,
  replacePlaceholders,
} from '../../markdown/placeholders.ts';
import type { Field, FieldValue, Json } from '../types.ts';
import { compileExpression, formatCelError } from './compile.ts';
import { collectMemberPaths } from './member-paths.ts';

function resolveDefault(field: Field, text: string, variables: ExpressionContext): FieldValue | undefined {
  const [placeholder] = findPlaceholders(text);
  if (placeholder && placeholder.end - placeholder.start === text.trim().length) {
    const value = evaluateExpression(placeholder.expression, variables) ?? undefined;
    if (typeof value !== 'object') return value;
    return Array.isArray(value) && field.multiple
      ? value.map(formatExpressionValue)
      : formatExpressionValue(value);
  }
  const values = evaluatePlaceholders([text], variables);
  if (Object.values(values).includes(null)) return undefined;
  return replacePlaceholders(text, (expression) => values[expression] ?? '');
}

/** Evaluates the `{{ }}` placeholders in each field's default. Drops a default that refers to a missing value. */
export function resolveFieldDefaults(fields: Field[], variables: ExpressionContext): Field[] {
  return fields.map((field) => {
    const { default: template, ...rest } = field;
    if (typeof template !== 'string') return field;
    const value = resolveDefault(field, template, variables);
    return value === undefined ? rest : { ...rest, default: value };
  });
}

/** The variables visible to an expression, as JSON data. A variable may be null or absent. */
export type ExpressionContext = Partial<Record<ExpressionVariable, unknown>>;

const NULL_VARIABLES = Object.fromEntries(EXPRESSION_VARIABLES.map((variable) => [variable, null]));

function toJson(value: unknown): Json {
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (typeof value === 'bigint') return Number(value);
  if (typeof value !== 'object' || value === null) return null;
  if (value instanceof Optional) return value.hasValue() ? toJson(value.value()) : null;
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.map(toJson);
  // CEL durations, types and unsigned integers implement `toString`.
  if (!(value instanceof Map) && typeof value.constructor === 'function' && value.constructor !== Object) {
    return (value as { toString(): string }).toString();
  }
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, item]) => [String(key), toJson(item)]));
}

function tryEvaluate(expression: string, variables: ExpressionContext): { value: Json } | { error: string } {
  const compiled = compileExpression(expression);
  if ('error' in compiled) return compiled;
  const definedEntries = Object.entries(variables).filter(([, value]) => value !== undefined);
  try {
    return { value: toJson(compiled.run({ ...NULL_VARIABLES, ...Object.fromEntries(definedEntries) })) };
  } catch (error) {
    return { error: formatCelError(error) };
  }
}

/** Returns the value of `expression`, or undefined if compilation or evaluation fails. */
export function evaluateExpression(expression: string, variables: ExpressionContext): Json | undefined {
  const result = tryEvaluate(expression, variables);
  return 'value' in result ? result.value : undefined;
}

export function evaluateCondition(
  expression: string,
  variables: ExpressionContext,
): { value: boolean } | { error: string } {
  const result = tryEvaluate(expression, variables);
  if ('error' in result) return result;
  const { value } = result;
  if (typeof value === 'boolean') return { value };
  return { error: `Expected true or false, but the result is ${JSON.stringify(value).slice(0, 80)}` };
}

/** Formats `value` for display. */
function formatExpressionValue(value: Json): string {
  if (Array.isArray(value) && value.every((item) => typeof item !== 'object')) {
    return value.map(formatExpressionValue).join(', ');
  }
  // Rounding to 15 significant digits hides floating-point error, as in 0.1 + 0.2.
  if (typeof value === 'number' && !Number.isInteger(value)) return String(Number(value.toPrecision(15)));
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** Evaluates every `{{ }}` placeholder in `texts` and returns the formatted values by expression. */
export function evaluatePlaceholders(texts: string[], variables: ExpressionContext): PlaceholderValues {
  const expressions = new Set(texts.flatMap(findPlaceholders).map(({ expression }) => expression));
  return Object.fromEntries(
    Array.from(expressions, (expression) => {
      const value = evaluateExpression(expression, variables) ?? null;
      return [expression, value === null ? null : formatExpressionValue(value)];
    }),
  );
}

/** Returns the variables and steps that `expression` reads, so that callers load only those. */
export function getExpressionDependencies(expression: string): {
  roots: ExpressionVariable[];
  steps: string[] | 'all';
} {
  const compiled = compileExpression(expression);
  const paths = 'error' in compiled ? [] : collectMemberPaths(compiled.ast);
  const steps = paths.filter(([variable]) => variable.name === 'steps').map(([, step]) => step?.name);
  return {
    roots: EXPRESSION_VARIABLES.filter((variable) => paths.some(([{ name }]) => name === variable)),
    steps: steps.every((step) => step !== undefined) ? [...new Set(steps)] : 'all',
  };
}
