import type { Problem } from '../../protocol/views.ts';
import { applyStyle, formatPath, toSingleLine } from './text.ts';

/** Uses the compiler format `file:line:column`, which editors and CI logs turn into a link. */
export function formatProblem({ file, line, column, severity, message }: Problem): string {
  const label = applyStyle(severity === 'error' ? 'red' : 'yellow', severity);
  return `${formatPath(file)}:${line}:${column}: ${label}: ${toSingleLine(message)}`;
}
