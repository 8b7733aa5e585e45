import type { RunPage, RunRow } from '../../protocol/views.ts';
import type { App } from '../app.ts';
import { joinWithDot } from '../../presentation/format.ts';
import {
  formatRunStatus,
  getRunActions,
  getRunIconStyle,
  isWaitingReview,
} from '../../presentation/item-presentation.ts';
import { toThemeIcon } from '../views/tree-items.ts';
import { isNode } from '../views/tree-nodes.ts';
import { type Choice, cancelWithMessage, pickValue } from './quick-input.ts';

/** With `includeActiveRun`, also offers the waiting person step in the active page, which may have `send-back`. */
export async function resolveReview(
  app: App,
  target: unknown,
  title: string,
  includeActiveRun = false,
): Promise<RunPage> {
  const filter = (run: RunRow) =>
    getRunActions(run).includes('approve') ||
    ((includeActiveRun || isWaitingReview(run)) && run.state === 'waiting' && run.id === app.pages.activeRun);
  const { id } = await resolveRun(app, target, { title, filter, emptyMessage: 'No review is waiting.' });
  return app.runner.call('runs/page', { id });
}

const MAX_RECENT_RUNS = 100;

export function toRunChoice(run: RunRow): Choice<RunRow> {
  const now = Date.now();
  const description = joinWithDot(formatRunStatus(run, now), run.repository, run.id);
  return { label: run.title, description, iconPath: toThemeIcon(getRunIconStyle(run, now)), value: run };
}

export function getTargetRunId(target: unknown): string | undefined {
  if (isNode(target, 'run')) return target.run.id;
  return typeof target === 'string' ? target : undefined;
}

interface RunPickerOptions {
  title: string;
  filter?: (run: RunRow) => boolean;
  /** Shown when no run matches `filter`. */
  emptyMessage: string;
  inboxOnly?: boolean;
}

/** Lists the active page's run first, then the Inbox, then other recent runs. */
export async function listCandidateRuns(
  { runner, pages }: App,
  options: RunPickerOptions,
): Promise<RunRow[]> {
  if (runner.mode === 'dormant') cancelWithMessage(options.emptyMessage);
  const { activeRun } = pages;
  const inboxRuns = await runner.call('runs/inbox', {});
  const recentRuns = options.inboxOnly ? [] : await runner.call('runs/list', { limit: MAX_RECENT_RUNS });
  const runs = [...new Map([...inboxRuns, ...recentRuns].map((run) => [run.id, run])).values()]
    .filter(options.filter ?? (() => true))
    .toSorted((a, b) => Number(b.id === activeRun) - Number(a.id === activeRun));
  return runs.length > 0 ? runs : cancelWithMessage(options.emptyMessage);
}

export const pickRun = (title: string, runs: RunRow[]): Promise<RunRow> =>
  pickValue(title, 'Select a run', runs.map(toRunChoice));

/** Returns the current state of the run in `target`. Prompts if there is none, as when its tree item was removed. */
export async function resolveRun(app: App, target: unknown, options: RunPickerOptions): Promise<RunRow> {
  const id = getTargetRunId(target);
  if (id !== undefined) return app.runner.call('runs/get', { id });
  return pickRun(options.title, await listCandidateRuns(app, options));
}
