import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import type { Delivery } from '../records.ts';

/** Delays between attempts. They total about two days. */
const RETRY_DELAYS_SECONDS = [1, 5, 30, 120, 600, 3600, 4 * 3600, 12 * 3600, 24 * 3600];

export interface DeliveryAttempt {
  id: string;
  ok: boolean;
  detail: string;
  /** True if the failure is not retryable. */
  isFinal?: boolean;
  /** The minimum delay that the receiver requested. */
  retryAfterMs?: number;
}

export type DeliveryResult = Omit<DeliveryAttempt, 'id'>;

function requireDelivery(work: UnitOfWork, id: string): Delivery {
  const delivery = work.getRecord('delivery', id);
  if (!delivery) throw new AppError('not-found', `Delivery "${id}" not found.`);
  return delivery;
}

export function recordDeliveryAttempt(
  work: UnitOfWork,
  { id, ok, detail, isFinal, retryAfterMs = 0 }: DeliveryAttempt,
): void {
  const delivery = requireDelivery(work, id);
  const delaySeconds = ok || isFinal ? undefined : RETRY_DELAYS_SECONDS[delivery.attempts.length];
  const state = ok ? 'sent' : delaySeconds === undefined ? 'failed' : 'pending';
  work.putRecord('delivery', id, {
    ...delivery,
    state,
    attempts: [...delivery.attempts, { at: work.now, ok, detail }],
  });
  work.putRecord(
    'outbox',
    id,
    delaySeconds === undefined
      ? undefined
      : { dueAt: work.now + Math.max(delaySeconds * 1000, retryAfterMs) },
  );
}

/** Schedules an immediate retry of a failed or pending delivery, with the same `id`. */
export function retryDelivery(work: UnitOfWork, { id }: { id: string }): void {
  const delivery = requireDelivery(work, id);
  if (delivery.state === 'sent') throw new AppError('conflict', `Delivery ${id} was already sent.`);
  if (delivery.state === 'held')
    throw new AppError('conflict', `Delivery ${id} is held until "${delivery.automation}" is allowed.`);
  work.putRecord('delivery', id, { ...delivery, state: 'pending' });
  work.putRecord('outbox', id, { dueAt: work.now });
}

const LEASE_DURATION_MS = 120_000;

/**
 * Leases a due delivery for `LEASE_DURATION_MS`, so that no other replica sends it. Returns false if it is not due.
 */
export function leaseDelivery(work: UnitOfWork, { id }: { id: string }): boolean {
  if ((work.getRecord('outbox', id)?.dueAt ?? Infinity) > work.now) return false;
  work.putRecord('outbox', id, { dueAt: work.now + LEASE_DURATION_MS });
  return true;
}
