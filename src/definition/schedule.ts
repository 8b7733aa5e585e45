import { Cron, CronPattern } from 'croner';
import type { Schedule, Trigger } from './types.ts';

type ClockSchedule = Exclude<Schedule, { kind: 'every' }>;

const SECOND_MS = 1000;
const HOUR_MS = 3600 * SECOND_MS;
const DAY_MS = 24 * HOUR_MS;

export function isSchedule(trigger: Trigger): trigger is Trigger & Schedule {
  return trigger.kind === 'every' || trigger.kind === 'at' || trigger.kind === 'cron';
}

function toCronPatterns(schedule: ClockSchedule): string[] {
  if (schedule.kind === 'cron') return [schedule.pattern];
  const days = schedule.days.join(',') || '*';
  return schedule.times.map((time) => `${Number(time.slice(3))} ${Number(time.slice(0, 2))} * * ${days}`);
}

function createOccurrenceFinder(
  schedule: ClockSchedule,
  timezone: string,
): (after: number) => number | undefined {
  const crons = toCronPatterns(schedule).map((pattern) => new Cron(pattern, { timezone }));
  return (after) => {
    const occurrences = crons.flatMap((cron) => cron.nextRun(new Date(after))?.getTime() ?? []);
    return occurrences.length > 0 ? Math.min(...occurrences) : undefined;
  };
}

/**
 * Returns the first occurrence strictly after `after`. An interval counts from `anchor`, which is not itself an
 * occurrence.
 */
export function getNextOccurrence(
  schedule: Schedule,
  after: number,
  anchor: number,
  localTimezone: string,
): number | undefined {
  if (schedule.kind !== 'every')
    return createOccurrenceFinder(schedule, schedule.timezone ?? localTimezone)(after);
  return anchor + (Math.max(0, Math.floor((after - anchor) / schedule.ms)) + 1) * schedule.ms;
}

/** Returns the schedule's times of day in milliseconds since midnight, ascending. */
function listTimesOfDay(schedule: ClockSchedule): number[] {
  const toOffsets = (flags: number[], unitMs: number) =>
    flags.flatMap((isSet, index) => (isSet ? [index * unitMs] : []));
  const times = toCronPatterns(schedule).flatMap((text) => {
    const { hour, minute, second } = new CronPattern(text);
    const withinHour = toOffsets(minute, 60 * SECOND_MS).flatMap((minuteMs) =>
      toOffsets(second, SECOND_MS).map((secondMs) => minuteMs + secondMs),
    );
    return toOffsets(hour, HOUR_MS).flatMap((hourMs) => withinHour.map((offsetMs) => hourMs + offsetMs));
  });
  return [...new Set(times)].sort((a, b) => a - b);
}

function createWallClock(timeZone: string): (instant: number) => number {
  const format = new Intl.DateTimeFormat('en-GB', { timeZone, timeStyle: 'medium', hourCycle: 'h23' });
  return (instant) => {
    const [hours = 0, minutes = 0, seconds = 0] = format.format(instant).split(':').map(Number);
    return hours * HOUR_MS + (minutes * 60 + seconds) * SECOND_MS + (instant % SECOND_MS);
  };
}

/**
 * Counts a day at a time, or an hour at a time on days with a UTC offset change, because computing each occurrence is
 * slow.
 */
function countClockOccurrences(
  schedule: ClockSchedule,
  after: number,
  until: number,
  timezone: string,
  limit: number,
) {
  const findNextOccurrence = createOccurrenceFinder(schedule, timezone);
  const getTimeOfDay = createWallClock(timezone);
  const times = listTimesOfDay(schedule);
  const takeLatest = (occurrences: number[]) => occurrences.slice(Math.max(0, occurrences.length - limit));
  let count = 0;
  let last: number[] = [];
  for (let occurrence = findNextOccurrence(after); occurrence !== undefined && occurrence <= until;) {
    const startMs = getTimeOfDay(occurrence);
    const midnight = occurrence - startMs;
    const endMs =
      [DAY_MS, HOUR_MS]
        .map((spanMs) => Math.min(startMs - (startMs % spanMs) + spanMs - SECOND_MS, until - midnight))
        .find((end) => getTimeOfDay(midnight + end) === end) ?? startMs;
    const remainingTimes = times.slice(
      times.findLastIndex((time) => time <= startMs) + 1,
      times.findLastIndex((time) => time <= endMs) + 1,
    );
    count += 1 + remainingTimes.length;
    last = takeLatest([...last, occurrence, ...takeLatest(remainingTimes).map((time) => midnight + time)]);
    occurrence = findNextOccurrence(midnight + endMs);
  }
  return { count, last };
}

/** Returns the number of occurrences in (`after`, `until`] and the latest `limit` of them, oldest first. */
export function countOccurrences(
  schedule: Schedule,
  after: number,
  until: number,
  anchor: number,
  localTimezone: string,
  limit: number,
): { count: number; last: number[] } {
  if (schedule.kind !== 'every')
    return countClockOccurrences(schedule, after, until, schedule.timezone ?? localTimezone, limit);
  const { ms } = schedule;
  const countElapsedIntervals = (time: number) => Math.max(0, Math.floor((time - anchor) / ms));
  const count = Math.max(0, countElapsedIntervals(until) - countElapsedIntervals(after));
  const length = Math.min(count, limit);
  return {
    count,
    last: Array.from(
      { length },
      (_, index) => anchor + (countElapsedIntervals(until) - length + 1 + index) * ms,
    ),
  };
}
