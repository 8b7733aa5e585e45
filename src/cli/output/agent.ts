import type { Ask } from '../../core/run.ts';
import type { RunPage, RunView } from '../../protocol/views.ts';
import { formatRunLine } from './runs.ts';
import {
  applyStyle,
  escapeControlCharacters,
  formatHint,
  quoteShellArgument,
  toJson,
  toSingleLine,
} from './text.ts';

const CHECKBOXES = { todo: '[ ]', 'in-progress': '[>]', done: '[x]', skipped: '[-]' };

export const formatTasks = ({ tasks }: RunView): string[] =>
  tasks.flatMap(({ id, text, status, files }) => [
    `${CHECKBOXES[status]} ${toSingleLine(text)}  ${applyStyle('dim', toSingleLine(`${id}, ${status}`))}`,
    ...files.map((file) => `    ${toSingleLine(file)}`),
  ]);

export const formatAsks = ({ asks }: RunPage): string[] =>
  asks.map(
    (ask) =>
      `${formatRunLine(ask)}${ask.task ? `  ${applyStyle('dim', toSingleLine(`for ${ask.task}`))}` : ''}`,
  );

/** The action to approve is shown in full, with control characters escaped. */
export const formatAction = ({ action }: Ask): string[] =>
  action === null ? [] : escapeControlCharacters(action).split('\n');

export const formatArguments = (ask: Ask): string[] =>
  ask.arguments === null ? [] : toJson(ask.arguments).split('\n');

/** `fieldFlags` contains the `--field` flags of the required fields. */
export function formatAskHints(id: string, { kind, buttons, takesText }: Ask, fieldFlags: string): string[] {
  if (kind === 'approval')
    return [formatHint('Approve it', `approve ${id}`), formatHint('Refuse it', `reject ${id} -m "…"`)];
  const choices = buttons.map((label) =>
    formatHint(
      toSingleLine(label),
      `submit ${id} --field ${quoteShellArgument(`answer=${label}`)}${fieldFlags}`,
    ),
  );
  const structuredHints =
    choices.length === 0 && fieldFlags ? [formatHint('Answer it', `submit ${id}${fieldFlags}`)] : choices;
  const freeTextHint = formatHint(
    structuredHints.length > 0 ? 'Or answer with text' : 'Answer it',
    `submit ${id} -m "…"`,
  );
  return [
    ...structuredHints,
    ...(takesText ? [freeTextHint] : []),
    formatHint('Leave it unanswered', `stop ${id}`),
  ];
}
