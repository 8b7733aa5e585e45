const MIB = 1024 * 1024;

export const LIMITS = {
  definitionBytes: MIB,
  responseBytes: MIB,
  /** Larger than `responseBytes`, so that text too long to submit is still saved. */
  draftBytes: 16 * MIB,
  eventBytes: 5 * MIB,
  attachmentBytes: 25 * MIB,
  openRuns: 10_000,
} as const;

export const formatByteLimit = (bytes: number): string => `${bytes / MIB} MiB`;
