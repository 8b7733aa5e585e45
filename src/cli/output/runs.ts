import type { RunState } from '../../core/run.ts';
import { STEP_TRAITS } from '../../definition/step-kinds.ts';
import { formatAssignees } from '../../presentation/people.ts';
import type { RunRow } from '../../protocol/views.ts';
import { type Column, formatTable } from './table.ts';
import { type Style, applyStyle, formatHint, formatTimeFromNow, toSingleLine } from './text.ts';

const STATE_STYLES: Partial<Record<RunState, Style>> = {
  waiting: 'yellow',
  held: 'yellow',
  running: 'cyan',
  done: 'green',
  failed: 'red',
  rejected: 'red',
};

function formatState({ state, superseded, snoozedUntil, outcome }: RunRow): string {
  if (superseded) return `${state} (superseded)`;
  if (outcome) return `${state} (${outcome})`;
  return snoozedUntil && Date.parse(snoozedUntil) > Date.now() ? `${state} (snoozed)` : state;
}

export function formatRunLine(run: RunRow): string {
  const state = applyStyle(STATE_STYLES[run.state] ?? 'dim', formatState(run));
  const reason = run.reason ? `: ${toSingleLine(run.reason)}` : '';
  return `${applyStyle('bold', run.id)}  ${toSingleLine(run.title)}  ${state}${reason}`;
}

/** Suggests the next commands for the run's state. */
export function formatRunHints({ id, by, state, superseded }: RunRow): string[] {
  if (state === 'waiting' && STEP_TRAITS[by].isReview) return [formatHint('Review it', `show ${id}`)];
  if (state === 'waiting')
    return [formatHint('Read it', `show ${id}`), formatHint('Answer it', `submit ${id} -m "…"`)];
  if (state === 'held')
    return [formatHint('View the reason', `show ${id}`), formatHint('Allow it', `allow ${id}`)];
  if (state === 'queued' || state === 'running') return [formatHint('Follow it', `logs ${id} -f`)];
  return state === 'failed' && !superseded ? [formatHint('Try again', `rerun ${id}`)] : [];
}

export const formatRunWithHints = (run: RunRow): string[] => [formatRunLine(run), ...formatRunHints(run)];

const COLUMNS: Column<RunRow>[] = [
  { heading: 'RUN', value: (run) => run.id, style: () => 'bold' },
  { heading: 'STATE', value: formatState, style: (run) => STATE_STYLES[run.state] },
  { heading: 'TITLE', value: (run) => run.title, isTruncatable: true },
  { heading: 'AUTOMATION', value: (run) => run.automation, isTruncatable: true, isOptional: true },
  {
    heading: 'REPOSITORY',
    value: (run) => run.repository ?? 'personal',
    isTruncatable: true,
    isOptional: true,
  },
  {
    heading: 'ASSIGNEE',
    value: (run) => (run.team && !run.endedAt ? formatAssignees(run) : null),
    isTruncatable: true,
  },
  { heading: 'STARTED', value: (run) => formatTimeFromNow(run.createdAt) },
  { heading: 'DUE', value: (run) => (run.endedAt ? null : run.dueAt && formatTimeFromNow(run.dueAt)) },
];

export const formatRunTable = (runs: RunRow[]): Promise<string[]> => formatTable(runs, COLUMNS);
