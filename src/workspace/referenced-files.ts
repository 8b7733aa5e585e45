import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { type Stats, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { LIMITS } from '../definition/limits.ts';
import type { Execution } from '../definition/types.ts';
import { type FileFingerprints, getFileFingerprint } from './file-fingerprints.ts';
import { findGitDirectories } from './git.ts';
import { isPathInside } from './paths.ts';
import { tryRunGitSync } from './run-git.ts';

const SCRIPT_EXTENSION_PATTERN =
  /\.(sh|bash|zsh|fish|ps1|cmd|bat|[cm]?[jt]s|py|rb|pl|php|lua|go|mk|awk|sql)$/i;
const MAX_PATH_TOKENS = 500;

/**
 * Returns the tokens of `command` that could be paths. Output redirection targets are excluded, because they are not
 * executed.
 */
function extractPathTokens(command: string): string[] {
  const withoutRedirects = command.replace(/>>?\s*("[^"]*"|'[^']*'|\S+)/g, ' ');
  const quoted = Array.from(
    withoutRedirects.matchAll(/"([^"\n]+)"|'([^'\n]+)'/g),
    (match) => match[1] ?? match[2] ?? '',
  );
  const tokens = [...quoted, ...withoutRedirects.split(/[\s;&|()<>"'`=,]+/)];
  const paths = tokens.map((token) => token.replaceAll('\\', '/').replace(/^\$\{?\w+\}?\//, ''));
  return [...new Set(paths)]
    .filter((token) => /^[^-$]/.test(token) && token.length < 256)
    .slice(0, MAX_PATH_TOKENS);
}

function tryStat(file: string): Stats | undefined {
  try {
    return statSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Without git, sources cannot be distinguished from outputs, so all `files` are returned. */
function filterTrackedFiles(root: string, files: string[]): string[] {
  if (files.length === 0 || !findGitDirectories(root)) return files;
  const output = tryRunGitSync(root, ['--literal-pathspecs', 'ls-files', '-z', '--', ...files]);
  return output?.split('\0').filter(Boolean) ?? files;
}

function readContentOrHash(file: string): string {
  try {
    const bytes = readFileSync(file);
    if (bytes.length <= LIMITS.definitionBytes && isUtf8(bytes)) return bytes.toString();
    return `(${bytes.length} bytes, SHA-256 ${createHash('sha256').update(bytes).digest('hex')})\n`;
  } catch {
    return '(cannot be read)\n';
  }
}

/** Returns the files that the command's tokens could refer to, relative to `root`. */
function findCandidateFiles(
  root: string,
  { run = '', shell = '', cwd = '.' }: Execution,
  fingerprints: FileFingerprints,
): { scripts: string[]; otherFiles: string[] } {
  const tokens = extractPathTokens(`${shell} ${run}`);
  const workingDirectory = path.resolve(root, cwd);
  // A command may change directory before it references a script.
  const cdDirectories = Array.from(run.matchAll(/\b(?:cd|pushd)\s+["']?([^\s"';&|]+)/g), (match) =>
    path.resolve(workingDirectory, match[1] ?? '.'),
  );
  const candidates = new Set(
    [workingDirectory, root, ...cdDirectories].flatMap((directory) =>
      tokens.map((token) => path.resolve(directory, token)),
    ),
  );
  const [scripts, otherFiles]: [string[], string[]] = [[], []];
  for (const file of [...candidates].filter((candidate) => isPathInside(root, candidate))) {
    const stats = tryStat(file);
    if (stats?.isDirectory()) continue;
    fingerprints.set(file, getFileFingerprint(file));
    if (!stats?.isFile()) continue;
    (SCRIPT_EXTENSION_PATTERN.test(file) || stats.mode & 0o100 ? scripts : otherFiles).push(
      path.relative(root, file).replaceAll(path.sep, '/'),
    );
  }
  const gitDirectories = otherFiles.length > 0 ? findGitDirectories(root) : undefined;
  const indexFile = gitDirectories && path.join(gitDirectories.gitDir, 'index');
  if (indexFile) fingerprints.set(indexFile, getFileFingerprint(indexFile));
  return { scripts, otherFiles };
}

/**
 * The repository files that commands reference: scripts, and tracked files, which a pull can change. Untracked
 * outputs are excluded, because otherwise every run would have to be allowed again.
 */
export class ReferencedFiles {
  private readonly root: string;
  /** Whether git tracks each file; undefined until git has been queried. */
  private readonly tracked = new Map<string, boolean | undefined>();

  constructor(root: string) {
    this.root = root;
  }

  /**
   * Fingerprints the files now and returns a function that reads them, because git is slow and most callers never
   * need the contents.
   */
  createReader(
    execution: Execution,
    fingerprints: FileFingerprints = new Map(),
  ): () => Record<string, string> {
    const { scripts, otherFiles } = findCandidateFiles(this.root, execution, fingerprints);
    for (const file of otherFiles) this.tracked.set(file, undefined);
    return () => {
      const files = [...scripts, ...otherFiles.filter((file) => this.isTracked(file))].toSorted();
      return Object.fromEntries(files.map((file) => [file, readContentOrHash(path.join(this.root, file))]));
    };
  }

  /** One git call checks the files of all commands registered so far. */
  private isTracked(file: string): boolean {
    if (this.tracked.get(file) === undefined) {
      const uncheckedFiles = [...this.tracked].flatMap(([name, isTracked]) =>
        isTracked === undefined ? name : [],
      );
      const trackedFiles = new Set(filterTrackedFiles(this.root, uncheckedFiles));
      for (const name of uncheckedFiles) this.tracked.set(name, trackedFiles.has(name));
    }
    return this.tracked.get(file) === true;
  }
}

export const readReferencedFiles = (root: string, execution: Execution): Record<string, string> =>
  new ReferencedFiles(root).createReader(execution)();
