import { ASKS_SCOPE } from '../../core/run.ts';
import { isSubmitStep } from '../../definition/step-kinds.ts';
import type { Notifications } from '../../protocol/methods.ts';
import type { RunRow } from '../../protocol/views.ts';
import { escapeNotificationText, quoteTitle } from '../../presentation/format.ts';

export type AlertKind = Notifications['alert']['kind'];

const ALERT_PREFIXES: Record<AlertKind, string> = {
  waiting: 'Your turn',
  reminder: 'Still waiting',
  overdue: 'Overdue',
  failed: 'Failed',
};
export const URGENT_ALERT_KINDS: AlertKind[] = ['failed', 'overdue'];
const MAX_LISTED_TITLES = 2;

export function formatAlertMessage(alerts: { kind: AlertKind; run: RunRow }[]): string {
  const [first] = alerts;
  if (first && alerts.length === 1) {
    const { title, repository, state, reason } = first.run;
    const isQuestion = first.kind === 'waiting' && first.run.scope === ASKS_SCOPE && isSubmitStep(first.run);
    const prefix =
      state === 'held'
        ? 'Needs your permission'
        : isQuestion
          ? 'A question for you'
          : ALERT_PREFIXES[first.kind];
    const text = `${prefix}: ${quoteTitle(title)}${repository === null ? '' : ` in ${escapeNotificationText(repository)}`}`;
    // `reason` describes the pending deadline action, or why it failed.
    return first.kind === 'overdue' && reason ? `${text}. ${escapeNotificationText(reason)}` : text;
  }
  const titles = [...new Set(alerts.map(({ run }) => quoteTitle(run.title, 40)))];
  const urgentSummary = URGENT_ALERT_KINDS.flatMap((kind) => {
    const { length } = alerts.filter((alert) => alert.kind === kind);
    return length > 0 ? `${length} ${kind}` : [];
  }).join(', ');
  const listedTitles =
    titles.slice(0, MAX_LISTED_TITLES).join(', ') + (titles.length > MAX_LISTED_TITLES ? ' and more' : '');
  return `${alerts.length} runs need you${urgentSummary && ` (${urgentSummary})`}: ${listedTitles}`;
}
