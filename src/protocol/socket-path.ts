import { createHash } from 'node:crypto';
import { lstatSync } from 'node:fs';
import path from 'node:path';
import { AppError } from '../core/errors.ts';
import { createPrivateDirectory } from '../workspace/paths.ts';

// Socket paths are limited to 104 bytes on macOS and 108 on Linux.
const MAX_SOCKET_PATH_BYTES = 100;

export function getSocketPath(home: string): string {
  const defaultPath = path.join(home, 'runner.sock');
  if (process.platform !== 'win32' && Buffer.byteLength(defaultPath) <= MAX_SOCKET_PATH_BYTES)
    return defaultPath;
  const homeHash = createHash('sha256').update(home).digest('hex').slice(0, 24);
  if (process.platform === 'win32') return String.raw`\\.\pipe\yourturn-${homeHash}`;
  return path.join(ensureSocketDirectory(), `${homeHash}.sock`);
}

/** Creates an owner-only directory in /tmp. TMPDIR is not used: it differs between one user's clients. */
function ensureSocketDirectory(): string {
  const directory = `/tmp/yourturn-${process.getuid?.()}`;
  createPrivateDirectory(directory);
  const stats = lstatSync(directory);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || (stats.mode & 0o077) !== 0) {
    throw new AppError(
      'unavailable',
      `Socket directory ${directory} is not private to the current user. Remove it, or shorten YOURTURN_HOME.`,
    );
  }
  return directory;
}
