import { isAbsolute } from 'node:path';
import { AppError } from '../../core/errors.ts';
import type { archiveMethods } from '../../protocol/methods/archive.ts';
import { type ArchiveDependencies, exportArchive, importArchive } from '../archive/export-import.ts';
import type { Handlers } from './request-context.ts';

/** Rejects a relative `path`, because the runner's working directory differs from the caller's. */
function requireAbsolutePath(path: string): string {
  if (!isAbsolute(path)) throw new AppError('invalid', `Path "${path}" must be absolute.`);
  return path;
}

export const createArchiveHandlers = (
  dependencies: ArchiveDependencies,
): Handlers<typeof archiveMethods> => ({
  'store/export': (_, { path }) => exportArchive(dependencies, requireAbsolutePath(path)),

  'store/import': (_, { path }) => importArchive(dependencies, requireAbsolutePath(path)),
});
