import { type Ask, EMPTY_RESULT, type PreviousResult, type RunResult, isRunOpen } from '../../core/run.ts';
import { isReviewStep } from '../../definition/step-kinds.ts';
import type { Field, Json } from '../../definition/types.ts';
import type { BranchChanges, RunPage, RunView } from '../../protocol/views.ts';
import { formatAction, formatArguments, formatAskHints, formatAsks, formatTasks } from './agent.ts';
import { formatBlockedJoins } from './chain.ts';
import {
  formatAnswerHints,
  formatApprovals,
  formatChanges,
  formatDestinations,
  formatDue,
  formatSendBackTargets,
} from './review.ts';
import { formatRunHints, formatRunLine } from './runs.ts';
import { formatActor } from '../../presentation/people.ts';
import { formatKeyValues } from './table.ts';
import {
  applyStyle,
  formatHint,
  formatTimeFromNow,
  quoteShellArgument,
  stripControlCharacters,
  toSingleLine,
} from './text.ts';
import { formatTrustRequest } from './trust-request.ts';

/** Indents `lines`, so that user text cannot be mistaken for a heading. */
function formatSection(heading: string, lines: string[]): string[] {
  if (lines.length === 0) return [];
  return ['', applyStyle('bold', toSingleLine(heading)), ...lines.map((line) => line && `  ${line}`)];
}

const splitTextLines = (text: string | null): string[] =>
  text?.trim() ? stripControlCharacters(text).replace(/^\n+/, '').trimEnd().split('\n') : [];

function formatNamedValues(values: Record<string, Json | undefined>): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined || value === ''
      ? []
      : splitTextLines(`${name}: ${typeof value === 'string' ? value : JSON.stringify(value, null, 2)}`),
  );
}

const formatResult = (result: RunResult): string[] => [
  ...splitTextLines(result.summary),
  ...formatNamedValues(result.fields),
  ...result.links.map(({ title, url }) => toSingleLine(`${title}: ${url}`)),
  ...result.files.map((file) => toSingleLine(`File: ${file}`)),
  ...(result.branch
    ? [toSingleLine(`Branch: ${result.branch}${result.commit ? ` at ${result.commit}` : ''}`)]
    : []),
  ...splitTextLines(result.note),
];

function formatPreviousSection(previous: PreviousResult): string[] {
  const { title, answeredBy, endedAt } = previous;
  const headingParts = [title, answeredBy && formatActor(answeredBy), endedAt && formatTimeFromNow(endedAt)];
  const lines = formatResult(previous);
  return formatSection(
    `Previous: ${headingParts.filter(Boolean).join(', ')}`,
    lines.length > 0 ? lines : ['No response.'],
  );
}

const formatRoundSection = (run: RunView): string[] =>
  formatSection(
    `Round ${run.round}: ${run.state}${run.answeredBy ? ` by ${formatActor(run.answeredBy)}` : ''}`,
    splitTextLines(run.note),
  );

function formatField(field: Field): [string, string] {
  const constraints = [
    field.options ? `${field.multiple ? 'any' : 'one'} of ${field.options.join(' | ')}` : field.type,
    field.pattern && `matching ${field.pattern}`,
    field.min !== undefined && `min ${field.min}`,
    field.max !== undefined && `max ${field.max}`,
    field.default !== undefined && `default ${String(field.default)}`,
    !field.required && 'optional',
  ];
  return [
    field.name,
    `${field.label} (${constraints.filter(Boolean).join(', ')}) ${field.description ?? ''}`,
  ];
}

function formatAnswerSections(page: RunPage): string[] {
  const { run, fields, next, notYours: denialReason } = page;
  const requiredFields = fields.filter((field) => field.required && field.default === undefined);
  const flags = requiredFields.map(({ name }) => ` --field ${quoteShellArgument(name)}=…`).join('');
  const steps = next.map(({ title, caveat }) => toSingleLine(caveat ? `${title} (${caveat})` : title));
  return [
    ...formatSection('Fields', formatKeyValues(fields.map(formatField))),
    ...formatSection(isReviewStep(run) ? 'Approving starts' : 'Submitting starts', steps),
    ...formatSection('Destinations', formatDestinations(page)),
    ...formatSection('Send back to', formatSendBackTargets(page)),
    '',
    ...(denialReason
      ? [toSingleLine(denialReason)]
      : run.ask
        ? formatAskHints(run.id, run.ask, flags)
        : formatAnswerHints(page, flags)),
  ];
}

const formatAskSections = (ask: Ask): string[] => [
  ...formatSection('Action', formatAction(ask)),
  ...formatSection('Arguments', formatArguments(ask)),
  ...formatSection(ask.kind === 'approval' ? 'Reason' : 'Question', splitTextLines(ask.text)),
  ...formatSection('References', [...(ask.url ? [ask.url] : []), ...ask.files].map(toSingleLine)),
];

/** Formats the content of the editor's run page as text. */
export function formatRunPage(page: RunPage, changes: BranchChanges | null): string[] {
  const { run } = page;
  const timeline = page.timeline.map(({ at, event, actor, detail }): [string, string] => [
    formatTimeFromNow(at),
    `${event}${actor ? ` by ${formatActor(actor)}` : ''}${detail ? `: ${detail}` : ''}`,
  ]);
  return [
    formatRunLine(run),
    ...formatKeyValues([
      run.ask
        ? ['Asked by', run.ask.asker ?? 'a program']
        : ['Automation', `${run.automation}, by ${run.by}`],
      ['From run', run.ask?.run],
      ['For task', run.ask?.task],
      ['Replay of', run.replay],
      ['Repository', run.repository],
      ['Chain', run.chain],
      ['Rerun of', run.supersedes],
      ['Round', run.round > 1 ? String(run.round) : null],
      ['Due', formatDue(page)],
      ['Approvals', formatApprovals(page)],
      ['Destination', run.destination],
    ]),
    ...formatSection('Input', formatNamedValues(run.input)),
    ...formatSection(`Sent back by ${run.review?.requestedBy}`, splitTextLines(run.review?.feedback ?? null)),
    ...(run.previous ? (run.previous.lanes ?? [run.previous]) : []).flatMap(formatPreviousSection),
    ...(changes ? formatSection(`Changes on ${changes.branch}`, formatChanges(changes)) : []),
    ...page.rounds.flatMap(formatRoundSection),
    ...(run.ask
      ? formatAskSections(run.ask)
      : formatSection('Instructions', splitTextLines(run.instructions))),
    ...formatSection('Tasks', formatTasks(run)),
    ...formatSection('Asks', formatAsks(page)),
    ...formatSection('Response', formatResult(run)),
    ...formatSection(
      'Saved in the case',
      page.expected ? formatResult({ ...EMPTY_RESULT, ...page.expected }) : [],
    ),
    ...(page.allowance ? ['', ...formatTrustRequest(page.allowance)] : []),
    ...formatSection('Draft in the editor', splitTextLines(page.draft?.response ?? null)),
    ...formatSection('Started', page.started.map(formatRunLine)),
    ...formatSection('Blocked', formatBlockedJoins(page.standing)),
    ...formatSection('Timeline', formatKeyValues(timeline)),
    ...(run.state === 'waiting' ? formatAnswerSections(page) : formatRunHints(run)),
    ...page.asks.filter(isRunOpen).map(({ id }) => formatHint('View the ask', `show ${id}`)),
  ];
}
