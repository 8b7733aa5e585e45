import { createReadStream, writeFileSync } from 'node:fs';
import path from 'node:path';
import { AppError, getErrorMessage } from '../../core/errors.ts';
import { LIMITS, formatByteLimit } from '../../definition/limits.ts';
import { createPrivateDirectory } from '../../workspace/paths.ts';

/** Reads the exact text of `file`, or of stdin if `file` is `-`. */
export async function readResponse(file: string): Promise<string> {
  const name = file === '-' ? 'the standard input' : file;
  const source: AsyncIterable<Buffer> = file === '-' ? process.stdin : createReadStream(file);
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  let text = '';
  let byteCount = 0;
  try {
    for await (const chunk of source) {
      byteCount += chunk.length;
      // A pipe may be endless. Below `draftBytes`, the runner rejects an oversized response and the text is saved.
      if (byteCount > LIMITS.draftBytes) break;
      text += decoder.decode(chunk, { stream: true });
    }
    if (byteCount <= LIMITS.draftBytes) return text + decoder.decode();
  } catch (error) {
    const cause = error instanceof TypeError ? 'it is not UTF-8 text.' : getErrorMessage(error);
    throw new AppError('invalid', `Cannot read ${name}: ${cause}`);
  }
  const limit = formatByteLimit(LIMITS.responseBytes);
  throw new AppError('too-large', `The response in ${name} exceeds the limit of ${limit}.`);
}

/** Saves a rejected response under `home` and returns a message with its path. */
export function saveUnsentResponse(home: string, text: string): string {
  const directory = path.join(home, 'unsent');
  const file = path.join(directory, `${new Date().toISOString().replace(/[:.]/g, '-')}-${process.pid}.md`);
  try {
    createPrivateDirectory(directory);
    writeFileSync(file, text, { mode: 0o600 });
    return `Your text is saved in ${file}`;
  } catch {
    return `Your text could not be saved and is printed below:\n${text}`;
  }
}
