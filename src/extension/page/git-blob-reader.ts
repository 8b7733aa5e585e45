import { setTimeout as sleep } from 'node:timers/promises';
import { runGitBinary } from '../../workspace/run-git.ts';

/** The editor requests all files of a diff almost simultaneously. */
const BATCH_DELAY_MS = 10;

/** Each of `names` is `<commit>:<path>`. Missing objects are omitted from the result. */
async function readBlobs(root: string, names: string[]): Promise<Map<string, Buffer>> {
  const input = names.map((name) => `${name}\n`).join('');
  const stdout = await runGitBinary(root, ['cat-file', '--batch'], { input });
  const blobs = new Map<string, Buffer>();
  let offset = 0;
  for (const name of names) {
    const start = stdout.indexOf('\n', offset) + 1;
    const size = /^[\da-f]+ \w+ (\d+)\n$/.exec(stdout.toString('utf8', offset, start))?.[1];
    offset = size === undefined ? start : start + Number(size) + 1;
    if (size !== undefined) blobs.set(name, stdout.subarray(start, offset - 1));
  }
  return blobs;
}

/** Reads files from commits. Concurrent requests share one git process. */
export class GitBlobReader {
  readonly #pendingBatches = new Map<string, { names: string[]; result: Promise<Map<string, Buffer>> }>();

  async readText(root: string, commit: string, file: string): Promise<string> {
    const name = `${commit}:${file}`;
    if (/[\r\n]/.test(name)) return 'Cannot show a file whose name contains a line break.';
    const batch = this.#pendingBatches.get(root) ?? this.#startBatch(root);
    batch.names.push(name);
    const blob = (await batch.result).get(name);
    if (!blob) return `File "${file}" not found at ${commit}.`;
    return blob.includes(0) ? `Binary file (${blob.length} bytes) at ${commit}` : blob.toString();
  }

  #startBatch(root: string) {
    const names: string[] = [];
    const result = sleep(BATCH_DELAY_MS).then(() => {
      this.#pendingBatches.delete(root);
      return readBlobs(root, names);
    });
    this.#pendingBatches.set(root, { names, result });
    return { names, result };
  }
}
