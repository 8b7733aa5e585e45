export const EXPRESSION_VARIABLES = ['input', 'previous', 'steps', 'chain', 'last', 'review', 'run'] as const;
export type ExpressionVariable = (typeof EXPRESSION_VARIABLES)[number];

/** The text of each `{{ }}` placeholder by expression; null if the value is missing. */
export type PlaceholderValues = Record<string, string | null>;

export interface Placeholder {
  start: number;
  end: number;
  expression: string;
}

// Skips `${{ }}` and braces that do not start with an expression variable: those belong to Helm, GitHub Actions and
// similar tools.
const PLACEHOLDER_PATTERN = new RegExp(
  String.raw`(?<!\$)\{\{[ \t]*((?:${EXPRESSION_VARIABLES.join('|')})(?![\w-])[^\n]{0,1000}?)\}\}`,
  'g',
);

export function findPlaceholders(text: string): Placeholder[] {
  return Array.from(text.matchAll(PLACEHOLDER_PATTERN), (match) => ({
    start: match.index,
    end: match.index + match[0].length,
    expression: (match[1] ?? '').trim(),
  }));
}

/** Replaces in one pass, so an inserted value is never read as a placeholder. */
export function replacePlaceholders(text: string, replace: (expression: string) => string): string {
  return text.replace(PLACEHOLDER_PATTERN, (_, expression: string) => replace(expression.trim()));
}

/** Returns the value of `expression` as plain text, or a marker if it is missing. */
export const formatPlaceholderValue = (values: PlaceholderValues, expression: string): string =>
  values[expression] ?? `[missing: ${expression}]`;

/** Replaces the placeholders in plain `text` with `values`, marking missing ones. */
export function interpolateText(text: string, values: PlaceholderValues): string {
  return replacePlaceholders(text, (expression) => formatPlaceholderValue(values, expression));
}
