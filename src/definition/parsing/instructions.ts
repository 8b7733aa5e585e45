import { extractSection, listHeadings } from '../../markdown/outline.ts';
import { findPlaceholders } from '../../markdown/placeholders.ts';
import { LIMITS, formatByteLimit } from '../limits.ts';
import type { ParseContext } from '../schema/parse-context.ts';
import { findClosestMatch, formatSuggestion, quoteText } from '../suggest.ts';
import { type Span, normalizeSourceText, splitFrontMatter } from '../syntax/text.ts';
import type { ParseInput } from '../types.ts';

export interface InstructionsBody {
  body: string;
  bodyPath?: string;
}

/** Returns why `text` is unusable, as a phrase that follows the file name, or undefined if it is usable. */
export function validateFileText(text: string): string | undefined {
  const maxBytes = LIMITS.definitionBytes;
  // A UTF-16 code unit encodes to at most 3 bytes, so most texts skip the encoding.
  if (text.length * 3 > maxBytes && new TextEncoder().encode(text.slice(0, maxBytes + 1)).length > maxBytes) {
    return `is larger than ${formatByteLimit(maxBytes)}`;
  }
  return text.includes('\0') ? 'is not UTF-8 text. Save it as UTF-8' : undefined;
}

export function readInlineBody(start: number, context: ParseContext): InstructionsBody {
  const body = context.text.slice(start);
  for (const { expression, start: placeholderStart } of findPlaceholders(body)) {
    const offset = start + body.indexOf(expression, placeholderStart);
    const range = context.getRange({ start: offset, end: offset + expression.length });
    context.references.push({ kind: 'expression', expression, exact: true, quoting: 'none', range });
  }
  return { body };
}

/** Reads the body that `instructions: path#heading` refers to. */
export function readLinkedBody(
  link: string,
  span: Span,
  readFile: (path: string) => ReturnType<ParseInput['read']>,
  context: ParseContext,
): InstructionsBody | undefined {
  // A directory name may contain `#`.
  const hashIndex = link.indexOf('#', Math.max(0, link.search(/\.(?:md|markdown)(?:#|$)/i)));
  const [rawPath, heading] = hashIndex < 0 ? [link] : [link.slice(0, hashIndex), link.slice(hashIndex + 1)];
  const path = rawPath
    .trim()
    .replaceAll('\\', '/')
    .replace(/^(?:\.\/)+/, '');
  const file = readFile(path);
  if ('problem' in file)
    return context.reportError(span, 'instructions', `Instructions file "${path}" ${file.problem}.`);
  const problem = validateFileText(file.text);
  if (problem !== undefined)
    return context.reportError(span, 'instructions', `Instructions file "${path}" ${problem}.`);
  const text = normalizeSourceText(file.text);
  const { isUnclosed, bodyStart } = splitFrontMatter(text);
  const content = isUnclosed ? text : text.slice(bodyStart);
  const body = heading ? extractSection(content, heading) : content;
  if (body === undefined) {
    const suggestion = findClosestMatch(
      heading ?? '',
      listHeadings(content).map(({ slug }) => slug),
    );
    const message = `${path} has no heading ${quoteText(heading ?? '')}.${formatSuggestion(suggestion)}`;
    return context.reportError(span, 'unknown-heading', message, suggestion && `${rawPath}#${suggestion}`);
  }
  const range = context.getRange(span);
  for (const expression of new Set(findPlaceholders(body).map((placeholder) => placeholder.expression))) {
    context.references.push({
      kind: 'expression',
      expression,
      exact: false,
      quoting: 'none',
      range,
      file: path,
    });
  }
  return { body, bodyPath: path };
}
