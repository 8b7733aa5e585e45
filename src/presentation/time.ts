const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;

/** Each unit, its length, and the amount at which the next unit is used. */
const UNITS = [
  ['s', 1000, 60],
  ['m', MINUTE_MS, 60],
  ['h', 3_600_000, 24],
] as const;

/** Rounds `ms` to one unit, as in "5m", or "1.5h" if `fractionDigits` is 1. */
export function formatRoundedDuration(ms: number, fractionDigits = 0): string {
  const roundTo = (unitMs: number) => Number((ms / unitMs).toFixed(fractionDigits));
  const [unit, unitMs] = UNITS.find(([, size, limit]) => roundTo(size) < limit) ?? ['d', DAY_MS];
  return `${roundTo(unitMs)}${unit}`;
}

/** Omits seconds, for views that are not refreshed every second. */
export const formatAge = (ms: number): string => (ms < MINUTE_MS ? '<1m' : formatRoundedDuration(ms));

/** Formats a past `time`, omitting seconds. */
export function formatTimeAgo(time: string, now: number): string {
  const ms = now - Date.parse(time);
  return ms < MINUTE_MS ? 'just now' : `${formatAge(ms)} ago`;
}

/** Formats a past or future `time`, as in "5s ago" or "in 2h". */
export function formatRelativeTime(time: string, now: number): string {
  const offsetMs = Date.parse(time) - now;
  if (Math.abs(offsetMs) < 1000) return 'now';
  const amount = formatRoundedDuration(Math.abs(offsetMs));
  return offsetMs > 0 ? `in ${amount}` : `${amount} ago`;
}

export function formatDueTime(time: string, now: number): string {
  const ms = Date.parse(time) - now;
  return ms > 0 ? `due in ${formatAge(ms)}` : `overdue ${formatAge(-ms)}`;
}

/** Formats a future `time`, with only as much of the date as is needed to disambiguate it. */
export function formatFutureTime(time: string | number, now: number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date(now).toDateString();
  const dateOptions: Intl.DateTimeFormatOptions =
    date.getTime() - now < 6 * DAY_MS ? { weekday: 'short' } : { month: 'short', day: 'numeric' };
  return date.toLocaleString(undefined, {
    ...(isToday ? {} : dateOptions),
    hour: 'numeric',
    minute: '2-digit',
  });
}
