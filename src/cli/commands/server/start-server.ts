import { InvalidArgumentError } from 'commander';
import { AppError } from '../../../core/errors.ts';
import type { CliCommand } from '../../command.ts';
import type { CliContext } from '../../context.ts';
import { createDatabaseOption } from '../../options.ts';
import { stripControlCharacters } from '../../output/text.ts';

const DEFAULT_ADDRESS = { host: '127.0.0.1', port: 8787 };

function parseAddress(text: string): { host: string; port: number } {
  const [, ipv6Host, hostname, digits] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d+)$/i.exec(text) ?? [];
  const port = Number(digits);
  if (!(port >= 1 && port <= 65_535))
    throw new InvalidArgumentError('Expected HOST:PORT, such as 127.0.0.1:8787.');
  return { host: ipv6Host ?? (hostname || '127.0.0.1'), port };
}

interface ServeOptions {
  listen?: ReturnType<typeof parseAddress>;
  database?: string;
  checkout: string[];
  cert?: string;
  key?: string;
  publicUrl?: string;
}

async function serveStandalone(
  cli: CliContext,
  { listen, checkout, cert, key, publicUrl }: ServeOptions,
): Promise<void> {
  if (checkout.length > 0 || (cert ?? key ?? publicUrl) !== undefined)
    throw new AppError('invalid', '--checkout, --cert, --key and --public-url require --database.');
  // oxlint-disable-next-line no-restricted-imports -- This command hosts the runner.
  const runner = await import('../../../runner/lifecycle/serve-runner.ts');
  await runner.serveRunner({
    home: cli.home,
    dist: cli.dist,
    listen,
    onReady: (status) =>
      void cli.print(status, () => [
        `Serving on ${stripControlCharacters(status.socket)} as pid ${status.pid}. Press Ctrl+C to stop.`,
      ]),
  });
}

async function serveReplica(
  cli: CliContext,
  database: string,
  { listen = DEFAULT_ADDRESS, checkout, cert, key, publicUrl }: ServeOptions,
): Promise<void> {
  if ((cert === undefined) !== (key === undefined))
    throw new AppError('invalid', 'Specify both --cert and --key, or neither.');
  // oxlint-disable-next-line no-restricted-imports -- This command hosts the runner.
  const { serveTeam } = await import('../../../runner/team-server/serve-team.ts');
  await serveTeam({
    home: cli.home,
    dist: cli.dist,
    database,
    listen,
    publicUrl,
    checkouts: checkout,
    tls: cert !== undefined && key !== undefined ? { cert, key } : undefined,
    onReady: (status) =>
      void cli.print(status, () => [
        `Serving the team on ${stripControlCharacters(status.url)} as pid ${status.pid}. Press Ctrl+C to stop.`,
      ]),
  });
}

export const serveCommand: CliCommand = {
  usage: 'serve',
  summary: 'Run the runner in the foreground, for you or for a team',
  details:
    'Schedules and webhooks then work with no editor window open. With --database, it runs as one replica of a team server.',
  examples: [
    'yourturn serve',
    'yourturn serve --database postgres://db/yourturn --listen 0.0.0.0:8787 --checkout /srv/api',
  ],
  define: (command, cli) =>
    command
      .option('--listen <host:port>', 'the address for webhooks and team members', parseAddress)
      .addOption(createDatabaseOption())
      .option(
        '--checkout <directory>',
        "run that project's commands and agents in this checkout; repeatable",
        (directory, directories: string[]) => [...directories, directory],
        [],
      )
      .option('--cert <file>', 'a TLS certificate, as PEM')
      .option('--key <file>', "the certificate's private key")
      .option('--public-url <url>', 'the external base URL for webhooks')
      .action((options: ServeOptions) =>
        options.database === undefined
          ? serveStandalone(cli, options)
          : serveReplica(cli, options.database, options),
      ),
};
