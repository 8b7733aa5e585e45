import { getAutomationKey } from '../../definition/catalog.ts';
import { LIMITS } from '../../definition/limits.ts';
import type { Json } from '../../definition/types.ts';
import { buildRecordQuery } from '../engine/store-query.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { checkSize } from '../runs/validation.ts';
import { type TriggerEventCommand, type TriggerResult, startChainFromEvent } from './start-from-event.ts';

export interface SourceEvent extends Pick<TriggerEventCommand, 'triggers' | 'event' | 'detail' | 'causedBy'> {
  /** The sender's event id, used for deduplication. Each id starts at most one run. */
  id?: string;
}

export interface IngestEventsCommand extends Pick<TriggerEventCommand, 'entry' | 'user' | 'checkout'> {
  events: SourceEvent[];
  /**
   * Stored in the same transaction as the runs, so that a crash neither loses nor repeats an event. An undefined
   * `value` deletes it.
   */
  cursor?: { key: string; value: Json | undefined };
}

/** Deduplicates `events`, starts their chains and updates `cursor`. */
export function ingestEvents(
  work: UnitOfWork,
  { events, cursor, ...source }: IngestEventsCommand,
): (TriggerResult & { repeated?: true })[] {
  const key = getAutomationKey(source.entry);
  work.prefetch(events.flatMap(({ id }) => (id === undefined ? [] : buildRecordQuery('receipt', key, id))));
  if (cursor) work.putRecord('cursor', key, cursor.value, cursor.key);
  return events.map(({ id, ...sourceEvent }) => {
    // Twice the request body limit, because JSON escaping can increase the size.
    checkSize('The event', JSON.stringify(sourceEvent.event), 2 * LIMITS.eventBytes);
    const receipt = id === undefined ? undefined : work.getRecord('receipt', key, id);
    if (receipt) return { run: work.getRun(receipt.run), repeated: true };
    const result = startChainFromEvent(work, { ...source, ...sourceEvent });
    if (id !== undefined && 'run' in result) work.putRecord('receipt', key, { run: result.run.id }, id);
    return result;
  });
}
