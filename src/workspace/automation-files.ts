import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { AppError } from '../core/errors.ts';
import { normalizeName } from '../definition/catalog.ts';
import { validateAutomationName } from '../definition/names.ts';
import { AUTOMATIONS_DIRECTORY, createPrivateDirectory } from './paths.ts';

/** Returns the automation name for `fileName`, or undefined if it is not an automation file. */
export const parseAutomationName = (fileName: string): string | undefined =>
  /^[^.].*\.md$/i.test(fileName) && !/^readme\.md$/i.test(fileName)
    ? fileName.slice(0, -3).normalize('NFC')
    : undefined;

/** Returns the automation files in `directory`, sorted by name. */
export function listAutomationFiles(directory: string): { name: string; file: string }[] {
  if (!existsSync(path.join(directory, path.sep))) return [];
  return readdirSync(directory, { withFileTypes: true })
    .flatMap((directoryEntry) => {
      const name = directoryEntry.isDirectory() ? undefined : parseAutomationName(directoryEntry.name);
      return name === undefined ? [] : { name, file: path.join(directory, directoryEntry.name) };
    })
    .toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

/**
 * Returns the path for a new automation. Throws if `name` is invalid, or is used by a file other than `replacedFile`.
 */
export function requireUnusedAutomationPath(directory: string, name: string, replacedFile?: string): string {
  const nameError = validateAutomationName(name);
  if (nameError !== undefined) throw new AppError('invalid', nameError);
  const existing = listAutomationFiles(directory).find(
    (automation) => normalizeName(automation.name) === normalizeName(name),
  );
  if (existing && existing.file !== replacedFile)
    throw new AppError('conflict', `${existing.file} already exists.`);
  return path.join(directory, `${name}.md`);
}

export function createAutomationFile(directory: string, name: string, text: string): string {
  const file = requireUnusedAutomationPath(directory, name);
  if (path.basename(directory) === AUTOMATIONS_DIRECTORY) mkdirSync(directory, { recursive: true });
  else createPrivateDirectory(directory);
  writeFileSync(file, text, { flag: 'wx' });
  return file;
}
