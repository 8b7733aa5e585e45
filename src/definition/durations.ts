import parseMilliseconds from 'parse-duration';
import { quoteText } from './suggest.ts';

const UNIT_PATTERN = 'ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?';
const COMPONENT_PATTERN = String.raw`(?:\d+(?:\.\d+)?|\.\d+) ?(?:${UNIT_PATTERN})`;
// `parse-duration` accepts almost any text, so only unambiguous input is passed to it.
const DURATION_PATTERN = new RegExp(`^${COMPONENT_PATTERN}(?:(?:,? and |, | )?${COMPONENT_PATTERN})*$`, 'i');
const BARE_UNIT_PATTERN = /^(?:an? |one )?(second|minute|hour|day|week)$/i;
const DURATION_ALIASES = new Map([
  ['hourly', '1h'],
  ['daily', '1d'],
  ['weekly', '1w'],
]);
const MAX_DURATION_MS = 3650 * 86_400_000;

function getInvalidDurationReason(text: string): string {
  if (/^[\d.]+$/.test(text)) return `has no unit. Write ${text}s, ${text}m, ${text}h or ${text}d`;
  if (/\d,\d/.test(text))
    return 'contains an ambiguous comma. Use a decimal point, as in 1.5h, or no separator';
  if (/month|year|\d ?(?:mos?|y|yrs?)\b/i.test(text)) {
    return 'has no fixed length. Write it in days, as in 30d, or schedule it with cron';
  }
  if (/(?:mon|tues|wednes|thurs|fri|satur|sun|week)day| at \d/i.test(text))
    return 'is not a duration. For a time of day, use a trigger with at: "09:00" and days: Monday';
  return 'is not a duration. Write one such as 30s, 15m, 2h, 1h30m or 7d';
}

export function parseDuration(input: string): { ms: number } | { error: string } {
  const text = input.trim().replace(/\s+/g, ' ');
  const expanded = DURATION_ALIASES.get(text.toLowerCase()) ?? text.replace(BARE_UNIT_PATTERN, '1 $1');
  const createError = (cause: string) => ({ error: `${quoteText(text)} ${cause}.` });
  if (!DURATION_PATTERN.test(expanded)) return createError(getInvalidDurationReason(text));
  if (/\d ?M(?![A-Za-z])/.test(text))
    return createError('could be minutes or months. Write m for minutes, or use days');
  const ms = Math.round(parseMilliseconds(expanded) ?? 0);
  if (ms <= 0) return createError('must be longer than zero');
  return ms > MAX_DURATION_MS ? createError('is longer than ten years') : { ms };
}
