import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { closeSync, openSync, readFileSync, readSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { getErrorMessage } from '../core/errors.ts';
import { type AutomationFile, PERSONAL } from '../definition/catalog.ts';
import { LIMITS, formatByteLimit } from '../definition/limits.ts';
import { MAX_RECOVERY_LENGTH, parseAutomation } from '../definition/parsing/parse-automation.ts';
import { type FileFingerprints, getFileFingerprint } from './file-fingerprints.ts';
import { isPathInside } from './paths.ts';
import type { ReferencedFiles } from './referenced-files.ts';

type ReadResult = { text: string } | { problem: string };

/** A directory of automation files, with its scope and checkout. */
export interface AutomationSource {
  directory: string;
  scope: string;
  checkout: string | null;
  /** Returns the base directory for relative paths. `repository` is the front-matter key of a personal automation. */
  resolveRoot: (repository?: string) => string | undefined;
  /** Undefined for personal automations, whose version hash includes no other files. */
  referencedFiles?: ReferencedFiles;
}

function readFilePrefix(file: string): string {
  const [descriptor, bytes] = [openSync(file, 'r'), Buffer.alloc(MAX_RECOVERY_LENGTH)];
  try {
    return bytes.toString('utf8', 0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}

/** For an oversized or non-UTF-8 `file`, also returns its decoded prefix as `partialText`. */
function readTextFile(file: string): ReadResult & { partialText?: string } {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return { problem: 'not found' };
    if (!stats.isFile()) return { problem: 'is not a file' };
    if (stats.size > LIMITS.definitionBytes)
      return {
        problem: `is larger than ${formatByteLimit(LIMITS.definitionBytes)}`,
        partialText: readFilePrefix(file),
      };
    const bytes = readFileSync(file);
    return isUtf8(bytes)
      ? { text: bytes.toString() }
      : { problem: 'is not UTF-8 text; save it as UTF-8', partialText: readFilePrefix(file) };
  } catch (error) {
    return { problem: `cannot be read: ${getErrorMessage(error)}` };
  }
}

function readFileInRoot(
  root: string | undefined,
  relativePath: string,
  fingerprints: FileFingerprints,
): ReadResult {
  if (root === undefined)
    return { problem: 'belongs to a repository that is not registered on this machine' };
  const file = path.join(root, relativePath.replaceAll('\\', '/'));
  const outsideError = { problem: 'is outside the repository' };
  if (!isPathInside(root, file)) return outsideError;
  fingerprints.set(file, getFileFingerprint(file));
  const result = readTextFile(file);
  return 'text' in result && !isPathInside(realpathSync(root), realpathSync(file)) ? outsideError : result;
}

export const computeVersionHash = (...inputs: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 32);

/** Reads one automation. `unsavedText` overrides the contents of `file`. */
export function readAutomationFile(
  source: AutomationSource,
  name: string,
  file: string,
  unsavedText?: string,
): { entry: AutomationFile; fingerprints: FileFingerprints } {
  const fingerprints: FileFingerprints = new Map([[file, getFileFingerprint(file)]]);
  const readResult = unsavedText === undefined ? readTextFile(file) : { text: unsavedText };
  const isPersonal = source.scope === PERSONAL;
  const text = 'text' in readResult ? readResult.text : '';
  const parsed = parseAutomation({
    name,
    personal: isPersonal,
    ...('text' in readResult
      ? readResult
      : { problem: readResult.problem, text: readResult.partialText ?? '' }),
    read: (relativePath, repository) =>
      readFileInRoot(source.resolveRoot(repository), relativePath, fingerprints),
  });
  const execution = parsed.definition?.execution;
  const readReferencedFiles = execution && source.referencedFiles?.createReader(execution, fingerprints);
  let referencedFiles: AutomationFile['named'] | undefined;
  let version: string | undefined;
  const entry: AutomationFile = {
    ...parsed,
    name,
    scope: source.scope,
    checkout: source.checkout,
    path: file,
    text,
    get named() {
      return (referencedFiles ??= readReferencedFiles?.() ?? {});
    },
    get version() {
      return (version ??= computeVersionHash(isPersonal, text, parsed.definition, entry.named));
    },
  };
  return { entry, fingerprints };
}
