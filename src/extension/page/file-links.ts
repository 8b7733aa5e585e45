import { realpath } from 'node:fs/promises';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { AppError } from '../../core/errors.ts';
import type { RunPaths } from '../../ui/controllers/platform.ts';
import type { Link } from '../../ui/messages/run.ts';
import { isPathInside } from '../../workspace/paths.ts';

export interface FileTarget {
  file: string;
  /** The first and last line, 1-based. */
  lines?: [number, number];
  anchor?: string;
}

/** Returns the path of `file` relative to `root` with forward slashes, or undefined if it is outside `root`. */
export const getRelativePathInside = (root: string, file: string): string | undefined =>
  isPathInside(root, file) ? path.relative(root, file).replaceAll(path.sep, '/') : undefined;

/**
 * Resolves a link such as `../a.ts#L3-L5` or `src/a.ts:3` against `base`, then `root`. Throws if it is outside
 * `root`.
 */
async function resolveFile(target: string, root: string, base: string): Promise<FileTarget> {
  const [, encodedPath = '', line, fragment = ''] =
    /^([^?#]*?)(?::(\d+)(?::\d+)?)?(?:\?[^#]*)?(?:#([^]*))?$/.exec(target) ?? [];
  const [, firstLine = line, lastLine = firstLine] =
    /^L(\d+)(?:C\d+)?(?:-L?(\d+)(?:C\d+)?)?$/.exec(fragment) ?? [];
  const name = unescape(encodedPath);
  const realRoot = await realpath(root);
  for (const directory of name.startsWith('/') ? [root] : [base, root]) {
    const file = path.join(directory, name);
    const realFile = await realpath(file).catch(() => undefined);
    if (realFile === undefined) continue;
    if (!isPathInside(realRoot, realFile))
      throw new AppError('forbidden', `${name} is outside the repository.`);
    if (firstLine !== undefined) return { file, lines: [Number(firstLine), Number(lastLine)] };
    return fragment === '' ? { file } : { file, anchor: unescape(fragment) };
  }
  throw new AppError('not-found', `File "${name}" not found in the repository.`);
}

/** Resolves a link on a run page. `defaultRoot` applies to a run that has no directory of its own. */
export async function resolveLinkedFile(
  { target, origin }: Link,
  paths: RunPaths,
  defaultRoot?: string,
): Promise<FileTarget> {
  if (origin === 'elsewhere')
    throw new AppError('not-found', `${target} is in another repository. Open it from its own run.`);
  const base = origin === 'instructions' ? paths.base : null;
  const root = paths.root ?? base ?? defaultRoot;
  if (root === undefined)
    throw new AppError('not-found', `Cannot resolve "${target}": this run has no working directory.`);
  return resolveFile(target, root, base ?? root);
}
