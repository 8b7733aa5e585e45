import { AppError } from '../../../core/errors.ts';
import type { CliCommand } from '../../command.ts';
import { parseDurationMs } from '../../options.ts';
import { formatRunLine, formatRunTable } from '../../output/runs.ts';
import { formatHint, formatTimeFromNow, toSingleLine } from '../../output/text.ts';

export const dismissCommand: CliCommand = {
  usage: 'dismiss <run>',
  summary: 'Remove a failed run from the inbox',
  details: 'It stays in the history and can still be rerun.',
  examples: ['yourturn dismiss k3f9'],
  define: (command, cli) =>
    command.action(async (id: string) => {
      const run = await cli.call('runs/dismiss', { id });
      await cli.print(run, () => [formatRunLine(run), 'Removed from the inbox.']);
    }),
};

export const inboxCommand: CliCommand = {
  usage: 'inbox',
  summary: 'List the runs that need you, in all repositories',
  examples: ['yourturn inbox', 'yourturn inbox --json | jq length'],
  define: (command, cli) =>
    command.action(async () => {
      const runs = await cli.call('runs/inbox', {});
      for (const { offline } of await cli.call('teams/list', {})) {
        if (offline === null) continue;
        // Exit code 1 tells scripts that the list may be missing this server's runs.
        process.stderr.write(`Offline: ${toSingleLine(offline)}\n`);
        process.exitCode = 1;
      }
      await cli.print(runs, async () => {
        const [oldest] = runs;
        if (!oldest) return ['Nothing is waiting for you.'];
        return [...(await formatRunTable(runs)), '', formatHint('Read the oldest', `show ${oldest.id}`)];
      });
    }),
};

export const snoozeCommand: CliCommand = {
  usage: 'snooze <run> [duration]',
  summary: 'Snooze a waiting run, for one hour by default',
  examples: ['yourturn snooze k3f9 2d', 'yourturn snooze k3f9 --wake'],
  define: (command, cli) =>
    command
      .option('--wake', 'end the snooze now')
      .action(async (id: string, duration: string | undefined, { wake }: { wake?: boolean }) => {
        if (wake && duration) throw new AppError('invalid', 'Specify a duration or --wake, not both.');
        const forMs = wake ? undefined : await parseDurationMs(duration ?? '1h');
        const run = await cli.call('runs/snooze', { id, forMs });
        await cli.print(run, () => [
          formatRunLine(run),
          run.snoozedUntil ? `Snooze ends ${formatTimeFromNow(run.snoozedUntil)}.` : 'Not snoozed.',
        ]);
      }),
};
