import { type StepKind, isAgentStep, isCommandStep } from '../step-kinds.ts';
import { type TriggerDraft, formatPairLines, formatTriggerLines } from '../syntax/write-yaml.ts';
import type { Json } from '../types.ts';

export interface NewAutomation {
  title: string;
  by: StepKind;
  repository?: string;
  triggers?: TriggerDraft[];
  instructions?: string;
  run?: string;
  agent?: string;
  changes?: string;
  body?: string;
}

const DEFAULT_BODIES: Record<StepKind, string> = {
  person: 'Describe what to do and what to write in the response.\n',
  reviewer: 'Describe what to check before approving.\n',
  command: 'Describe what the command does.\n',
  agent: 'Describe what the agent should do and what its summary should contain.\n',
};

const PLACEHOLDER_COMMAND = 'echo "Replace this with your command"';

/** Returns the text of a new automation file that is valid without further edits. */
export function createAutomationText(draft: NewAutomation): string {
  const { title, by, repository, instructions, changes, triggers = [] } = draft;
  const agent = isAgentStep(draft) ? (draft.agent ?? (draft.run ? undefined : 'claude')) : undefined;
  const run = isCommandStep(draft)
    ? draft.run || PLACEHOLDER_COMMAND
    : isAgentStep(draft) && !agent
      ? draft.run
      : undefined;
  const keys: Record<string, Json> = {};
  for (const [key, value] of Object.entries({ title, by, repository, instructions, agent, run, changes })) {
    if (value) keys[key] = value;
  }
  const lines = [
    ...formatPairLines(keys),
    ...(triggers.length > 0
      ? ['triggers:', ...triggers.flatMap((trigger) => formatTriggerLines(trigger, '  '))]
      : []),
  ];
  const body = instructions ? '' : `\n${draft.body ?? DEFAULT_BODIES[by]}`;
  return `---\n${lines.join('\n')}\n---\n${body}`;
}
