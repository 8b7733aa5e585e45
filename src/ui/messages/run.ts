import * as z from 'zod/mini';
import { TASK_STATUSES } from '../../core/run.ts';
import type { DeliveryView } from '../../protocol/methods/hooks.ts';
import type { BranchChanges, RunPage, RunRow, TrustRequest } from '../../protocol/views.ts';
import {
  createViewSchema,
  defineCommand,
  defineQuery,
  draftSchema,
  fieldErrors,
  noParams,
  optionalText,
  text,
} from './schemas.ts';

const linkSchema = z.object({ target: text, origin: z.enum(['instructions', 'root', 'elsewhere']) });
export type Link = z.infer<typeof linkSchema>;
/** The base of a relative path: the instructions' directory, the repository root, or another repository. */
export type PathOrigin = Link['origin'];

const verdictSchema = z.enum(['submit', 'approve', 'fixed', 'skip', 'send-back', 'reject']);
export type Verdict = z.infer<typeof verdictSchema>;

const runCommandSchema = z.enum([
  'stop',
  'rerun',
  'snooze',
  'showChain',
  'saveCase',
  'claim',
  'release',
  'handOver',
]);
/** An action that the platform performs with its own prompts. */
export type RunCommand = z.infer<typeof runCommandSchema>;

const submitResultSchema = z.union([
  z.object({ status: z.enum(['submitted', 'cancelled', 'tasksOpen']) }),
  z.object({ status: z.literal('invalid'), message: text, errors: fieldErrors }),
]);
export type SubmitResult = z.infer<typeof submitResultSchema>;

/** `markdown` is the command and its output, for the response. */
const blockResultSchema = z.object({ status: text, markdown: optionalText });
export type BlockResult = z.infer<typeof blockResultSchema>;

/** Requests from rendered content, on a run page or a preview. */
export const contentRequests = {
  /** Page → controller: opens the page of run `id`. */
  openRun: defineCommand(z.object({ id: text })),
  /** Page → controller: opens a URL, an attachment or a file. */
  openLink: defineCommand(linkSchema),
  /** Page → controller: returns an image as a `data:` URL, the only image source that a page may load. */
  loadImage: defineQuery(linkSchema, text),
  /** Page → controller: writes `text` to the clipboard. */
  copyText: defineCommand(z.object({ text })),
  /** Page → controller: runs a code block. Carries only its index, so that a page cannot inject a command. */
  runBlock: defineQuery(z.object({ block: z.int() }), blockResultSchema),
};

export const runRequests = {
  ...contentRequests,
  /** Page → controller: saves the form's current values. */
  saveDraft: defineCommand(z.object({ draft: draftSchema })),
  /** Page → controller: answers the run. `to` is the destination or the send-back target. */
  submit: defineQuery(
    z.object({ verdict: verdictSchema, draft: draftSchema, ignoreOpenTasks: z.boolean(), to: optionalText }),
    submitResultSchema,
  ),
  /** Page → controller: performs `action` on the run. */
  performAction: defineCommand(z.object({ action: z.union([runCommandSchema, z.literal('dismiss')]) })),
  /** Page → controller: allows the automation version of a held run or of held notifications. */
  allowRun: defineCommand(noParams),
  /** Page → controller: sets the status of an agent's task. */
  setTask: defineCommand(z.object({ task: text, status: z.enum(TASK_STATUSES) })),
  /** Page → controller: resends delivery `id`. */
  retryDelivery: defineCommand(z.object({ id: text })),
  /** Page → controller: starts `log` events from the beginning of the log. */
  followLog: defineCommand(noParams),
  /** Page → controller: opens the diff of `file`, or of all changed files if it is undefined. */
  openChanges: defineCommand(z.object({ sinceLastRound: z.boolean(), file: optionalText })),
  /** Page → controller: opens a worktree of the run's branch. */
  openWorktree: defineCommand(noParams),
  /** Page → controller: opens the automation's file. */
  openDefinition: defineCommand(noParams),
  /** Page → controller: opens the URL of an ask beside the page. */
  openAskUrl: defineCommand(noParams),
  /** Page → controller: stores a pasted or dropped file and returns a Markdown link to it. */
  attachData: defineQuery(z.object({ name: text, base64: text }), text),
  /** Page → controller: stores the file at `uri` and returns a Markdown link to it. */
  attachUri: defineQuery(z.object({ uri: text }), text),
  /** Page → controller: shows a file picker and returns the selected URIs. */
  pickFiles: defineQuery(noParams, z.array(text)),
  /** Page → controller: returns the lines selected in an editor as Markdown. */
  getSelection: defineQuery(noParams, text),
};

const runPageSchema = createViewSchema<RunPage>('run');
const branchChangesSchema = z.optional(createViewSchema<BranchChanges>('head'));

export const runEvents = {
  /** Controller → page: sets the run that subsequent events and requests refer to. */
  showRun: z.object({ runId: text }),
  /** Controller → page: the run has loaded or changed. */
  page: z.object({ page: runPageSchema, deliveries: z.array(createViewSchema<DeliveryView>('attempts')) }),
  /** Controller → page: the preview has loaded or changed. `like` is the run that supplies its values. */
  preview: z.object({ page: runPageSchema, like: z.nullable(createViewSchema<RunRow>('id')) }),
  /** Controller → page: the draft has loaded, or has changed outside this page. */
  draft: draftSchema,
  /** Controller → page: the draft's validation errors, by field name. */
  fieldErrors,
  /** Controller → page: the changes on the run's branch, in total and since the last round. */
  changes: z.object({ total: branchChangesSchema, recent: branchChangesSchema, errorMessage: optionalText }),
  /** Controller → page: why the page may be stale or its draft unsaved. A null `message` clears the warning. */
  warning: z.object({ source: z.enum(['runner', 'draft']), message: z.nullable(text) }),
  /** Controller → page: text to append to the log. */
  log: text,
};

export const allowRequests = {
  copyText: contentRequests.copyText,
  /** Page → controller: allows the displayed `version` and closes the page. */
  allowVersion: defineCommand(z.object({ version: text })),
};

export const allowEvents = {
  /** Controller → page: the automation version to display. */
  version: z.object({ title: text, location: text, trustRequest: createViewSchema<TrustRequest>('version') }),
};
