import { once } from 'node:events';
import { isAppError } from '../../../core/errors.ts';
import { isProcessStep, isReviewStep } from '../../../definition/step-kinds.ts';
import type { RunRow } from '../../../protocol/views.ts';
import type { CliCommand } from '../../command.ts';
import { createPersonalOption } from '../../options.ts';
import { formatChain } from '../../output/chain.ts';
import { formatRunPage } from '../../output/run-page.ts';
import { stripControlCharacters } from '../../output/text.ts';

export const chainCommand: CliCommand = {
  usage: 'chain [target]',
  summary: 'Show the steps and status of a chain',
  details:
    'The target is a run or an automation. For an automation, shows every connected step. With no target, shows every step in this repository.',
  examples: ['yourturn chain k3f9', 'yourturn chain draft'],
  define: (command, cli) =>
    command
      .addOption(createPersonalOption())
      .action(async (target: string | undefined, options: { personal?: boolean }) => {
        const view = await cli
          .call('chains/get', cli.resolveAutomationParams(target, options))
          .catch((error: unknown) => {
            if (!target || !isAppError(error) || error.code !== 'not-found') throw error;
            return cli.call('chains/get', { id: target }).catch((runError: unknown) => {
              if (isAppError(runError) && runError.code === 'not-found')
                runError.message += ` ${error.message}`;
              throw runError;
            });
          });
        await cli.print(view, () => (view.steps.length > 0 ? formatChain(view) : ['No automations found.']));
      }),
};

function getEmptyLogReason(run: RunRow): string {
  if (!isProcessStep(run)) return `A person's step has no log. View the run: yourturn show ${run.id}`;
  return `The run is ${run.state} and has no output.`;
}

export const logsCommand: CliCommand = {
  usage: 'logs <run>',
  summary: 'Print the output of a command or agent run',
  details: 'A log keeps its first 1 MiB and its last 9 MiB.',
  examples: ['yourturn logs k3f9', 'yourturn logs k3f9 -f'],
  define: (command, cli) =>
    command
      .option('-f, --follow', 'stream the output until the run ends')
      .action(async (id: string, { follow }: { follow?: boolean }) => {
        let [log, offset] = ['', 0];
        for (;;) {
          const slice = await cli.call('runs/log', { id, offset, wait: follow });
          if (cli.json) log += slice.text;
          else if (!process.stdout.write(stripControlCharacters(slice.text)))
            await once(process.stdout, 'drain');
          const isLast = slice.ended || (!follow && slice.offset === offset);
          offset = slice.offset;
          if (isLast) break;
        }
        if (cli.json) await cli.print({ log }, () => []);
        else if (offset === 0)
          process.stderr.write(`${getEmptyLogReason(await cli.call('runs/get', { id }))}\n`);
      }),
};

export const showCommand: CliCommand = {
  usage: 'show <run>',
  summary: "Show a run's instructions, input and response",
  examples: ['yourturn show k3f9', 'yourturn show k3f9 --json | jq -r .previous.summary'],
  define: (command, cli) =>
    command.action(async (id: string) => {
      const page = await cli.call('runs/page', { id });
      await cli.print(page.run, async () => {
        // If the branch has been deleted, the rest of the page is still printed.
        const changes =
          isReviewStep(page.run) && page.run.previous?.branch
            ? await cli.call('runs/changes', { id: page.run.id }).catch(() => null)
            : null;
        return formatRunPage(page, changes);
      });
    }),
};
