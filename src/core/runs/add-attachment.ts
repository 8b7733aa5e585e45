import { createHash } from 'node:crypto';
import { LIMITS, formatByteLimit } from '../../definition/limits.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';

export function addAttachment(
  work: UnitOfWork,
  { id, name, base64 }: { id: string; name: string; base64: string },
): { id: string; name: string; size: number } {
  const size = Buffer.byteLength(base64, 'base64');
  if (size > LIMITS.attachmentBytes) {
    throw new AppError(
      'too-large',
      `${name} is larger than the limit of ${formatByteLimit(LIMITS.attachmentBytes)}.`,
    );
  }
  const run = work.getRun(id);
  // `name` is later used as a file name, so strip directory components and control characters.
  const fileName =
    name
      .split(/[\\/]/)
      .at(-1)
      ?.replace(/^\.+$|\p{Cc}/gu, '') || 'attachment';
  const hash = createHash('sha256')
    .update(`${run.id}/${fileName}/`)
    .update(base64)
    .digest('hex')
    .slice(0, 16);
  work.putRecord('attachment', hash, { run: run.id, name: fileName, size, base64 });
  return { id: hash, name: fileName, size };
}
