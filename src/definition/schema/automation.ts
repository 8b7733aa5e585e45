import { STEP_KINDS, isProcessStep, listStepKinds } from '../step-kinds.ts';
import { normalizeKeyword, quoteText } from '../suggest.ts';
import { type TextNode, isEmptyNode } from '../syntax/tree.ts';
import { AGENT_PRESETS } from '../types.ts';
import { type ParsedObject, createListSchema, createMapSchema, createObjectSchema } from './collections.ts';
import { createFieldsSchema } from './fields.ts';
import { notifySchema } from './notify.ts';
import type { ParseContext } from './parse-context.ts';
import { autoAnswerSchema, deadlineSchema, destinationsSchema, sendBackSchema } from './reviews.ts';
import {
  booleanSchema,
  commandSchema,
  conditionSchema,
  createEnumSchema,
  createIntegerSchema,
  createLiteralSchema,
  durationSchema,
  findKeyword,
  repositoryNameSchema,
  templateSchema,
} from './scalars.ts';
import { defineKey, refineSchema } from './schema.ts';
import { TRIGGER_SCHEMAS, triggersSchema } from './triggers.ts';

const MANUAL_KINDS = listStepKinds((step) => !isProcessStep(step));
const AUTOMATED_KINDS = listStepKinds(isProcessStep);

const envSchema = refineSchema(
  createMapSchema(
    {
      descriptor: templateSchema.descriptor,
      read: (node, context) => (isEmptyNode(node) ? '' : templateSchema.read(node, context)),
    },
    'NAME: value',
  ),
  (variables, _, context) => {
    for (const { key: name } of variables.filter((variable) => !/^[A-Za-z_]\w*$/.test(variable.key.text))) {
      context.reportError(
        name,
        'invalid-value',
        `${quoteText(name.text)} is not a valid environment variable name. Use letters, digits and "_".`,
      );
    }
    return Object.fromEntries(variables.map((variable) => [variable.key.text, variable.value]));
  },
);

export const FRONT_MATTER_KEYS = {
  title: defineKey(
    templateSchema,
    'The title of its runs. Default: the first heading, or else the automation name.',
  ),
  by: defineKey(createEnumSchema(STEP_KINDS), 'Who performs the step. Default: person.'),
  repository: defineKey(repositoryNameSchema, 'The repository that a personal automation belongs to.'),
  instructions: defineKey(
    createLiteralSchema('a path'),
    'A Markdown file in the repository, or a #heading in that file, to use as the body.',
  ),
  triggers: defineKey(
    triggersSchema,
    'The events that start the automation. Without triggers, it can only be started manually.',
  ),
  inputs: defineKey(createFieldsSchema(['context', 'event']), 'The fields that Run Now prompts for.'),
  fields: defineKey(createFieldsSchema([]), 'The fields of the result.'),
  overlap: defineKey(
    createEnumSchema(['keep', 'replace', 'skip']),
    'What a trigger does while an earlier run is open. Default: keep.',
  ),
  'skip-if': defineKey(
    conditionSchema,
    'If true, the run completes immediately and forwards the previous result.',
  ),
  notify: defineKey(notifySchema, 'Where to send notifications about runs.'),
  owner: defineKey(
    createLiteralSchema('a person'),
    "The user who counts as the automation's creator on a team.",
    MANUAL_KINDS,
  ),
  assignees: defineKey(
    createListSchema(createLiteralSchema('a person'), { commas: true }),
    'The users who can answer the step.',
    MANUAL_KINDS,
  ),
  approvals: defineKey(
    createIntegerSchema(1),
    'How many different people must approve. Default: 1.',
    MANUAL_KINDS,
  ),
  'self-approval': defineKey(
    booleanSchema,
    'Whether the user who started the chain or did the work can approve. Default: true.',
    MANUAL_KINDS,
  ),
  deadline: defineKey(
    deadlineSchema,
    'When a waiting run becomes overdue, and the action to take. Default for a review: 24h.',
    MANUAL_KINDS,
  ),
  remind: defineKey(durationSchema, 'Repeats the alert at this interval.', MANUAL_KINDS),
  'send-back': defineKey(sendBackSchema, 'Whether, where and how often work can be sent back.', MANUAL_KINDS),
  destinations: defineKey(destinationsSchema, 'Two to five later steps, of which the reviewer chooses one.', [
    'reviewer',
  ]),
  'auto-answer': defineKey(
    autoAnswerSchema,
    'Approves automatically once the rate of corrections by reviewers is low enough.',
    ['reviewer'],
  ),
  run: defineKey(commandSchema, 'The command to run.', AUTOMATED_KINDS),
  shell: defineKey(createLiteralSchema('a shell'), 'The shell that runs the command.', AUTOMATED_KINDS),
  cwd: defineKey(
    createLiteralSchema('a path'),
    'The working directory, relative to the checkout root.',
    AUTOMATED_KINDS,
  ),
  env: defineKey(envSchema, 'Environment variables. Values can contain {{ }}.', AUTOMATED_KINDS),
  timeout: defineKey(durationSchema, 'The maximum run time. Default: 1h.', AUTOMATED_KINDS),
  retries: defineKey(
    createIntegerSchema(0),
    'The number of retries after a failure. Default: 0.',
    AUTOMATED_KINDS,
  ),
  agent: defineKey(createEnumSchema(AGENT_PRESETS), 'The agent CLI to use.', ['agent']),
  model: defineKey(createLiteralSchema('a model'), 'The model that the agent uses.', ['agent']),
  changes: defineKey(
    createEnumSchema(['none', 'branch', 'pull-request', 'in-place']),
    'What the agent may change. Default: none.',
    ['agent'],
  ),
  'keep-going': defineKey(booleanSchema, 'Resumes an agent that exits with unchecked tasks. Default: true.', [
    'agent',
  ]),
};

export type FrontMatter = ParsedObject<typeof FRONT_MATTER_KEYS>;

/** Keys of other tools that are close enough to a valid key to be mistaken for typos. */
const SIMILAR_FOREIGN_KEYS = new Set(['mode', 'models', 'agents', 'cmd', 'pwd', 'end', 'runs', 'subtitle']);

/** Keys that other tools use for triggers. */
const FOREIGN_TRIGGER_KEYS = ['after', 'needs', 'on', 'schedule', 'when'];

function handleUnknownKey(name: TextNode, suggestion: string | undefined, context: ParseContext): boolean {
  if (findKeyword(name.text, Object.keys(TRIGGER_SCHEMAS))) {
    const message = `${quoteText(name.text)} is a trigger. Put it under "triggers:", on a line that begins with "- ".`;
    context.reportError(name, 'misplaced-trigger', message);
    return true;
  }
  if (suggestion !== undefined && !SIMILAR_FOREIGN_KEYS.has(normalizeKeyword(name.text))) return false;
  const hint = findKeyword(name.text, FOREIGN_TRIGGER_KEYS)
    ? ' Triggers go under "triggers:", for example "- finished: build" or "- every: 2h".'
    : '';
  context.reportWarning(name, 'foreign-key', `Unknown key ${quoteText(name.text)} is ignored.${hint}`);
  return true;
}

export const frontMatterSchema = createObjectSchema(FRONT_MATTER_KEYS, {
  ignoreEmptyValues: true,
  onUnknownKey: handleUnknownKey,
});
