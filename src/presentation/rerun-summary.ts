import { isRunOpen } from '../core/run.ts';
import type { RunRow } from '../protocol/views.ts';
import { quoteTitle } from './format.ts';

const MAX_LISTED_RUNS = 10;

/**
 * Lists the `runs` that will be repeated, for a dialog. The answer ends `answeredRunId`, so that run is not stopped.
 */
export function formatRerunSummary(runs: RunRow[], answeredRunId?: string): string {
  const lines = runs.slice(0, MAX_LISTED_RUNS).map((run) => {
    const willStop = isRunOpen(run) && run.id !== answeredRunId;
    return `• ${quoteTitle(run.title)}${willStop ? `, which is ${run.state} and will be stopped` : ''}`;
  });
  if (runs.length > MAX_LISTED_RUNS) lines.push(`• and ${runs.length - MAX_LISTED_RUNS} more`);
  return ['These steps will run again:', ...lines].join('\n');
}
