import type { AgentSettings } from '../../../definition/types.ts';
import type { Environment } from '../../../workspace/environment.ts';
import type { McpServerConfig } from '../bundled-cli.ts';
import {
  type EventParser,
  parseClaudeEvent,
  parseCodexEvent,
  parseCopilotEvent,
  parseGeminiEvent,
} from './event-parsers.ts';
import { createGeminiHome, hasProjectSettings } from './gemini-home.ts';

export interface PresetContext {
  cwd: string;
  environment: Environment;
  /** Temporary directory, private to the run. */
  scratchDirectory: string;
  server: McpServerConfig;
  /** Path of a file that declares `server`, as `{ mcpServers: { yourturn } }`. */
  mcpConfig: string;
}

/** Invocation of one agent CLI, keyed by its command. Every CLI reads its prompt from stdin and accepts `--model`. */
export interface Preset {
  name: string;
  npmPackage: string;
  signIn: string;
  buildArgs: (context: PresetContext) => string[];
  /** `readOnlyArgs` apply with `changes: none`, and `editArgs` with any other value. */
  readOnlyArgs: string[];
  editArgs: string[];
  buildEnvironment?: (context: PresetContext) => Environment;
  parseEvent: EventParser;
}

function buildCodexServerArgs({ command, args, env }: McpServerConfig): string[] {
  const variables = Object.entries(env).map(([name, value]) => [`env.${name}`, value] as const);
  // `codex exec` cancels every call to a tool that is not pre-approved.
  const serverConfig = { command, args, required: true, default_tools_approval_mode: 'approve' };
  return [...Object.entries(serverConfig), ...variables].flatMap(([key, value]) => [
    '--config',
    `mcp_servers.yourturn.${key}=${JSON.stringify(value)}`,
  ]);
}

export const PRESETS: Record<NonNullable<AgentSettings['preset']>, Preset> = {
  claude: {
    name: 'Claude Code',
    npmPackage: '@anthropic-ai/claude-code',
    signIn: 'Run `claude auth login`, or set ANTHROPIC_API_KEY',
    buildArgs: ({ mcpConfig }) => [
      '--print',
      '--verbose',
      '--output-format=stream-json',
      // With --print, Claude Code runs a project's hooks and servers without confirmation. Excluding project settings
      // also excludes CLAUDE.md.
      '--setting-sources=user',
      '--strict-mcp-config',
      '--append-system-prompt=If the project has a CLAUDE.md, read it first.',
      `--mcp-config=${mcpConfig}`,
      '--allowedTools=mcp__yourturn',
    ],
    readOnlyArgs: ['--permission-mode=dontAsk', '--tools=Read,Glob,Grep'],
    editArgs: ['--permission-mode=acceptEdits'],
    parseEvent: parseClaudeEvent,
  },
  codex: {
    name: 'Codex',
    npmPackage: '@openai/codex',
    signIn: 'Run `codex login`, or set CODEX_API_KEY',
    buildArgs: ({ server }) => ['exec', '--json', '--skip-git-repo-check', ...buildCodexServerArgs(server)],
    readOnlyArgs: ['--sandbox=read-only'],
    editArgs: ['--sandbox=workspace-write'],
    parseEvent: parseCodexEvent,
  },
  gemini: {
    name: 'Gemini CLI',
    npmPackage: '@google/gemini-cli',
    signIn: 'Run `gemini` and sign in, or set GEMINI_API_KEY',
    buildArgs: ({ cwd, environment }) => [
      '--output-format=stream-json',
      '--allowed-mcp-server-names=yourturn',
      // Gemini exits in an untrusted directory. If trust would enable a project's hooks, only the user may grant it.
      ...(hasProjectSettings(cwd, environment) ? [] : ['--skip-trust']),
    ],
    readOnlyArgs: ['--approval-mode=default'],
    editArgs: ['--approval-mode=auto_edit'],
    buildEnvironment: ({ scratchDirectory, environment, server }) => ({
      GEMINI_CLI_HOME: createGeminiHome(scratchDirectory, environment, server),
    }),
    parseEvent: parseGeminiEvent,
  },
  copilot: {
    name: 'Copilot CLI',
    npmPackage: '@github/copilot',
    signIn: 'Run `copilot login`, or set COPILOT_GITHUB_TOKEN',
    buildArgs: ({ mcpConfig }) => [
      '--output-format=json',
      '--no-ask-user',
      '--disable-builtin-mcps',
      `--additional-mcp-config=@${mcpConfig}`,
      '--allow-tool=yourturn',
    ],
    readOnlyArgs: ['--deny-tool=write', '--deny-tool=shell'],
    editArgs: ['--allow-tool=write'],
    buildEnvironment: () => ({ COPILOT_ALLOW_ALL: 'false' }),
    parseEvent: parseCopilotEvent,
  },
};
