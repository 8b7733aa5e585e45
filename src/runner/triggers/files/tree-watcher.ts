import { lstat, readdir } from 'node:fs/promises';
import path from 'node:path';
import { isPathInside } from '../../../workspace/paths.ts';
import { ScheduledTask } from '../../scheduling/scheduled-task.ts';
import { DirectoryWatchers } from '../directory-watchers.ts';
import { createIgnorePredicate } from './gitignore.ts';
import type { GlobMatcher, IgnorePredicate } from './glob-matcher.ts';

/** Other platforms have a native recursive watcher, and there a watcher per directory would lock or slow the tree. */
const WATCH_PER_DIRECTORY = process.platform === 'linux';
const DEBOUNCE_MS = 50;
const RETRY_DELAY_MS = 60_000;
/** Maximum delay between a change and its watch event. */
const MAX_EVENT_LATENCY_MS = 250;
/** File timestamps come from a coarse clock that lags by up to one tick. */
const CTIME_RESOLUTION_MS = 10;
const MAX_CTIME_AGE_MS = 5000;

export interface FileChange {
  file: string;
  existed: boolean;
  exists: boolean;
  /** The change occurred between `earliestAt` and `latestAt`. */
  earliestAt: number;
  latestAt: number;
}

interface TreeWatcherOptions {
  root: string;
  globs: GlobMatcher[];
  /** The runner's home directory, which is never watched. */
  home: string;
  onChange: (change: FileChange, isIgnored: IgnorePredicate) => void;
  onErrorChange: () => void;
}

const joinPath = (directory: string, name: string): string =>
  directory === '' ? name : `${directory}/${name}`;
const splitPath = (file: string): [folder: string, name: string] => {
  const slashIndex = file.lastIndexOf('/');
  return [file.slice(0, Math.max(slashIndex, 0)), file.slice(slashIndex + 1)];
};

/**
 * Watches the directories of a checkout in which `globs` can match. Stores only file names, and does not stat or
 * watch individual files.
 */
export class TreeWatcher {
  /** Resolves once every directory is watched. */
  readonly ready: Promise<void> | undefined;
  private readonly options: TreeWatcherOptions;
  private readonly processTask = new ScheduledTask('Watching files', () => this.processEvents());
  private readonly watchers = new DirectoryWatchers((directory, name) =>
    this.handleWatchEvent(path.join(directory, name)),
  );
  /** The names of the files and the watched subdirectories of each watched directory. */
  private readonly directories = new Map<string, { files: Set<string>; subdirectories: Set<string> }>();
  private readonly pendingEvents = new Map<string, number>();
  private isIgnored: IgnorePredicate = () => false;
  private rescanAt = 0;
  private isClosed = false;

  constructor(options: TreeWatcherOptions) {
    this.options = options;
    this.processTask.scheduleAt(0);
    this.ready = this.processTask.runIfDue();
  }

  get errorMessage(): string | undefined {
    return this.watchers.errorMessage;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.processTask.close();
    this.watchers.setDirectories([]);
  }

  private handleWatchEvent(absolutePath: string): void {
    const file = path.relative(this.options.root, absolutePath).replaceAll(path.sep, '/');
    if (file === '' || !this.directories.has(splitPath(file)[0])) return;
    this.pendingEvents.set(file, Date.now());
    this.processTask.scheduleAt(Date.now() + DEBOUNCE_MS);
  }

  private async processEvents(): Promise<number | null> {
    const previousError = this.errorMessage;
    const events = [...this.pendingEvents];
    this.pendingEvents.clear();
    for (const [file, eventTime] of events) await this.checkPath(file, eventTime);
    if (this.rescanAt <= Date.now() || events.some(([file]) => splitPath(file)[1] === '.gitignore'))
      await this.rescanTree();
    if (this.errorMessage !== previousError) this.options.onErrorChange();
    this.rescanAt =
      this.errorMessage === undefined ? Infinity : Math.min(this.rescanAt, Date.now() + RETRY_DELAY_MS);
    return this.rescanAt;
  }

  /** Reconciles the watched directories with the globs and the ignore rules. Emits no changes. */
  private async rescanTree(): Promise<void> {
    const { root } = this.options;
    this.rescanAt = Infinity;
    this.watchers.errorMessage = undefined;
    this.isIgnored = createIgnorePredicate(root);
    for (const directory of this.directories.keys())
      if (directory !== '' && !this.shouldWatch(directory)) this.unwatchDirectory(directory);
    if (!WATCH_PER_DIRECTORY) this.watchers.add(root, true);
    await this.scanDirectory('');
  }

  private shouldWatch(directory: string): boolean {
    const { root, home, globs } = this.options;
    return (
      globs.some((matcher) => matcher.canMatchWithin(directory, this.isIgnored)) &&
      (isPathInside(home, root) || !isPathInside(home, path.join(root, directory)))
    );
  }

  /** With `eventTime`, `directory` was created at that time and its files are emitted as added. */
  private async scanDirectory(directory: string, eventTime?: number): Promise<void> {
    if (this.isClosed) return;
    const absolutePath = path.join(this.options.root, directory);
    const isTracked = this.directories.has(directory);
    const listing = this.directories.get(directory) ?? { files: new Set(), subdirectories: new Set() };
    this.directories.set(directory, listing);
    if (directory !== '')
      this.directories.get(splitPath(directory)[0])?.subdirectories.add(splitPath(directory)[1]);
    // Watches before listing, so that a file created in between is not missed.
    if (WATCH_PER_DIRECTORY) this.watchers.add(absolutePath);
    for (const entry of await readdir(absolutePath, { withFileTypes: true }).catch(() => [])) {
      const file = joinPath(directory, entry.name);
      if (entry.isDirectory()) {
        if (this.shouldWatch(file)) await this.scanDirectory(file, eventTime);
      } else if (!isTracked) {
        listing.files.add(entry.name);
        if (eventTime !== undefined) this.emitChange(file, false, true, eventTime);
      }
    }
  }

  private unwatchDirectory(directory: string): void {
    const [parent, name] = splitPath(directory);
    this.directories.get(parent)?.subdirectories.delete(name);
    this.directories.delete(directory);
    this.watchers.remove(path.join(this.options.root, directory));
  }

  private handleDirectoryRemoval(directory: string, eventTime: number): void {
    const { files = [], subdirectories = [] } = this.directories.get(directory) ?? {};
    for (const name of subdirectories) this.handleDirectoryRemoval(joinPath(directory, name), eventTime);
    for (const name of files) this.emitChange(joinPath(directory, name), true, false, eventTime);
    this.unwatchDirectory(directory);
  }

  private async checkPath(file: string, eventTime: number): Promise<void> {
    const absolutePath = path.join(this.options.root, file);
    const [directory, name] = splitPath(file);
    const stats = await lstat(absolutePath).catch(() => undefined);
    const fileNames = this.directories.get(directory)?.files;
    if (!fileNames) return;
    const isDirectory = stats?.isDirectory() === true;
    if (
      this.directories.has(file) &&
      (!isDirectory || (WATCH_PER_DIRECTORY && !this.watchers.isWatching(absolutePath)))
    )
      this.handleDirectoryRemoval(file, eventTime);
    if (isDirectory && !this.directories.has(file) && this.shouldWatch(file))
      await this.scanDirectory(file, eventTime);

    const [existed, exists] = [fileNames.has(name), stats !== undefined && !isDirectory];
    if (exists) fileNames.add(name);
    else fileNames.delete(name);
    const ctimeMs = stats && eventTime - stats.ctimeMs < MAX_CTIME_AGE_MS ? stats.ctimeMs : undefined;
    // Windows also raises events for files that were only read.
    const wasRead = process.platform === 'win32' && existed && exists && ctimeMs === undefined;
    if ((existed || exists) && !wasRead) this.emitChange(file, existed, exists, eventTime, ctimeMs);
  }

  private emitChange(
    file: string,
    existed: boolean,
    exists: boolean,
    eventTime: number,
    ctimeMs?: number,
  ): void {
    const [earliestAt, latestAt] =
      ctimeMs === undefined
        ? [eventTime - MAX_EVENT_LATENCY_MS, eventTime]
        : [Math.floor(ctimeMs), ctimeMs + CTIME_RESOLUTION_MS];
    this.options.onChange({ file, existed, exists, earliestAt, latestAt }, this.isIgnored);
  }
}
