import { formatCount } from '../../../definition/count.ts';
import type { CliCommand } from '../../command.ts';
import { toSingleLine } from '../../output/text.ts';

export const pushCommand: CliCommand = {
  usage: 'push',
  summary: "Publish this repository's automations to its team server",
  details:
    'Requires the admin role. Replaces the previously pushed automations and allows the new versions. In CI, use --server and YOURTURN_TOKEN instead of connecting.',
  examples: ['yourturn push', 'yourturn push --server https://yourturn.example.com'],
  define: (command, cli) =>
    command
      .option('--server <url>', 'push to this server with YOURTURN_TOKEN, without connecting')
      .action(async ({ server }: { server?: string }) => {
        const published = await cli.call('teams/push', {
          cwd: cli.root,
          url: server,
          token: server && process.env.YOURTURN_TOKEN,
        });
        const { repository, pushed, removed } = published;
        await cli.print(published, () => [
          toSingleLine(`Pushed ${formatCount(pushed.length, 'automation')} to ${repository}.`),
          ...(removed.length > 0 ? [toSingleLine(`Removed from the server: ${removed.join(', ')}.`)] : []),
        ]);
      }),
};
