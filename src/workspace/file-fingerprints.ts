import { statSync } from 'node:fs';

// File timestamps are coarse, so a file written this recently may change again without a new timestamp.
const TIMESTAMP_RESOLUTION_MS = 20;

/** Returns a string that changes whenever `file` changes. */
export function getFileFingerprint(file: string): string {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return 'missing';
    const nonce = Math.abs(Date.now() - stats.ctimeMs) < TIMESTAMP_RESOLUTION_MS ? performance.now() : '';
    return `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}:${nonce}`;
  } catch {
    return 'unreadable';
  }
}

/** The input files of a cached value, each with its fingerprint from before it was read. */
export type FileFingerprints = Map<string, string>;

export function areFingerprintsCurrent(fingerprints: FileFingerprints): boolean {
  for (const [file, fingerprint] of fingerprints) if (getFileFingerprint(file) !== fingerprint) return false;
  return true;
}

/** Returns fingerprints that are current only while all of `fingerprintMaps` are. */
export function mergeFingerprints(fingerprintMaps: FileFingerprints[]): FileFingerprints {
  const merged: FileFingerprints = new Map();
  for (const fingerprints of fingerprintMaps)
    for (const [file, fingerprint] of fingerprints)
      merged.set(file, (merged.get(file) ?? fingerprint) === fingerprint ? fingerprint : 'changed');
  return merged;
}
