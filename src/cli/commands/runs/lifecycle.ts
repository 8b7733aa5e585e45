import { AppError } from '../../../core/errors.ts';
import { isRunOpen } from '../../../core/run.ts';
import type { FieldValues } from '../../../definition/types.ts';
import type { CliCommand } from '../../command.ts';
import { attachAdvice, formatMissingValueAdvice, toAppError } from '../../errors.ts';
import { confirmAction } from '../../input/prompts.ts';
import {
  collectParagraphs,
  collectValues,
  createPersonalOption,
  createYesOption,
  parseDurationMs,
} from '../../options.ts';
import { formatRunLine, formatRunWithHints } from '../../output/runs.ts';
import {
  applyStyle,
  formatHint,
  quoteShellArgument,
  stripControlCharacters,
  toSingleLine,
} from '../../output/text.ts';

export const rerunCommand: CliCommand = {
  usage: 'rerun <run>',
  summary: 'Rerun an ended run with the current definition',
  details: 'The original run and all later runs are superseded. Their records are kept.',
  examples: ['yourturn rerun k3f9'],
  define: (command, cli) =>
    command.addOption(createYesOption()).action(async (id: string, options: { yes?: boolean }) => {
      const buildQuestion = async () => {
        const affectedRuns = (await cli.call('runs/previewRerun', { id })).map(
          (row) => `  ${formatRunLine(row)}\n`,
        );
        const warning =
          affectedRuns.length > 0
            ? `These steps will run again, and open runs will stop:\n${affectedRuns.join('')}`
            : '';
        return `${warning}Rerun "${toSingleLine((await cli.call('runs/get', { id })).title)}"?`;
      };
      if (!(await confirmAction(options, buildQuestion))) return;
      const run = await cli.call('runs/rerun', { id });
      await cli.print(run, () => formatRunWithHints(run));
    }),
};

interface RunOptions {
  context?: string;
  input?: FieldValues;
  personal?: boolean;
}

export const runCommand: CliCommand = {
  usage: 'run <automation>',
  summary: 'Start an automation now, even if it is paused',
  examples: [
    'yourturn run prepare --context "Hotfix for the login bug"',
    'yourturn run release --input version=1.4.0',
  ],
  define: (command, cli) =>
    command
      .option('--context <text>', 'a note for the person or agent that performs the step')
      .option('--input <name=value>', 'set an input; repeat for multiple values', collectValues)
      .addOption(createPersonalOption())
      .action(async (name: string, options: RunOptions) => {
        const { context, input: inputs } = options;
        const started = await cli
          .call('runs/start', { ...cli.resolveAutomationParams(name, options), context, inputs })
          .catch((error: unknown) => {
            const appError = toAppError(error);
            throw attachAdvice(appError, formatMissingValueAdvice(appError, '--input', inputs));
          });
        await cli.print(started, async () => {
          const automations = await cli.call('automations/list', { folders: [cli.root] });
          const warning = automations.find(
            (automation) => automation.scope === started.scope && automation.name === started.automation,
          )?.needsOthers;
          if (warning)
            process.stderr.write(
              `${applyStyle('yellow', 'warning:', process.stderr)} ${toSingleLine(warning)}\n`,
            );
          return formatRunWithHints(started);
        });
      }),
};

interface StopOptions {
  message?: string;
  all?: boolean;
  pause?: boolean;
  yes?: boolean;
}

export const stopCommand: CliCommand = {
  usage: 'stop <run>',
  summary: 'Stop an open run without starting the next steps',
  details: 'Completed work is not undone.',
  examples: ['yourturn stop k3f9 -m "Release postponed"', 'yourturn stop k3f9 --all --pause'],
  define: (command, cli) =>
    command
      .option('-m, --message <reason>', 'a reason for the timeline', collectParagraphs)
      .option('--all', "stop the automation's other open runs too")
      .option('--pause', 'pause the automation too')
      .addOption(createYesOption())
      .action(async (id: string, options: StopOptions) => {
        const { message: reason, all, pause } = options;
        const buildQuestion = async () => {
          const target = await cli.call('runs/get', { id });
          if (!isRunOpen(target)) return undefined;
          const suffix = all ? ` and every other open run of ${target.automation}` : '';
          return `Completed work is not undone. Stop "${toSingleLine(target.title)}"${suffix}?`;
        };
        if (!(await confirmAction(options, buildQuestion))) return;
        const run = await cli.call('runs/stop', { id, reason, all, pause });
        await cli.print(run, () => [
          formatRunLine(run),
          ...(all ? [`Stopped all open runs of ${toSingleLine(run.automation)}.`] : []),
          ...(pause
            ? [
                formatHint(
                  'The automation is paused. To resume it',
                  `resume ${quoteShellArgument(run.automation)}`,
                ),
              ]
            : []),
        ]);
      }),
};

/** `setTimeout` fires immediately for longer delays. */
const MAX_TIMER_MS = 2 ** 31 - 1;

async function rejectAfterTimeout(timeout: string, id: string): Promise<never> {
  for (let remainingMs = await parseDurationMs(timeout); remainingMs > 0; remainingMs -= MAX_TIMER_MS) {
    await new Promise((resolve) => setTimeout(resolve, Math.min(remainingMs, MAX_TIMER_MS)).unref());
  }
  throw new AppError('unavailable', `Run ${id} is still open after ${timeout}.`);
}

export const waitCommand: CliCommand = {
  usage: 'wait <run>',
  summary: 'Wait until a run has ended',
  details: 'Exits with 0 only if the run is done, so a script can wait for a person.',
  examples: ['yourturn wait k3f9 && ./deploy.sh', 'yourturn wait k3f9 --timeout 30m --json | jq -r .summary'],
  define: (command, cli) =>
    command
      .option('--timeout <duration>', 'maximum time to wait; the run stays open')
      .action(async (id: string, { timeout }: { timeout?: string }) => {
        const timeouts = timeout === undefined ? [] : [rejectAfterTimeout(timeout, id)];
        const run = await Promise.race([cli.call('runs/wait', { id }), ...timeouts]);
        if (run.state !== 'done') process.exitCode = 1;
        await cli.print(run, () => [
          ...formatRunWithHints(run),
          ...(run.summary ? [stripControlCharacters(run.summary).trimEnd()] : []),
        ]);
      }),
};
