import type { AgentSettings } from './types.ts';

export const AGENT_NAMES: Record<NonNullable<AgentSettings['preset']>, string> = {
  claude: 'Claude Code',
  codex: 'Codex',
  gemini: 'Gemini CLI',
  copilot: 'Copilot CLI',
};

/** Display text for each value of an agent's `changes` key. */
export const CHANGE_MODE_DESCRIPTIONS: Record<AgentSettings['changes'], string> = {
  none: 'Nothing (read-only)',
  branch: 'A new branch, in a separate worktree',
  'pull-request': 'A new branch, pushed as a pull request',
  'in-place': 'The files in your working tree',
};
