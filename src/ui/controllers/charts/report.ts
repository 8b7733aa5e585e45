import { formatRoundedDuration } from '../../../presentation/time.ts';
import type { Insight } from '../../../protocol/views.ts';
import type { FormattedDuration, Report } from '../../messages/charts.ts';
import { joinWithDot } from '../../../presentation/format.ts';

/** More precise than `formatAge`, because these durations are compared with each other. */
const toFormattedDuration = (ms: number): FormattedDuration => ({ ms, text: formatRoundedDuration(ms, 1) });

/** Sorts the rows by total time, descending. */
export function toReport(insights: Insight[], days: number | null): Report {
  const hasMultipleScopes = new Set(insights.map(({ scope }) => scope)).size > 1;
  const rows = insights
    .toSorted((a, b) => b.totalMs - a.totalMs)
    .map((insight) => ({
      key: `${insight.scope}/${insight.automation}`,
      name: insight.automation,
      about: joinWithDot(insight.by ?? 'deleted', hasMultipleScopes && (insight.repository ?? 'personal')),
      runs: insight.runs,
      total: toFormattedDuration(insight.totalMs),
      median: insight.medianWaitMs === null ? null : toFormattedDuration(insight.medianWaitMs),
      p90: insight.p90WaitMs === null ? null : toFormattedDuration(insight.p90WaitMs),
      fixed: insight.fixed,
      counts: {
        people: insight.byPeople,
        skipped: insight.skipped,
        deadline: insight.byDeadline,
        rule: insight.byRule,
        ran: insight.done - insight.byPeople - insight.skipped - insight.byDeadline - insight.byRule,
        sentBack: insight.sentBack,
        rejected: insight.rejected,
        failed: insight.failed,
        stopped: insight.stopped,
        open: insight.open,
      },
    }));
  return { days, rows };
}
