import { InvalidArgumentError, Option } from 'commander';
import { AppError } from '../core/errors.ts';
import type { FieldValues } from '../definition/types.ts';

export const createPersonalOption = (): Option =>
  new Option('--personal', 'use the personal automation if the repository has one with the same name');

export const createYesOption = (): Option => new Option('-y, --yes', 'do not ask for confirmation');

/** Creates an option that accepts one of `choices`, case-insensitively. */
export const createChoiceOption = (flags: string, description: string, choices: readonly string[]): Option =>
  new Option(flags, description).choices(choices).argParser((value) => {
    if (choices.includes(value.toLowerCase())) return value.toLowerCase();
    throw new InvalidArgumentError(`Allowed choices are ${choices.join(', ')}.`);
  });

export const collectList = (value: string, previous: string[] = []): string[] => [...previous, value];

/** Joins repeated `-m` values as paragraphs, as git does. */
export const collectParagraphs = (text: string, previous?: string): string =>
  previous === undefined ? text : `${previous}\n\n${text}`;

/** Collects `name=value` pairs. A repeated name produces a list, for multiple-choice fields. */
export function collectValues(pair: string, previous: FieldValues = {}): FieldValues {
  const separatorIndex = pair.indexOf('=');
  if (separatorIndex < 1) throw new InvalidArgumentError('Expected name=value.');
  const name = pair.slice(0, separatorIndex);
  const value = pair.slice(separatorIndex + 1);
  const list = Object.hasOwn(previous, name) && [previous[name], value].flat().map(String);
  return { ...previous, [name]: list || value };
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Expected a whole number, 1 or more.');
  return Number(text);
}

export async function parseDurationMs(text: string): Promise<number> {
  const { parseDuration } = await import('../definition/durations.ts');
  const duration = parseDuration(text);
  if ('error' in duration) throw new AppError('invalid', duration.error);
  return duration.ms;
}

/** YOURTURN_DATABASE keeps the password out of the process list. */
export const createDatabaseOption = (): Option =>
  new Option('--database <url>', "the team server's PostgreSQL URL")
    .env('YOURTURN_DATABASE')
    .argParser((url) => {
      if (!/^postgres(ql)?:\/\//.test(url))
        throw new AppError('invalid', 'Invalid database URL. Expected postgres://user@host/name.');
      return url;
    });
