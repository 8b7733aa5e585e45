import { type Span, getLineSpan } from './text.ts';

export interface SyntaxProblem {
  span: Span;
  code: string;
  message: string;
  replacement?: string;
}

const KEY_PATTERN = /^[ \t]*(?:- +)?[\w-]+:/;

function createQuotingProblem(value: string, start: number, code: string, reason: string): SyntaxProblem {
  const replacement = JSON.stringify(value);
  const example = replacement.length > 100 ? '.' : `: ${replacement}`;
  return {
    span: { start, end: start + value.length },
    code,
    message: `${reason} Put it in quotes${example}`,
    replacement,
  };
}

/** Converts the YAML error at `offset` to a problem specific to its line. The usual cause is missing quotes. */
export function describeYamlError(text: string, offset: number, cause: string): SyntaxProblem {
  const span = getLineSpan(text, offset);
  const line = text.slice(span.start, span.end);
  const key = KEY_PATTERN.exec(line)?.[0];
  const rest = line.slice(key?.length ?? line.length);
  const value = rest.trim();
  const start = span.end - rest.trimStart().length;
  const code = 'yaml';
  if (/^ *\t/.test(line))
    return { span, code, message: 'This line is indented with a tab. YAML requires spaces.' };
  if (/^[^ \t]/.test(rest)) {
    return { span, code, message: 'A space must follow the colon.', replacement: `${key} ${value}` };
  }
  const bracesReason = 'YAML parses an unquoted {{ }} as a map.';
  if (value.startsWith('{{')) return createQuotingProblem(value, start, 'unquoted-expression', bracesReason);
  const nestedPlaceholder = /^[[{](?:.*?[:,] |\s*)([^"',:{}[\]]*\{\{.*?\}\}[^"',{}[\]]*?)\s*[,}\]]/d.exec(
    value.slice(0, 500),
  );
  if (nestedPlaceholder?.[1])
    return createQuotingProblem(
      nestedPlaceholder[1],
      start + (nestedPlaceholder.indices?.[1]?.[0] ?? 0),
      'unquoted-expression',
      bracesReason,
    );
  if (/^[*!@`%]/.test(value))
    return createQuotingProblem(value, start, code, `In YAML a value cannot begin with ${value[0]}.`);
  if (/^(?:"[^"\\]*"|'[^']*'|\[[^[\]]*\]) *[^\s#',}\]]/.test(value))
    return createQuotingProblem(
      value,
      start,
      code,
      `In YAML, a value that begins with ${value[0]} must end at the matching closing character.`,
    );
  if (/^[^"'[{].*:(?: |$)/.test(value))
    return createQuotingProblem(value, start, code, 'YAML reads the colon in this value as a key.');
  const hint = /escape/i.test(cause) ? ' In single quotes a backslash needs no escaping.' : '';
  return { span, code, message: `The front matter is not valid YAML: ${cause}.${hint}` };
}
