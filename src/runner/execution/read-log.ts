import { type EventEmitter, once } from 'node:events';
import { StringDecoder } from 'node:string_decoder';
import type { Run } from '../../core/run.ts';
import type { LogSlice } from '../../protocol/views.ts';
import { loadRuns } from '../../store/queries.ts';
import { readRecord } from '../../store/records.ts';
import type { Engine } from '../engine/engine.ts';
import type { Executor } from './executor.ts';
import { type RetainedLog, getNextRetainedOffset, openStoredLog } from './run-log.ts';

/** A stored log is loaded in full for each slice, so it is returned in at most two slices: head and tail. */
function readLogSlice(log: RetainedLog, offset: number, isComplete: boolean): LogSlice {
  const startOffset = Math.min(getNextRetainedOffset(log.size, offset), log.size);
  const bytes = log.read(startOffset);
  const isLast = startOffset + bytes.length >= log.size;
  const decoder = new StringDecoder('utf8') as StringDecoder & { lastNeed: number; lastTotal: number };
  let text = decoder.write(bytes);
  // An incomplete UTF-8 sequence is read again with its remaining bytes, which may be in the next segment.
  let byteCount = bytes.length;
  if (decoder.lastNeed > 0 && isLast && !isComplete) byteCount -= decoder.lastTotal - decoder.lastNeed;
  else if (
    decoder.lastNeed > 0 &&
    getNextRetainedOffset(log.size, startOffset + byteCount) === startOffset + byteCount
  ) {
    const remainingBytes = log.read(startOffset + byteCount).subarray(0, decoder.lastNeed);
    text += decoder.end(remainingBytes);
    byteCount += remainingBytes.length;
  }
  const truncationNotice =
    startOffset > offset
      ? `\n[yourturn] ${(startOffset - offset).toLocaleString('en')} bytes omitted.\n`
      : '';
  return {
    text: truncationNotice + text,
    offset: startOffset + byteCount,
    ended: isComplete && startOffset + byteCount >= log.size,
  };
}

export interface LogDependencies {
  engine: Pick<Engine, 'database'>;
  executor: Pick<Executor, 'getLog'>;
  /** Emits each changed run, with its id as the event name. */
  changedRuns: EventEmitter<Record<string, [Run]>>;
}

/**
 * Reads the live or stored log of run `id` from `offset`. With `followSignal`, waits for new output until the signal
 * is aborted.
 */
export async function readLog(
  { engine, executor, changedRuns }: LogDependencies,
  id: string,
  offset: number,
  followSignal?: AbortSignal,
): Promise<LogSlice> {
  for (;;) {
    const abortController = new AbortController();
    const signal = AbortSignal.any([abortController.signal, ...(followSignal ? [followSignal] : [])]);
    // Subscribes before reading, so that a change in between is not missed.
    const liveLog = executor.getLog(id);
    const changed = liveLog ? once(liveLog, 'change', { signal }) : once(changedRuns, id, { signal });
    changed.catch(() => undefined);
    try {
      const result = liveLog
        ? readLogSlice(liveLog, offset, false)
        : await engine.database.read(async (session) => {
            const [run] = await loadRuns(session, { type: 'prefix', prefix: id });
            const stored = await readRecord(session, { kind: 'log', owner: id, key: '' });
            return readLogSlice(
              openStoredLog(stored ?? { head: '', tail: '', size: 0 }),
              offset,
              run?.endedAt !== null,
            );
          });
      if (!followSignal || result.ended || result.text !== '') return result;
      await changed;
    } finally {
      abortController.abort();
    }
  }
}
