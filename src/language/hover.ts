import type { Hover, InlayHint, Position } from 'vscode-languageserver';
import { describeTrigger } from '../definition/describe.ts';
import { getNextOccurrence, isSchedule } from '../definition/schedule.ts';
import { describeForm, describeKinds } from './describe-schema.ts';
import { type OpenDocument, createLineRange, getDocumentLines } from './document.ts';
import { ROOT_DESCRIPTIONS } from './expressions.ts';
import { findStepReference } from './navigation.ts';
import { getCursorContext, resolveSchemaPath } from './yaml-cursor.ts';

/** Uses plain text, because titles and names are user input. */
function getStepHover(document: OpenDocument, position: Position): Hover | undefined {
  const stepReference = findStepReference(document, position);
  const lines = stepReference?.steps.flatMap(({ title, by, triggers, definition }) => [
    `${title} (${by})`,
    ...triggers.map(describeTrigger),
    ...(definition?.fields.length ? [`Fields: ${definition.fields.map(({ name }) => name).join(', ')}`] : []),
  ]);
  return stepReference && lines?.length
    ? { range: stepReference.range, contents: { kind: 'plaintext', value: lines.join('\n\n') } }
    : undefined;
}

export function getHover(document: OpenDocument, position: Position): Hover | undefined {
  const { lines, first, end } = getDocumentLines(document.entry);
  const { line, character } = position;
  const text = lines[line] ?? '';
  const wordMatch = [...text.matchAll(/[\w-]+/g)].find(
    ({ index, 0: token }) => index <= character && character <= index + token.length,
  );
  if (!wordMatch) return undefined;
  const wordEnd = wordMatch.index + wordMatch[0].length;
  const range = createLineRange(line, wordMatch.index, wordEnd);
  const colon = /^["']? *:(?= |$)/.exec(text.slice(wordEnd))?.[0];
  if (line >= first && line < end && colon !== undefined) {
    const cursorContext = getCursorContext(lines.slice(first, end), line - first, wordEnd + colon.length);
    const { key, name } = resolveSchemaPath(cursorContext.path, cursorContext.siblings);
    const ignoredNotice =
      key?.kinds && !key.kinds.includes(document.entry.by)
        ? `\n\nIgnored here: applies only to ${describeKinds(key)}.`
        : '';
    return (
      key && {
        range,
        contents: {
          kind: 'markdown',
          value: `**${name}**: ${key.description}\n\nAccepts ${describeForm(key.schema.descriptor)}.${ignoredNotice}`,
        },
      }
    );
  }
  const isInExpression = document.entry.references?.some(
    (reference) =>
      reference.kind === 'expression' && reference.range.line <= line + 1 && line < reference.range.endLine,
  );
  const root = Object.entries(ROOT_DESCRIPTIONS).find(
    ([name]) =>
      name === wordMatch[0] && text[wordMatch.index - 1] !== '.' && /[.[]/.test(text[wordEnd] ?? ''),
  );
  return root && isInExpression
    ? { range, contents: { kind: 'markdown', value: `**${root[0]}**: ${root[1]}` } }
    : getStepHover(document, position);
}

/**
 * Returns an inlay hint for each schedule, with its description and next occurrence. For an interval, that depends on
 * when the runner first loaded it, so the caller passes `nextIntervalTime`.
 */
export function getScheduleHints(
  { entry }: OpenDocument,
  now: number,
  timeZone: string,
  nextIntervalTime?: number,
): InlayHint[] {
  const { lines, first, end } = getDocumentLines(entry);
  const schedules = entry.definition?.triggers.filter(isSchedule) ?? [];
  const positions = lines.slice(0, end).flatMap((text, line) => {
    const key =
      line < first ? undefined : /(?<=^|[\s{,])(every|at|cron) *:/i.exec(text.replace(/(^|\s)#.*/, ''));
    const isTrigger =
      key &&
      /^triggers?$/i.test(getCursorContext(lines.slice(first, end), line - first, key.index).path[0] ?? '');
    return isTrigger ? { line, character: text.length } : [];
  });
  if (positions.length !== schedules.length) return [];
  const dateFormat = new Intl.DateTimeFormat('en-GB', {
    weekday: 'short',
    day: 'numeric',
    month: 'short',
    hour: '2-digit',
    minute: '2-digit',
    timeZone,
  });
  return schedules.flatMap((schedule, index) => {
    const nextTime =
      schedule.kind === 'every'
        ? schedules.length === 1
          ? nextIntervalTime
          : undefined
        : getNextOccurrence(schedule, now, now, timeZone);
    const position = positions[index];
    const label =
      describeTrigger(schedule) + (nextTime === undefined ? '' : ` · next ${dateFormat.format(nextTime)}`);
    return position ? { position, label, paddingLeft: true } : [];
  });
}
