import path from 'node:path';
import type { CliCommand } from '../../command.ts';
import { stripControlCharacters } from '../../output/text.ts';

export const forgetCommand: CliCommand = {
  usage: 'forget [directory]',
  summary: 'Stop watching a checkout, by default this one',
  details: 'Its triggers are disabled until Your Turn is used there again. Its files and history are kept.',
  examples: ['yourturn forget', 'yourturn forget ~/code/old-project'],
  define: (command, cli) =>
    command.action(async (directory: string | undefined) => {
      const cwd = directory === undefined ? cli.root : path.resolve(directory);
      const result = await cli.connect({ getDirectories: () => [] }).call('repositories/forget', { cwd });
      await cli.print(result, () =>
        result.forgotten.map((checkout) => `Forgot ${stripControlCharacters(checkout)}`),
      );
    }),
};
