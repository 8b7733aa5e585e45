import { getAutomationKey } from '../../definition/catalog.ts';
import type { Json, NotificationRule, NotifyEvent } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import type { Delivery } from '../records.ts';
import type { Run } from '../run.ts';
import { getRepositoryLabel, toIsoString } from '../runs/expression-context.ts';
import { isAllowed } from '../runs/versions.ts';
import { canRead } from '../team/permissions.ts';

function buildRunSnapshot(work: UnitOfWork, run: Run): Record<string, Json> {
  const { id, title, by, state, chain, round, summary, fields, branch, note, reason, answeredBy } = run;
  return {
    id,
    automation: run.name,
    repository: getRepositoryLabel(work.catalog, run.repository),
    title,
    by,
    state,
    chain,
    round,
    summary,
    fields,
    branch,
    note,
    reason,
    links: run.links.map((link) => ({ ...link })),
    answeredBy: answeredBy && { kind: answeredBy.kind, name: answeredBy.name },
    createdAt: toIsoString(run.createdAt),
    endedAt: toIsoString(run.endedAt),
    dueAt: toIsoString(run.dueAt),
  };
}

/** Stores a delivery. It is sent after the commit, so that a slow endpoint cannot delay a chain. */
export function enqueueNotification(
  work: UnitOfWork,
  run: Run,
  event: NotifyEvent,
  { channel, target }: Pick<NotificationRule, 'channel' | 'target'>,
): void {
  const id = `msg_${work.environment.getNextSeq()}`;
  const isHeld = !isAllowed(work, run);
  const content = {
    run: run.id,
    automation: run.name,
    event,
    data: buildRunSnapshot(work, run),
    createdAt: work.now,
  };
  const delivery: Delivery = {
    id,
    channel,
    target,
    ...content,
    state: isHeld ? 'held' : 'pending',
    attempts: [],
  };
  work.putRecord('delivery', id, delivery);
  if (isHeld)
    work.putRecord('withheld', getAutomationKey(run), { version: run.version ?? '', run: run.id }, id);
  else work.putRecord('outbox', id, { dueAt: work.now });
  work.updateRun(run, {
    deliveries: [...run.deliveries, id],
    withholds: isHeld,
    inInbox: run.inInbox || isHeld,
  });
}

export function notifyRunEvent(work: UnitOfWork, run: Run, event: string): void {
  if (run.replay !== null) return;
  for (const rule of work.getDefinition(run)?.notify ?? []) {
    const matchedEvent = rule.on.find((on) => on === event);
    if (matchedEvent) enqueueNotification(work, run, matchedEvent, rule);
  }
}

/** Emails the members in `names` that `run` is waiting. Requires a team server with email configured. */
export function emailAssignees(work: UnitOfWork, run: Run, names: string[]): void {
  if (!work.catalog.team?.hasMail) return;
  for (const target of names.filter((name) => canRead(work.catalog, run, name)))
    enqueueNotification(work, run, 'waiting', { channel: 'email', target });
}
