/** Writes one JSON line to stderr. A detached runner's stderr is its log file. */
export function logEvent(
  level: 'info' | 'warn' | 'error',
  message: string,
  fields: Record<string, unknown> = {},
): void {
  process.stderr.write(`${JSON.stringify({ time: new Date().toISOString(), level, message, ...fields })}\n`);
}

/** Logs an `error` that cannot be returned to a caller. */
export function logError(operation: string, error: unknown): void {
  logEvent('error', operation, {
    error: error instanceof Error ? (error.stack ?? error.message) : String(error),
  });
}
