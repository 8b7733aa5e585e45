import type { Alert, Changes } from '../../core/engine/unit-of-work.ts';
import type { RecordId } from '../../core/records.ts';

/** The NOTIFY payload that describes a commit to other replicas. Contains ids only, no content. */
export interface ChangeNotification {
  from: string;
  runs?: string[];
  records?: RecordId[];
  alerts?: Alert[];
}

const REPLICATED_RECORD_KINDS = new Set<RecordId['kind']>([
  'project',
  'member',
  'secrets',
  'automation',
  'outbox',
  'delivery',
  'process',
]);
/** A PostgreSQL NOTIFY payload is limited to 8,000 bytes. */
const MAX_RUNS_PER_NOTIFICATION = 100;

export function serializeRunNotifications(from: string, runs: string[], alerts: Alert[] = []): string[] {
  const notifications: ChangeNotification[] = [];
  for (let offset = 0; offset < runs.length; offset += MAX_RUNS_PER_NOTIFICATION) {
    const batch = runs.slice(offset, offset + MAX_RUNS_PER_NOTIFICATION);
    notifications.push({ from, runs: batch, alerts: alerts.filter(({ run }) => batch.includes(run)) });
  }
  return notifications.map((notification) => JSON.stringify(notification));
}

export function serializeChangeNotifications(
  from: string,
  { created, updated, records, alerts }: Changes,
): string[] {
  const runs = [...updated, ...created].map(({ id }) => id);
  const recordPayloads = records
    .filter(({ kind }) => REPLICATED_RECORD_KINDS.has(kind))
    .map(({ kind, owner, key }) =>
      JSON.stringify({ from, records: [{ kind, owner, key }] } satisfies ChangeNotification),
    );
  return [...recordPayloads, ...serializeRunNotifications(from, runs, alerts)];
}
