import { CommanderError } from 'commander';
import { AppError, type AppErrorCode, getErrorMessage, isAppError } from '../core/errors.ts';
import { applyStyle, quoteShellArgument, stripControlCharacters, toJson } from './output/text.ts';

const EXIT_CODES: Record<AppErrorCode, number> = {
  invalid: 2,
  'not-found': 2,
  'too-large': 2,
  conflict: 3,
  forbidden: 4,
  unavailable: 1,
  storage: 1,
  internal: 1,
};

/** Attaches a suggested command to `error`. It is omitted from `--json` output. */
export const attachAdvice = <E extends Error>(error: E, advice: string | undefined): E =>
  advice === undefined ? error : Object.assign(error, { advice });

/** Suggests the flags for required values that are not in `provided`. `flag` is `--field` or `--input`. */
export function formatMissingValueAdvice(
  { details }: AppError,
  flag: string,
  provided: object = {},
): string | undefined {
  const missing = Object.keys(details.fields ?? {}).filter((name) => !Object.hasOwn(provided, name));
  return missing.length > 0
    ? `Add: ${missing.map((name) => `${flag} ${quoteShellArgument(name)}=…`).join(' ')}`
    : undefined;
}

export function toAppError(error: unknown): AppError {
  if (isAppError(error)) return error;
  if (!(error instanceof CommanderError)) return new AppError('internal', getErrorMessage(error));
  if (error.code === 'commander.help') return new AppError('invalid', 'Specify a command.');
  return new AppError('invalid', error.message.replace(/^error: /, ''));
}

/** Prints `error` and returns the exit code. */
export function reportFailure(asJson: boolean, error: unknown): number {
  // Commander also throws after `--help` and `--version`.
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  const { code, message, details } = toAppError(error);
  if (asJson) {
    process.stdout.write(`${toJson({ error: { code, message, ...details } })}\n`);
  } else if (!(error instanceof CommanderError && error.code === 'commander.help')) {
    const { advice } = error as { advice?: string };
    const lines = [`${applyStyle('red', 'error:', process.stderr)} ${stripControlCharacters(message)}`];
    if (advice !== undefined) lines.push(applyStyle('dim', stripControlCharacters(advice), process.stderr));
    process.stderr.write(`${lines.join('\n')}\n`);
  }
  return EXIT_CODES[code];
}
