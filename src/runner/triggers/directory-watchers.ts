import { type FSWatcher, watch } from 'node:fs';
import { getErrorMessage } from '../../core/errors.ts';
import { getDirectoryIdentity } from '../../workspace/checkout-registry.ts';

const IGNORED_ERROR_CODES = ['ENOENT', 'ENOTDIR', 'EACCES'];
const LIMIT_ERROR_CODES = ['ENOSPC', 'EMFILE'];

/** Returns the user-facing message for a watch `error`, or undefined if the directory is missing or unreadable. */
function describeWatchError(error: unknown): string | undefined {
  const { code = '' } = error as NodeJS.ErrnoException;
  if (IGNORED_ERROR_CODES.includes(code)) return undefined;
  return LIMIT_ERROR_CODES.includes(code)
    ? 'Some changes are not detected: the system is out of file watchers. On Linux, raise fs.inotify.max_user_watches.'
    : `Some changes are not detected: ${getErrorMessage(error)}`;
}

/** One watcher per directory, and none per file. */
export class DirectoryWatchers {
  errorMessage: string | undefined;
  private readonly watchers = new Map<string, { identity: string | undefined; watcher: FSWatcher }>();
  private readonly onChange: (directory: string, name: string) => void;

  constructor(onChange: (directory: string, name: string) => void) {
    this.onChange = onChange;
  }

  /** False if `directory` was deleted and recreated, because it then needs a new watcher. */
  isWatching(directory: string): boolean {
    return (
      this.watchers.has(directory) &&
      this.watchers.get(directory)?.identity === getDirectoryIdentity(directory)
    );
  }

  add(directory: string, recursive = false): void {
    try {
      if (this.isWatching(directory)) return;
      const identity = getDirectoryIdentity(directory);
      this.remove(directory);
      const watcher = watch(directory, { persistent: false, recursive }, (_, name) =>
        this.onChange(directory, name ?? ''),
      );
      this.watchers.set(directory, { identity, watcher: watcher.on('error', () => this.remove(directory)) });
    } catch (error) {
      this.errorMessage ??= describeWatchError(error);
    }
  }

  remove(directory: string): void {
    this.watchers.get(directory)?.watcher.close();
    this.watchers.delete(directory);
  }

  setDirectories(directories: string[]): void {
    this.errorMessage = undefined;
    for (const directory of this.watchers.keys())
      if (!directories.includes(directory)) this.remove(directory);
    for (const directory of directories) this.add(directory);
  }
}
