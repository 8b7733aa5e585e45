import { findClosestMatch, formatList, quoteText } from './suggest.ts';

export const DAY_NAMES = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

export const DAY_GROUPS = new Map([
  ['weekdays', [1, 2, 3, 4, 5]],
  ['weekends', [0, 6]],
  ['daily', [0, 1, 2, 3, 4, 5, 6]],
]);

export type ParseResult<T> = { value: T } | { error: string; replacement?: string };

const NAMED_TIMES = new Map([
  ['noon', '12:00'],
  ['midnight', '00:00'],
]);

/** Parses a time of day and returns it as `HH:MM`. */
export function parseTime(text: string): ParseResult<string> {
  const expanded = NAMED_TIMES.get(text.toLowerCase()) ?? text;
  const [, hours, minutes, meridiem] =
    /^(\d\d?)(?:[:.h](\d\d)(?::00)?)?\s*(?:([ap])\.?m\.?)?$/i.exec(expanded) ?? [];
  const hour = Number(hours);
  const isValid = meridiem === undefined ? minutes !== undefined && hour < 24 : hour >= 1 && hour <= 12;
  if (!isValid || Number(minutes) > 59) {
    return { error: `${quoteText(text)} is not a time of day. Write one such as "09:00", "17:30" or 9am.` };
  }
  const hour24 = meridiem === undefined ? hour : (hour % 12) + (meridiem.toLowerCase() === 'p' ? 12 : 0);
  return { value: `${String(hour24).padStart(2, '0')}:${minutes ?? '00'}` };
}

function parseDayIndex(token: string): number {
  const findDayByPrefix = (prefix: string) =>
    DAY_NAMES.findIndex((day) => day.toLowerCase().startsWith(prefix));
  return token.length < 2 ? -1 : findDayByPrefix(token.replace(/(?<=...)s$|\.$/, ''));
}

/** Parses a list of days or day ranges into indexes, where Sunday is 0. */
export function parseDays(text: string): ParseResult<number[]> {
  const parts = text
    .replace(/^and /i, '')
    .split(/ (?:and|&) /i)
    .map(parseDayRange);
  return (
    parts.find((part) => 'error' in part) ?? {
      value: parts.flatMap((part) => ('value' in part ? part.value : [])),
    }
  );
}

/** Parses a day, a range of days, or a group name such as `weekdays`. */
function parseDayRange(text: string): ParseResult<number[]> {
  const token = text.toLowerCase().replace(/^every ?day$/, 'daily');
  const group = DAY_GROUPS.get(token) ?? DAY_GROUPS.get(`${token}s`);
  if (group) return { value: group };
  const bounds = token.split(/[-–]|\.\.| to /).map((bound) => parseDayIndex(bound.trim()));
  const [from = -1, to = from] = bounds;
  if (from >= 0 && to >= 0 && bounds.length <= 2) {
    return { value: Array.from({ length: ((to - from + 7) % 7) + 1 }, (_, index) => (from + index) % 7) };
  }
  const examples = formatList(['Monday', 'mon-fri', ...DAY_GROUPS.keys()], 'or');
  return {
    error: `${quoteText(text)} is not a day. Write ${examples}.`,
    replacement: findClosestMatch(text, [...DAY_NAMES, ...DAY_GROUPS.keys()]),
  };
}

export function parseTimezone(text: string): ParseResult<string> {
  if (/^(?:utc|gmt|z)$/i.test(text)) return { value: 'UTC' };
  // Abbreviations are rejected: they are ambiguous, and some ignore daylight saving time.
  if (text.includes('/')) {
    try {
      const name = text.replaceAll(' ', '_');
      const canonicalName = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
      return { value: canonicalName.toLowerCase() === name.toLowerCase() ? canonicalName : name };
    } catch {
      // Reported below, with the closest match.
    }
  }
  const zones = Intl.supportedValuesOf('timeZone');
  const city = `/${text.toLowerCase().replaceAll(' ', '_')}`;
  return {
    error: `${quoteText(text)} is not a time zone. Write UTC or a name such as Europe/Berlin.`,
    replacement: zones.find((zone) => zone.toLowerCase().endsWith(city)) ?? findClosestMatch(text, zones),
  };
}
