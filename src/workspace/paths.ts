import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';

export const AUTOMATIONS_DIRECTORY = '.automations';

/** Returns the directory that contains all of the user's state. */
export function findHome(): string {
  return path.resolve(process.env.YOURTURN_HOME || path.join(homedir(), '.yourturn'));
}

export const getPersonalDirectory = (home: string): string => path.join(home, 'automations');

export const getWorktreesDirectory = (home: string): string => path.join(home, 'worktrees');

export function createPrivateDirectory(directory: string): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
}

/** True if `directory` is a git repository or has automations, and so can be registered as a checkout. */
export const isProjectRoot = (directory: string): boolean =>
  existsSync(path.join(directory, '.git')) || existsSync(path.join(directory, AUTOMATIONS_DIRECTORY));

/** Returns the nearest project root at or above `cwd`, or else `cwd` itself. */
export function findProjectRoot(cwd: string): string {
  const startDirectory = existsSync(cwd) ? realpathSync.native(cwd) : path.resolve(cwd);
  for (let directory = startDirectory; ; directory = path.dirname(directory)) {
    if (isProjectRoot(directory)) return directory;
    if (directory === path.dirname(directory)) return startDirectory;
  }
}

export function isPathInside(directory: string, file: string): boolean {
  const relativePath = path.relative(directory, file);
  return relativePath !== '..' && !relativePath.startsWith(`..${path.sep}`) && !path.isAbsolute(relativePath);
}
