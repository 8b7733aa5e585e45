import { parseDuration } from '../../../definition/durations.ts';
import type { RunRow } from '../../../protocol/views.ts';
import type { Command } from '../../app.ts';
import { quoteTitle } from '../../../presentation/format.ts';
import { formatFutureTime } from '../../../presentation/time.ts';
import { getRunActions, isSnoozed } from '../../../presentation/item-presentation.ts';
import { type Choice, pickValue, promptForText } from '../../prompts/quick-input.ts';
import { resolveRun } from '../../prompts/run.ts';

const HOUR_MS = 3_600_000;
const MORNING_HOUR = 9;

function getMorningTime(daysFromNow: number, now: number): number {
  const date = new Date(now);
  date.setDate(date.getDate() + daysFromNow);
  return date.setHours(MORNING_HOUR, 0, 0, 0);
}

async function promptForDuration(title: string): Promise<number> {
  const validateDuration = (text: string) => {
    const parsed = parseDuration(text);
    return 'error' in parsed
      ? parsed.error
      : { hint: `Until ${formatFutureTime(Date.now() + parsed.ms, Date.now())}` };
  };
  const parsed = parseDuration(
    await promptForText({
      title,
      prompt: 'Enter a duration',
      placeHolder: '30m, 2h, 3d',
      validate: validateDuration,
    }),
  );
  return 'ms' in parsed ? parsed.ms : 0;
}

export const snoozeRun: Command = async (app, target) => {
  const filter = (run: RunRow) => getRunActions(run).includes('snooze');
  const run = await resolveRun(app, target, {
    title: 'Snooze Run',
    filter,
    emptyMessage: 'Nothing is waiting for you.',
    inboxOnly: true,
  });
  const title = `Snooze ${quoteTitle(run.title)}`;
  const now = Date.now();
  const buildSnoozeChoice = (label: string, time: number) => ({
    label,
    description: formatFutureTime(time, now),
    value: () => time - Date.now(),
  });
  const choices: Choice<() => number | undefined | Promise<number>>[] = [
    ...(isSnoozed(run, now) ? [{ label: 'Cancel snooze', value: () => undefined }] : []),
    buildSnoozeChoice('For an hour', now + HOUR_MS),
    buildSnoozeChoice('For four hours', now + 4 * HOUR_MS),
    buildSnoozeChoice('Until tomorrow', getMorningTime(1, now)),
    buildSnoozeChoice('Until next week', getMorningTime((8 - new Date(now).getDay()) % 7 || 7, now)),
    { label: 'Custom duration…', value: () => promptForDuration(title) },
  ];
  const getDurationMs = await pickValue(
    title,
    'Select when to be reminded. The run stays in the Inbox',
    choices,
  );
  await app.runner.call('runs/snooze', { id: run.id, forMs: await getDurationMs() });
};
