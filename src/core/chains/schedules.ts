import { type AutomationFile, getAutomationKey } from '../../definition/catalog.ts';
import { describeTrigger } from '../../definition/describe.ts';
import { countOccurrences, getNextOccurrence, isSchedule } from '../../definition/schedule.ts';
import type { Schedule, Trigger } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import type { ScheduleCursors } from '../records.ts';
import { toIsoString } from '../runs/expression-context.ts';
import { startChainFromEvent } from './start-from-event.ts';

const MAX_CATCH_UP_RUNS = 100;
/** A timer that is handled later than this counts as missed, for example during system sleep. */
export const ON_TIME_TOLERANCE_MS = 60_000;

export interface ScheduleCommand {
  entry: AutomationFile;
  user: string;
  /** The runner's start time. Earlier occurrences count as missed. */
  upSince: number;
}

/** The key includes only the timing settings, so that other edits do not shift a schedule. */
function getScheduleKey(schedule: Schedule): string {
  if (schedule.kind === 'every') return `every ${schedule.ms}`;
  const timeSpec =
    schedule.kind === 'at' ? `${schedule.times.join()} ${schedule.days.join()}` : schedule.pattern;
  return `${schedule.kind} ${timeSpec} ${schedule.timezone ?? ''}`;
}

function selectDueOccurrences(
  schedule: Schedule,
  { count, last: latestTimes }: { count: number; last: number[] },
  missedBefore: number,
): { at: number; missed: number }[] {
  const newestTime = latestTimes.at(-1);
  if (newestTime === undefined) return [];
  const isOnTime = newestTime >= missedBefore;
  if (schedule.missed === 'all') return latestTimes.map((at) => ({ at, missed: 0 }));
  if (schedule.missed === 'skip') return isOnTime ? [{ at: newestTime, missed: 0 }] : [];
  return [{ at: newestTime, missed: isOnTime && count === 1 ? 0 : count }];
}

/** Starts the due runs of an automation's schedules. Returns the time of the next occurrence, or null. */
export function startScheduledRuns(
  work: UnitOfWork,
  { entry, user, upSince }: ScheduleCommand,
): number | null {
  const { now } = work;
  const timeZone = work.environment.getTimeZone();
  const key = getAutomationKey(entry);
  const storedCursors = work.getRecord('schedule', key) ?? {};
  const resumedAt = work.getRecord('automation', key)?.resumedAt ?? 0;
  const cursors: ScheduleCursors = {};
  const dueOccurrences = new Map<number, { missed: number; triggers: Trigger[] }>();
  const nextTimes: number[] = [];

  for (const schedule of entry.triggers.filter(isSchedule)) {
    const scheduleKey = getScheduleKey(schedule);
    const { anchor, through } = storedCursors[scheduleKey] ?? { anchor: now, through: now };
    const occurrences = countOccurrences(
      schedule,
      Math.max(through, resumedAt),
      now,
      anchor,
      timeZone,
      MAX_CATCH_UP_RUNS,
    );
    cursors[scheduleKey] = { anchor, through: occurrences.last.at(-1) ?? through };
    for (const { at, missed } of selectDueOccurrences(
      schedule,
      occurrences,
      Math.max(upSince, now - ON_TIME_TOLERANCE_MS),
    )) {
      const existing = dueOccurrences.get(at);
      dueOccurrences.set(at, {
        missed: Math.max(missed, existing?.missed ?? 0),
        triggers: [...(existing?.triggers ?? []), schedule],
      });
    }
    // If the clock moved backwards, `through` prevents handled occurrences from repeating.
    nextTimes.push(getNextOccurrence(schedule, Math.max(now, through), anchor, timeZone) ?? Infinity);
  }

  if (JSON.stringify(cursors) !== JSON.stringify(storedCursors))
    work.putRecord('schedule', key, nextTimes.length > 0 ? cursors : undefined);
  for (const [at, { missed, triggers }] of [...dueOccurrences].toSorted(([a], [b]) => a - b)) {
    const detail = triggers.map(describeTrigger).join('; ');
    startChainFromEvent(work, {
      entry,
      triggers,
      user,
      detail,
      event: { scheduledAt: toIsoString(at), missed },
    });
  }
  const nextTime = Math.min(...nextTimes);
  return nextTime === Infinity ? null : nextTime;
}

/** Deletes the cursors of a missing automation, so that no catch-up runs start if it is restored. */
export function clearScheduleCursors(work: UnitOfWork, { key }: { key: string }): void {
  work.putRecord('schedule', key, undefined);
}
