import { readdirSync } from 'node:fs';
import type { AutomationFile } from '../definition/catalog.ts';
import { listAutomationFiles } from './automation-files.ts';
import { type FileFingerprints, areFingerprintsCurrent, mergeFingerprints } from './file-fingerprints.ts';
import { type AutomationSource, readAutomationFile } from './read-automation-file.ts';

/** The cached parse of one automations directory. */
export interface DirectorySnapshot {
  /** The names of all directory entries, joined with `/`. */
  listing: string;
  entries: AutomationFile[];
  /** The parsed entry of each file and the fingerprints of its inputs, by path. */
  parsedFiles: Map<string, { entry: AutomationFile; fingerprints: FileFingerprints }>;
  /** The merged fingerprints of all files, which often share a runbook or the git index. */
  fingerprints: FileFingerprints;
}

/** A directory that cannot be listed must not fail the other repositories. */
function listOrEmpty<T>(listItems: () => T[]): T[] {
  try {
    return listItems();
  } catch {
    return [];
  }
}

const isEquivalent = (previous: AutomationFile, current: AutomationFile): boolean =>
  current.definition !== undefined && previous.text === current.text && previous.version === current.version;

/**
 * Parses only the files that have changed since `previousSnapshot`, and reuses its `entries` if all are equivalent.
 */
export function readDirectorySnapshot(
  source: AutomationSource,
  previousSnapshot: DirectorySnapshot | undefined,
): DirectorySnapshot {
  const listing = listOrEmpty(() => readdirSync(source.directory)).join('/');
  if (previousSnapshot?.listing === listing && areFingerprintsCurrent(previousSnapshot.fingerprints))
    return previousSnapshot;

  const parsedFiles = new Map(
    listOrEmpty(() => listAutomationFiles(source.directory)).map(({ name, file }) => {
      const previous = previousSnapshot?.parsedFiles.get(file);
      return [
        file,
        previous && areFingerprintsCurrent(previous.fingerprints)
          ? previous
          : readAutomationFile(source, name, file),
      ];
    }),
  );
  // Compares after all files are read, so that one git call serves all version hashes.
  for (const [file, parsedFile] of parsedFiles) {
    const previous = previousSnapshot?.parsedFiles.get(file)?.entry;
    if (previous && previous !== parsedFile.entry && isEquivalent(previous, parsedFile.entry))
      parsedFile.entry = previous;
  }
  const entries = Array.from(parsedFiles.values(), ({ entry }) => entry);
  const isUnchanged =
    previousSnapshot?.entries.length === entries.length &&
    previousSnapshot.entries.every((entry, index) => entry === entries[index]);
  const fingerprints = mergeFingerprints(
    Array.from(parsedFiles.values(), (parsedFile) => parsedFile.fingerprints),
  );
  return { listing, entries: isUnchanged ? previousSnapshot.entries : entries, parsedFiles, fingerprints };
}
