import { AGENT_NAMES, CHANGE_MODE_DESCRIPTIONS } from '../../definition/agent-labels.ts';
import { STEP_KINDS, type StepKind } from '../../definition/step-kinds.ts';
import { KIND_STYLES } from '../../presentation/item-presentation.ts';
import { toThemeIcon } from '../views/tree-items.ts';
import { type Choice, createRequiredValidator, pickValue, promptForText } from './quick-input.ts';

export const buildKindChoices = (): Choice<StepKind>[] =>
  STEP_KINDS.map((kind) => {
    const style = KIND_STYLES[kind];
    return { label: style.label, description: style.detail, iconPath: toThemeIcon(style), value: kind };
  });

export interface RequiredKindKeys {
  run?: string;
  agent?: string;
  changes?: string;
}

const toChoices = (labels: Record<string, string>): Choice<string>[] =>
  Object.entries(labels).map(([value, label]) => ({ label, description: value, value }));

/** Prompts for the front-matter keys that each step kind requires. */
const REQUIRED_KEY_PROMPTS: Partial<Record<StepKind, (title: string) => Promise<RequiredKindKeys>>> = {
  command: async (title) => ({
    run: await promptForText({
      title,
      prompt: 'Enter the command to run',
      placeHolder: 'npm test',
      validate: createRequiredValidator('a command'),
    }),
  }),
  agent: async (title) => ({
    agent: await pickValue(title, 'Select an agent', toChoices(AGENT_NAMES)),
    changes: await pickValue(title, 'Select what the agent can change', toChoices(CHANGE_MODE_DESCRIPTIONS)),
  }),
};

export const promptForKindKeys = async (title: string, by: StepKind): Promise<RequiredKindKeys> =>
  (await REQUIRED_KEY_PROMPTS[by]?.(title)) ?? {};

export async function promptForKind(title: string): Promise<RequiredKindKeys & { by: StepKind }> {
  const by = await pickValue(title, 'Select the step kind', buildKindChoices());
  return { by, ...(await promptForKindKeys(title, by)) };
}
