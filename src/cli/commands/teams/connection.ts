import type { TeamView } from '../../../protocol/methods/teams.ts';
import type { CliCommand } from '../../command.ts';
import { readSecret } from '../../input/prompts.ts';
import { formatHint, toSingleLine } from '../../output/text.ts';

const formatTeam = ({ url, member, projects, offline }: TeamView): string[] => [
  toSingleLine(`${url}, as ${member}${offline === null ? '' : `. Offline: ${offline}`}`),
  ...projects.map(({ label, role }) => `  ${toSingleLine(label)} (${role})`),
];

export const connectCommand: CliCommand = {
  usage: 'connect [url]',
  summary: 'Connect to a team server, or list connected servers',
  details:
    'The token is read from YOURTURN_TOKEN, a hidden prompt or stdin. Your projects on that server then run there instead of on this machine.',
  examples: ['yourturn connect https://yourturn.example.com', 'yourturn connect'],
  define: (command, cli) =>
    command.action(async (url: string | undefined) => {
      if (url === undefined) {
        const teams = await cli.call('teams/list', {});
        return cli.print(teams, () =>
          teams.length > 0
            ? teams.flatMap(formatTeam)
            : ['Not connected.', formatHint('Connect', 'connect <url>')],
        );
      }
      const team = await cli.call('teams/connect', {
        url,
        token: process.env.YOURTURN_TOKEN || (await readSecret('Token')) || ' ',
      });
      return cli.print(team, () => formatTeam(team));
    }),
};

export const disconnectCommand: CliCommand = {
  usage: 'disconnect <url>',
  summary: 'Disconnect from a team server and delete its token',
  details: "Its projects' automations then run on this machine again.",
  examples: ['yourturn disconnect https://yourturn.example.com'],
  define: (command, cli) =>
    command.action(async (url: string) => {
      await cli.call('teams/disconnect', { url });
      await cli.print({ url }, () => [`Disconnected from ${toSingleLine(url)}.`]);
    }),
};
