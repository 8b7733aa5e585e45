import * as z from 'zod/mini';
import type { FieldValues, Json } from '../../definition/types.ts';
import { defineMethod } from '../descriptor.ts';
import { rejectLocalResult } from '../filters.ts';
import { describeSchema, flag, name, optionalText, run, text, webUrl } from '../params.ts';
import { ADDITIVE_ANNOTATIONS, READ_ONLY_ANNOTATIONS, defineTool, valueMap } from '../tool.ts';
import type { RunView } from '../views.ts';

/** `status` is `waiting`, `answered`, `approved`, `refused` or `stopped`. */
export interface AskAnswer {
  id: string;
  status: string;
  response: string;
  fields: FieldValues;
  /** The note of an approval, or the reason for the `refused` or `stopped` status. */
  reason: string | null;
  answeredBy: string | null;
}

/** MCP clients commonly time out a call after 60 seconds. */
const MAX_WAIT_SECONDS = 45;
const TIMEOUT_GRACE_MS = 10_000;

const NEXT_ACTION_BY_STATUS: Record<string, string> = {
  waiting:
    'No answer yet. Call get_answer again with this id. Do not ask again, and do not assume an answer.',
  answered:
    'Continue with this answer. Also read `response`: the person may have written text instead of filling in the fields.',
  approved: 'Perform exactly the approved action, with the same arguments.',
  refused: 'Do not perform the action. See `reason`.',
};
const UNANSWERED_NEXT_ACTION = 'The ask was closed without an answer. Do not treat this as approval.';

const askContextParams = {
  cwd: optionalText,
  asker: optionalText,
  task: describeSchema(optionalText, 'The id of the related task in your task list.'),
  files: describeSchema(z.optional(z.array(name)), 'Paths of files to show with the ask.'),
  url: describeSchema(z.optional(webUrl), 'An http(s) URL for the person to open.'),
};

const fieldInput = z.object({
  name: describeSchema(text, 'The key of its value in the answer, such as "connector_id".'),
  type: describeSchema(
    z.optional(z.enum(['text', 'multiline', 'number', 'boolean', 'choice', 'url', 'date'])),
    'Default: text, or choice when it has options.',
  ),
  label: optionalText,
  description: describeSchema(optionalText, 'A hint, such as where to find the value.'),
  required: describeSchema(flag, 'Default: true.'),
  options: describeSchema(z.optional(z.array(text)), 'The options of a choice field.'),
  multiple: describeSchema(flag, 'Whether several options can be chosen.'),
  pattern: describeSchema(optionalText, 'A regular expression that the value must match.'),
});

const createdAskOutput = { id: text, status: text, next: text };

const toCreatedAsk = ({ id }: { id: string }) => ({
  id,
  status: 'waiting',
  next: `The ask is in the person's inbox. Call get_answer with the id "${id}".`,
});

/** Resolves to a `waiting` answer after `delayMs`. */
function createTimeoutAnswer(id: string, delayMs: number): Promise<AskAnswer> {
  const answer = { id, status: 'waiting', response: '', fields: {}, reason: null, answeredBy: null };
  return new Promise((resolve) => setTimeout(resolve, delayMs, answer).unref());
}

export const askMethods = {
  'asks/question': defineMethod<RunView>()({
    description:
      'Asks a person a question. `fields` use the automation file syntax. With `needsFields`, a text-only answer is rejected.',
    params: {
      ...askContextParams,
      text,
      fields: z.optional(z.json()),
      buttons: z.optional(z.array(name)),
      needsFields: flag,
    },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
    tool: (params) =>
      defineTool({
        name: 'ask_person',
        title: 'Ask a person',
        description:
          'Ask a person for a decision, a value, or a step that you cannot do yourself. Returns an id immediately; get the answer with get_answer. ' +
          'The person does not see your conversation, so include all the context they need. Offer buttons for a choice, or fields for values; they can always answer with free text instead. ' +
          'Do not ask for passwords or tokens: answers are stored. For permission to act, use request_approval.',
        annotations: ADDITIVE_ANNOTATIONS,
        input: {
          question: describeSchema(params.text, 'Markdown. The first line is its title in the inbox.'),
          buttons: describeSchema(
            params.buttons,
            'Short answers to choose from. The selected one is returned as fields.answer.',
          ),
          fields: describeSchema(z.optional(z.array(fieldInput)), 'Values to fill in.'),
          files: params.files,
          url: params.url,
          task: params.task,
        },
        output: createdAskOutput,
        async call({ question, fields, ...input }, { request, cwd, asker }) {
          const fieldDefinitions = fields?.map(({ name: fieldName, ...settings }) => ({
            [fieldName]: settings,
          }));
          return toCreatedAsk(
            await request({ ...input, text: question, fields: fieldDefinitions, cwd, asker }),
          );
        },
      }),
  }),

  'asks/approval': defineMethod<RunView>()({
    description: 'Asks a person to approve `action`.',
    params: {
      ...askContextParams,
      action: text,
      reason: optionalText,
      arguments: z.optional(z.json()),
    },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
    tool: (params) =>
      defineTool({
        name: 'request_approval',
        title: 'Request approval',
        description:
          'Ask a person to approve one action before you perform it: anything risky, costly or hard to undo. Returns an id immediately; get the decision with get_answer, and act only on "approved". ' +
          'The person approves or refuses the arguments as they are and cannot edit them. A refusal comes with a reason. This tool does not perform the action.',
        annotations: ADDITIVE_ANNOTATIONS,
        input: {
          action: describeSchema(params.action, 'The action to perform, in one line.'),
          reason: describeSchema(params.reason, 'The reason for the action and what it affects. Markdown.'),
          arguments: describeSchema(z.optional(valueMap), 'The exact arguments that you will use.'),
          files: params.files,
          url: params.url,
          task: params.task,
        },
        output: createdAskOutput,
        call: async (input, { request, cwd, asker }) =>
          toCreatedAsk(
            await request({ ...input, arguments: input.arguments as Json | undefined, cwd, asker }),
          ),
      }),
  }),

  'asks/wait': defineMethod<AskAnswer>()({
    description: 'Responds when the ask ends, or after `withinMs`.',
    params: {
      ...run,
      withinMs: z.optional(z.int().check(z.nonnegative(), z.maximum(3_600_000))),
    },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
    longPoll: true,
    tool: (params) =>
      defineTool({
        name: 'get_answer',
        title: 'Get the answer',
        description:
          `Wait for the answer to an ask_person or request_approval. Returns as soon as there is one, or with the status "waiting" after ${MAX_WAIT_SECONDS} seconds. ` +
          'People can take minutes or hours: while the status is "waiting", call this again with the same id. An id remains valid after a restart, and an answer can be read more than once.',
        annotations: READ_ONLY_ANNOTATIONS,
        input: {
          id: describeSchema(params.id, 'The id that ask_person or request_approval returned.'),
          wait_seconds: describeSchema(
            z.optional(z.number().check(z.minimum(0))),
            `Timeout in seconds. The default and maximum is ${MAX_WAIT_SECONDS}; 0 returns immediately.`,
          ),
        },
        output: {
          id: text,
          status: describeSchema(text, 'waiting, answered, approved, refused or stopped.'),
          response: describeSchema(text, "The person's free-text response."),
          fields: valueMap,
          reason: describeSchema(z.nullable(text), "An approval's note, or why it was refused or stopped."),
          answeredBy: z.nullable(text),
          next: text,
        },
        async call({ id, wait_seconds = MAX_WAIT_SECONDS }, { request }) {
          const withinMs = Math.round(Math.min(wait_seconds, MAX_WAIT_SECONDS) * 1000);
          // A runner restart resets the runner's timeout, so the timeout is also enforced here.
          const answer = await Promise.race([
            request({ id, withinMs }),
            createTimeoutAnswer(id, withinMs + TIMEOUT_GRACE_MS),
          ]);
          return { ...answer, next: NEXT_ACTION_BY_STATUS[answer.status] ?? UNANSWERED_NEXT_ACTION };
        },
      }),
  }),
};
