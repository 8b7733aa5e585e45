import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { SourceEvent } from '../../../core/chains/ingest-events.ts';
import type { AutomationFile } from '../../../definition/catalog.ts';
import type { SourceRegistry } from '../source-registry.ts';
import type { Endpoint } from './request-handler.ts';

const MAX_BATCH_SIZE = 64;

interface Batch {
  events: SourceEvent[];
  results: ReturnType<SourceRegistry['ingestEvents']>;
}

/** Processes concurrent events of one automation as a batch, so that its open runs are counted once. */
export class EventBatcher {
  private readonly sources: Pick<SourceRegistry, 'ingestEvents'>;
  private readonly openBatches = new Map<AutomationFile, Batch>();

  constructor(sources: Pick<SourceRegistry, 'ingestEvents'>) {
    this.sources = sources;
  }

  async enqueueEvent(entry: AutomationFile, event: SourceEvent): ReturnType<Endpoint['accept']> {
    const { events, results } = this.openBatches.get(entry) ?? this.openBatch(entry);
    const index = events.push(event) - 1;
    if (events.length === MAX_BATCH_SIZE) this.openBatches.delete(entry);
    try {
      return (await results)[index];
    } catch (error) {
      if (events.length === 1) throw error;
      // Retries `event` alone, so that one rejected event does not fail the others.
      return (await this.sources.ingestEvents({ entry, events: [event] }))[0];
    }
  }

  private openBatch(entry: AutomationFile): Batch {
    const events: SourceEvent[] = [];
    const results = yieldToEventLoop().then(() => {
      if (this.openBatches.get(entry)?.events === events) this.openBatches.delete(entry);
      return this.sources.ingestEvents({ entry, events });
    });
    const batch = { events, results };
    this.openBatches.set(entry, batch);
    return batch;
  }
}
