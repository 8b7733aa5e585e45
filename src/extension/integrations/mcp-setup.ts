import path from 'node:path';
import { AGENT_NAMES } from '../../definition/agent-labels.ts';

export interface McpSetup {
  label: string;
  text: string;
  /** Tells the user how to apply `text`. */
  instructions: string;
}

/**
 * Builds each agent's configuration for running `yourturn mcp` from `binDirectory`. Sets `home` explicitly, because
 * agents forward few environment variables.
 */
export function buildMcpSetups(binDirectory: string, home: string | undefined, platform: string): McpSetup[] {
  const isWindows = platform === 'win32';
  const argv = isWindows
    ? ['cmd', '/c', path.win32.join(binDirectory, 'yourturn.cmd'), 'mcp']
    : [path.posix.join(binDirectory, 'yourturn'), 'mcp'];
  const quoteArgument = (argument: string) => {
    if (/^[\w/.=-]+$/.test(argument)) return argument;
    return isWindows ? `"${argument}"` : `'${argument.replaceAll("'", `'\\''`)}'`;
  };
  const env = home ? ['--env', `YOURTURN_HOME=${home}`] : [];
  const buildCommandSetup = (label: string, commandPrefix: string, commandArgs: string[]): McpSetup => ({
    label,
    text: [commandPrefix, ...commandArgs.map(quoteArgument)].join(' '),
    instructions: 'Run it in a terminal.',
  });
  const [command, ...args] = argv;
  const server = { command, args, ...(home && { env: { YOURTURN_HOME: home } }) };
  return [
    buildCommandSetup(AGENT_NAMES.claude, 'claude mcp add --scope user yourturn', [...env, '--', ...argv]),
    buildCommandSetup(AGENT_NAMES.codex, 'codex mcp add yourturn', [...env, '--', ...argv]),
    buildCommandSetup(AGENT_NAMES.gemini, 'gemini mcp add --scope user', [...env, 'yourturn', ...argv]),
    buildCommandSetup(AGENT_NAMES.copilot, 'copilot mcp add yourturn', [...env, '--', ...argv]),
    {
      label: 'Other agent (JSON)',
      text: JSON.stringify({ mcpServers: { yourturn: server } }, null, 2),
      instructions: 'Add it to the agent’s MCP settings.',
    },
  ];
}
