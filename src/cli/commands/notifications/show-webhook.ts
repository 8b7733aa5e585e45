import { Option } from 'commander';
import type { CliCommand } from '../../command.ts';
import { readSecret } from '../../input/prompts.ts';
import { createPersonalOption } from '../../options.ts';
import { formatKeyValues } from '../../output/table.ts';
import { formatHint } from '../../output/text.ts';

interface WebhookOptions {
  rotate?: boolean;
  setSecret?: boolean;
  personal?: boolean;
}

export const webhookCommand: CliCommand = {
  usage: 'webhook <automation>',
  summary: "Print the URL and the secret of an automation's webhook",
  details: 'The URL stays the same through restarts, renames and rotation.',
  examples: ['yourturn webhook triage', 'yourturn webhook triage --rotate'],
  define: (command, cli) =>
    command
      .option('--rotate', 'generate a new secret and invalidate the old one')
      .addOption(
        new Option('--set-secret', "use the sender's secret, read from stdin or a prompt").conflicts(
          'rotate',
        ),
      )
      .addOption(createPersonalOption())
      .action(async (name: string, options: WebhookOptions) => {
        const secret = options.setSecret ? await readSecret('Secret') : undefined;
        const hook = await cli.call('webhooks/get', {
          ...cli.resolveAutomationParams(name, options),
          rotate: options.rotate,
          secret,
        });
        await cli.print(hook, () => [
          ...formatKeyValues([
            ['URL', hook.url],
            ['Secret', hook.secret],
            ['Scheme', hook.scheme],
          ]),
          ...(options.rotate ? ['', 'The old secret no longer works.'] : []),
          ...(hook.serving
            ? []
            : ['', formatHint('To receive webhooks with no editor window open, run', 'serve')]),
        ]);
      }),
};
