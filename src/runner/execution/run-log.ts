import { EventEmitter } from 'node:events';
import { closeSync, existsSync, openSync, readSync, readdirSync, rmSync, statSync, writeSync } from 'node:fs';
import path from 'node:path';
import type { StoredLog } from '../../core/records.ts';
import { createPrivateDirectory } from '../../workspace/paths.ts';
import { logError } from '../logger.ts';

const SEGMENT_BYTES = 1024 * 1024;
const TAIL_SEGMENT_COUNT = 9;

/** The retained bytes of a log: its first segment and its last `TAIL_SEGMENT_COUNT` segments. */
export interface RetainedLog {
  size: number;
  /** Reads from `offset`, which must be retained, to at least the end of its segment. */
  read: (offset: number) => Buffer;
}

/** Returns the first retained offset at or after `offset`. */
export const getNextRetainedOffset = (size: number, offset: number): number =>
  offset < SEGMENT_BYTES ? offset : Math.max(offset, size - TAIL_SEGMENT_COUNT * SEGMENT_BYTES);

export function openStoredLog({ head, tail, size }: StoredLog): RetainedLog {
  const readBytes = (offset: number): Buffer =>
    offset < SEGMENT_BYTES
      ? Buffer.from(head, 'base64').subarray(offset)
      : Buffer.from(tail, 'base64').subarray(offset - getNextRetainedOffset(size, SEGMENT_BYTES));
  return { size, read: readBytes };
}

export function removeScratchDirectory(directory: string): void {
  try {
    rmSync(directory, { recursive: true, force: true });
  } catch (error) {
    // A background process of the run may still be using `directory`.
    logError(`Removing ${directory}`, error);
  }
}

/** The output of a process, stored as one file per segment, so that it survives a crash and uses no memory. */
export class RunLog extends EventEmitter<{ change: [] }> implements RetainedLog {
  size = 0;
  private readonly directory: string;
  private descriptor: number | undefined;

  /** Resumes the existing log in `directory`, if any. */
  constructor(directory: string) {
    super();
    this.setMaxListeners(0);
    this.directory = directory;
    const lastSegment = existsSync(directory)
      ? Math.max(-1, ...readdirSync(directory).map(Number).filter(Number.isInteger))
      : -1;
    if (lastSegment >= 0)
      this.size = lastSegment * SEGMENT_BYTES + statSync(this.getSegmentPath(lastSegment)).size;
  }

  /** Drops `chunk` on a write error, so that a full disk does not fail the run. */
  append(chunk: Buffer): void {
    try {
      for (let remainingBytes = chunk; remainingBytes.length > 0;) {
        this.descriptor ??= this.openSegment(Math.floor(this.size / SEGMENT_BYTES));
        const bytesWritten = writeSync(
          this.descriptor,
          remainingBytes.subarray(0, SEGMENT_BYTES - (this.size % SEGMENT_BYTES)),
        );
        this.size += bytesWritten;
        remainingBytes = remainingBytes.subarray(bytesWritten);
        if (this.size % SEGMENT_BYTES === 0) this.closeSegment();
      }
    } catch {
      this.closeSegment();
    }
    this.emit('change');
  }

  /** Appends `text` as a line with the `[yourturn]` prefix. */
  appendRunnerMessage(text: string): void {
    this.append(Buffer.from(`[yourturn] ${text}\n`));
  }

  read(offset: number): Buffer {
    if (offset >= this.size) return Buffer.alloc(0);
    const bytes = Buffer.allocUnsafe(Math.min(this.size - offset, SEGMENT_BYTES - (offset % SEGMENT_BYTES)));
    const descriptor = openSync(this.getSegmentPath(Math.floor(offset / SEGMENT_BYTES)), 'r');
    try {
      return bytes.subarray(0, readSync(descriptor, bytes, { position: offset % SEGMENT_BYTES }));
    } finally {
      closeSync(descriptor);
    }
  }

  toStored(): StoredLog | undefined {
    if (this.size === 0) return undefined;
    const tail: Buffer[] = [];
    for (
      let offset = getNextRetainedOffset(this.size, SEGMENT_BYTES);
      offset < this.size;
      offset += tail.at(-1)?.length || SEGMENT_BYTES
    )
      tail.push(this.read(offset));
    return {
      head: this.read(0).toString('base64'),
      tail: Buffer.concat(tail).toString('base64'),
      size: this.size,
    };
  }

  remove(): void {
    this.closeSegment();
    removeScratchDirectory(this.directory);
    this.emit('change');
  }

  private getSegmentPath(segmentIndex: number): string {
    return path.join(this.directory, String(segmentIndex));
  }

  private openSegment(segmentIndex: number): number {
    createPrivateDirectory(this.directory);
    if (segmentIndex > TAIL_SEGMENT_COUNT + 1)
      rmSync(this.getSegmentPath(segmentIndex - TAIL_SEGMENT_COUNT - 1), { force: true });
    return openSync(this.getSegmentPath(segmentIndex), 'a', 0o600);
  }

  private closeSegment(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }
}
