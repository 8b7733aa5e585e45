import { statSync } from 'node:fs';
import path from 'node:path';
import { Option } from 'commander';
import { Connection } from '../../../client/connection.ts';
import { AppError } from '../../../core/errors.ts';
import { readBuild } from '../../../protocol/build-info.ts';
import { findProjectRoot } from '../../../workspace/paths.ts';
import type { CliCommand } from '../../command.ts';

export const lspCommand: CliCommand = {
  usage: 'lsp',
  summary: 'Start the language server for automation files',
  details: 'Uses the Language Server Protocol over stdio. Your editor starts it.',
  examples: ['yourturn lsp'],
  define: (command, cli) =>
    command
      // Language clients pass these flags automatically.
      .addOption(new Option('--stdio').hideHelp())
      .addOption(new Option('--clientProcessId <pid>').hideHelp())
      .action(async () => {
        // oxlint-disable-next-line no-restricted-imports -- This command hosts the language server.
        const { startLanguageServer } = await import('../../../language/server.ts');
        startLanguageServer(cli.dist, cli.home);
      }),
};

export const mcpCommand: CliCommand = {
  usage: 'mcp',
  summary: 'Start an MCP server on stdio, so that any agent can ask you',
  details: "Start it from the agent's MCP configuration. No tool can answer or allow a run.",
  examples: ['yourturn mcp', 'yourturn mcp --cwd ~/code/app'],
  define: (command, { dist, home }) =>
    command
      .option('--cwd <directory>', "the agent's working directory (default: the current directory)")
      .action(async (options: { cwd?: string }) => {
        const cwd = path.resolve(options.cwd ?? '.');
        if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
          throw new AppError('not-found', `Directory "${cwd}" not found.`);
        const root = findProjectRoot(cwd);
        const createConnection = () =>
          new Connection({ dist, home, via: 'mcp', getDirectories: () => [root] });
        // oxlint-disable-next-line no-restricted-imports -- This command hosts the MCP server.
        const { startMcpServer } = await import('../../../mcp/server.ts');
        startMcpServer(readBuild(dist).version, { cwd, root, connect: createConnection });
      }),
};
