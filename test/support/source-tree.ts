import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, symlinkSync } from 'node:fs';
import path from 'node:path';

const CHECKOUT_ROOT = path.resolve(import.meta.dirname, '../..');

/** Copies the working tree, with uncommitted changes and without git-ignored files, to `targetDirectory`. */
export function copySourceTree(targetDirectory: string): void {
  const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: CHECKOUT_ROOT,
    encoding: 'utf8',
  }).split('\0');
  for (const file of files) {
    const sourcePath = path.join(CHECKOUT_ROOT, file);
    // The index still lists a file whose deletion is not staged.
    if (file && existsSync(sourcePath)) cpSync(sourcePath, path.join(targetDirectory, file));
  }
}

/**
 * Copies the working tree and links the installed dependencies. A test builds in such a copy, because other suites are
 * using the checkout's `dist` at the same time.
 */
export function copyBuildableSourceTree(targetDirectory: string): void {
  copySourceTree(targetDirectory);
  symlinkSync(path.join(CHECKOUT_ROOT, 'node_modules'), path.join(targetDirectory, 'node_modules'));
}
