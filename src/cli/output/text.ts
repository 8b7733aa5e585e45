import path from 'node:path';
import { stripVTControlCharacters, styleText } from 'node:util';
import { formatRelativeTime } from '../../presentation/time.ts';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** Control characters other than tab and newline, and bidirectional formatting characters. */
const CONTROL_CHARACTERS = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Removes escape sequences and control characters, so that untrusted `text` cannot control the terminal. */
export const stripControlCharacters = (text: string): string =>
  stripVTControlCharacters(text.replace(/\r\n?/g, '\n')).replace(CONTROL_CHARACTERS, '');

export const toSingleLine = (text: string): string =>
  stripControlCharacters(text).replace(/\s+/g, ' ').trim();

/** `JSON.stringify` leaves DEL and the C1 controls unescaped, and terminals interpret some of them. */
export const toJson = (value: unknown): string => escapeControlCharacters(JSON.stringify(value, null, 2));

/** Escapes control characters as `\uXXXX`, for text where stripping them would hide content. */
export const escapeControlCharacters = (text: string): string =>
  text
    .replaceAll('\r\n', '\n')
    .replace(CONTROL_CHARACTERS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);

export const applyStyle = (
  style: Style,
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
): string => (stream.isTTY && stream.hasColors() ? styleText(style, text, { stream }) : text);

/** Formats a suggested next command. */
export const formatHint = (purpose: string, command: string): string =>
  applyStyle('dim', `${purpose}: yourturn ${stripControlCharacters(command)}`);

/** Quotes `argument` for a POSIX shell, if necessary. */
export const quoteShellArgument = (argument: string): string =>
  /^[\p{L}\p{N}_./=@-]+$/u.test(argument) ? argument : `'${argument.replaceAll("'", String.raw`'\''`)}'`;

/** Returns `file` relative to the working directory if that is shorter, so that terminals can link it. */
export function formatPath(file: string): string {
  const relative = path.relative(process.cwd(), file);
  return stripControlCharacters(relative && relative.length < file.length ? relative : file);
}

export const formatTimeFromNow = (time: string): string => formatRelativeTime(time, Date.now());
