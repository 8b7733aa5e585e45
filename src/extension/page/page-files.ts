import { readFile, rm, stat } from 'node:fs/promises';
import path from 'node:path';
import { writeFile } from 'atomically';
import { AppError } from '../../core/errors.ts';
import { LIMITS, formatByteLimit } from '../../definition/limits.ts';
import type { DraftBackup, FileContent } from '../../ui/controllers/platform.ts';

const FETCH_TIMEOUT_MS = 30_000;

export function assertAttachmentSize(name: string, byteCount: number): void {
  if (byteCount > LIMITS.attachmentBytes)
    throw new AppError('too-large', `${name} is larger than ${formatByteLimit(LIMITS.attachmentBytes)}.`);
}

export async function readFileContent(file: string): Promise<FileContent> {
  const name = path.basename(file);
  assertAttachmentSize(name, (await stat(file)).size);
  return { name, base64: await readFile(file, 'base64') };
}

/** Writes an attachment to a file that an editor can open, and returns its path. */
export async function writeAttachment(storageDirectory: string, id: string, { name, base64 }: FileContent) {
  const file = path.join(storageDirectory, 'attachments', id, name.replace(/[\\/:*?"<>|]|^\.+$/g, '_'));
  await writeFile(file, Buffer.from(base64, 'base64'), { mode: 0o600 });
  return file;
}

export function createDraftBackup(storageDirectory: string): DraftBackup {
  const getFile = (runId: string) =>
    path.join(storageDirectory, 'unsaved-drafts', `${encodeURIComponent(runId)}.json`);
  return {
    read: async (runId) => JSON.parse(await readFile(getFile(runId), 'utf8')) as unknown,
    write: (runId, draft) => writeFile(getFile(runId), JSON.stringify(draft), { mode: 0o600 }),
    remove: (runId) => rm(getFile(runId), { force: true }),
  };
}

export async function fetchImage(url: string): Promise<string> {
  const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
  const mimeType = /^image\/[\w.+-]+/.exec(response.headers.get('content-type') ?? '')?.[0];
  if (!response.ok) throw new AppError('unavailable', `Image request failed with HTTP ${response.status}.`);
  if (mimeType === undefined || !response.body)
    throw new AppError('invalid', 'The response is not an image.');
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    assertAttachmentSize('The image', (byteCount += chunk.length));
    chunks.push(chunk);
  }
  return `data:${mimeType};base64,${Buffer.concat(chunks).toString('base64')}`;
}
