import { AppError } from '../../../core/errors.ts';
import type { CliCommand } from '../../command.ts';
import type { CliContext } from '../../context.ts';
import { readSecret } from '../../input/prompts.ts';
import { formatHint, toSingleLine } from '../../output/text.ts';

async function listSecrets(cli: CliContext): Promise<void> {
  const names = await cli.call('secrets/list', {});
  await cli.print(names, () =>
    names.length > 0 ? names.map(toSingleLine) : ['No secrets.', formatHint('Add one', 'secret set <name>')],
  );
}

async function printSigningSecret(cli: CliContext, rotate?: boolean): Promise<void> {
  const reply = await cli.call('secrets/signing', { rotate });
  await cli.print(reply, () => [toSingleLine(reply.secret)]);
}

async function setSecret(cli: CliContext, name: string): Promise<void> {
  await cli.call('secrets/set', { name, value: await readSecret(`Value for ${name}`) });
  await cli.print({ name }, () => [`Stored ${toSingleLine(name)}.`]);
}

async function removeSecret(cli: CliContext, name: string): Promise<void> {
  await cli.call('secrets/set', { name });
  await cli.print({ name }, () => [`Removed ${toSingleLine(name)}.`]);
}

export const secretCommand: CliCommand = {
  usage: 'secret <action> [name]',
  summary: 'Set, remove or list the secrets that notifications use',
  details:
    '`set` takes the value from stdin or a hidden prompt. `signing` prints the secret that signs outgoing webhooks.',
  examples: [
    'yourturn secret set TEAM_CHANNEL',
    'yourturn secret remove TEAM_CHANNEL',
    'yourturn secret list',
    'yourturn secret signing --rotate',
  ],
  define: (command, cli) =>
    command
      .option('--rotate', 'with `signing`: generate a new secret')
      .action((action: string, name: string | undefined, { rotate }: { rotate?: boolean }) => {
        if (action === 'signing' && name === undefined) return printSigningSecret(cli, rotate);
        if (action === 'list' && name === undefined && !rotate) return listSecrets(cli);
        if (action === 'set' && name !== undefined && !rotate) return setSecret(cli, name);
        if (action === 'remove' && name !== undefined && !rotate) return removeSecret(cli, name);
        throw new AppError(
          'invalid',
          'Use one of: secret set <name>, remove <name>, list, signing [--rotate].',
        );
      }),
};
