import type { BranchChanges, RunPage } from '../../protocol/views.ts';
import { formatHint, formatTimeFromNow, toSingleLine } from './text.ts';

const DEADLINE_ACTION_LABELS = {
  wait: 'keeps waiting',
  proceed: 'continues',
  'send-back': 'is sent back',
  reject: 'is rejected',
};

export function formatDue({ run, deadline, destinations }: RunPage): string | null {
  if (run.endedAt || !run.dueAt) return null;
  const due = formatTimeFromNow(run.dueAt);
  if (Date.parse(run.dueAt) <= Date.now()) return `${due}, overdue`;
  if (!deadline) return due;
  const escalation = deadline.escalate ? `, and ${deadline.escalate} is notified` : '';
  return `${due}; then it ${DEADLINE_ACTION_LABELS[destinations.length > 0 ? 'wait' : deadline.action]}${escalation}`;
}

export function formatApprovals({ approvals: { needed, names } }: RunPage): string | null {
  return needed > 1 ? `${names.length}/${needed} ${names.join(', ')}` : null;
}

export const formatChanges = ({ files, base, head }: BranchChanges): string[] => [
  ...files.map(({ status, path, oldPath, added, removed }) =>
    toSingleLine(`${status} ${oldPath ? `${oldPath} -> ` : ''}${path} +${added} -${removed}`),
  ),
  `git diff ${base.slice(0, 12)} ${head.slice(0, 12)}`,
];

export const formatDestinations = ({ destinations }: RunPage): string[] =>
  destinations.map(({ label, to, isPaused }) =>
    toSingleLine(`${label}: ${to}${isPaused ? ' (paused)' : ''}`),
  );

export function formatSendBackTargets({ sendBack }: RunPage): string[] {
  if (!sendBack) return [];
  if (sendBack.targets.length === 0) return ['No earlier step to send back to.'];
  return sendBack.targets.map(({ automation, count, isDefault }) =>
    toSingleLine(`${automation}${isDefault ? ' (default)' : ''}: Sent back ${count}/${sendBack.limit}`),
  );
}

/**
 * Lists only the answers that this user may give. `fieldFlags` contains the `--field` flags of the required fields.
 */
export function formatAnswerHints(
  { run: { id }, actions, destinations, sendBack }: RunPage,
  fieldFlags: string,
): string[] {
  const hasDefault = sendBack?.targets.some(({ isDefault, count }) => isDefault && count < sendBack.limit);
  const flags = `${destinations.length > 0 ? ' --to …' : ''}${fieldFlags}`;
  return [
    ...(actions.includes('submit') ? [formatHint('Answer it', `submit ${id} -m "…"${fieldFlags}`)] : []),
    ...(actions.includes('approve')
      ? [formatHint('Approve it', `approve ${id}${flags}`), formatHint('Skip it', `skip ${id}${flags}`)]
      : []),
    ...(actions.includes('send-back')
      ? [formatHint('Send it back', `send-back ${id}${hasDefault ? '' : ' --to …'} -m "…"`)]
      : []),
    ...(actions.includes('reject') ? [formatHint('Reject it', `reject ${id} -m "…"`)] : []),
  ];
}
