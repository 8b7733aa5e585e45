import type { StepKind } from '../definition/step-kinds.ts';
import type { FieldValues, Json } from '../definition/types.ts';
import type { PlaceholderValues } from '../markdown/placeholders.ts';

const OPEN_STATES = ['waiting', 'held', 'queued', 'running'] as const;
export const ENDED_STATES = ['done', 'failed', 'stopped', 'rejected', 'sent-back', 'not-selected'] as const;
export const STATES = [...OPEN_STATES, ...ENDED_STATES] as const;
export type RunState = (typeof STATES)[number];

export const isRunOpen = ({ state }: { state: RunState }): boolean =>
  OPEN_STATES.some((openState) => openState === state);

export type ClientKind = 'editor' | 'cli' | 'mcp' | 'socket';

export interface Actor {
  kind: 'person' | 'deadline' | 'rule';
  name: string;
  via?: ClientKind;
  /** The id of the run whose process made the call. If set, the caller is a program, not the user. */
  insideRun?: string;
}

/** The context entered at Run Now, the trigger event, and the values of the automation's `inputs`. */
export interface RunInput {
  context?: string;
  event?: Json;
  [input: string]: Json | undefined;
}

export interface Link {
  title: string;
  url: string;
}

/** The scope of asks, which have no automation. */
export const ASKS_SCOPE = 'asks';

/**
 * A request from an agent or a script to a user. Its text is untrusted: it is displayed, never executed or
 * interpolated.
 */
export interface Ask {
  kind: 'question' | 'approval' | 'stuck';
  /** The question, or the reason for the action. */
  text: string;
  /** The action to approve and its arguments, which cannot be edited. */
  action: string | null;
  arguments: Json;
  /** Predefined answers. The selected one is stored in the field `answer`. */
  buttons: string[];
  /** True if free text is accepted instead of the fields. */
  takesText: boolean;
  files: string[];
  url: string | null;
  /** The requester's self-reported name. */
  asker: string | null;
  /** The ids of the originating run and task. */
  run: string | null;
  task: string | null;
}

export const TASK_STATUSES = ['todo', 'in-progress', 'done', 'skipped'] as const;

export interface AgentTask {
  id: string;
  text: string;
  status: (typeof TASK_STATUSES)[number];
  files: string[];
}

/** The state that an agent run keeps between executions of its process. */
export interface AgentState {
  tasks: AgentTask[];
  /**
   * `asks` holds the ask ids of this and earlier rounds, oldest first; `unheard` those whose answer is undelivered.
   */
  asks: string[];
  unheard: string[];
  /** `stops` counts process exits; `idleStops` counts consecutive exits that closed no task. */
  stops: number;
  idleStops: number;
  mostClosed: number;
  usedMs: number;
  /** True if the run has no process and is waiting for an answer. */
  isParked: boolean;
  /** The summary set through `set_result`. It takes precedence over the agent's last message. */
  summary: string | null;
}

/** The output that a run passes to its successors. */
export interface RunResult {
  summary: string;
  fields: FieldValues;
  links: Link[];
  files: string[];
  branch: string | null;
  /** The reviewed commit of `branch`. */
  commit: string | null;
  /** The name of the step that created `branch`. */
  author: string | null;
  note: string | null;
}

const EMPTY_ARRAY = Object.freeze([]) as never[];
const EMPTY_OBJECT = Object.freeze({});

export const EMPTY_RESULT: RunResult = {
  summary: '',
  fields: EMPTY_OBJECT,
  links: EMPTY_ARRAY,
  files: EMPTY_ARRAY,
  branch: null,
  commit: null,
  author: null,
  note: null,
};

export function pickResult({
  summary,
  fields,
  links,
  files,
  branch,
  commit,
  author,
  note,
}: RunResult): RunResult {
  return { summary, fields, links, files, branch, commit, author, note };
}

/** The outcome of a review that continues the chain. */
export type ApprovalOutcome = 'approved' | 'fixed' | 'skipped';

/** The feedback given to a step that was sent back. */
export interface Feedback {
  feedback: string;
  previousSummary: string;
  round: number;
  requestedBy: string;
}

/** One approval toward the number that `approvals` requires. */
export interface Vote {
  name: string;
  text: string;
  /** The approved values as JSON. Only votes with the same subject count together. */
  subject: string;
}

/** A run's result as its successor sees it. */
export interface PreviousResult extends RunResult {
  id: string;
  automation: string;
  /** The repository's label. */
  repository: string | null;
  title: string;
  answeredBy: Actor | null;
  /** ISO 8601. */
  endedAt: string | null;
  /** After a join: each lane's own result. */
  lanes?: PreviousResult[];
}

/** The fields of a run that lists need. Times are milliseconds since the epoch. */
export interface RunSummary {
  id: string;
  /** The sort order. Always greater than the `seq` of the run's parents. */
  seq: number;
  scope: string;
  name: string;
  repository: string | null;
  /** The id of the chain's first run. */
  chain: string;
  title: string;
  by: StepKind;
  state: RunState;
  round: number;
  superseded: boolean;
  /** True if the run needs the user's attention. */
  inInbox: boolean;
  answeredBy: Actor | null;
  outcome: ApprovalOutcome | null;
  /** The users who can answer. Empty means anyone. */
  assignees: string[];
  /** The member who claimed the run or received it in a hand-over. */
  holder: string | null;
  /** Team server only: the ids of other projects whose data the run may contain. */
  carries: string[];
  /** The reason that the run failed, was stopped or is held. */
  reason: string | null;
  createdAt: number;
  endedAt: number | null;
  dueAt: number | null;
  snoozedUntil: number | null;
  remindAt: number | null;
  /** The time of the next deadline action. */
  actAt: number | null;
  /** The earliest of the run's timers. */
  wakeAt: number | null;
}

export interface Run extends RunSummary, RunResult {
  checkout: string | null;
  /** The definition version at start. Null if the file was invalid or missing. */
  version: string | null;
  parents: string[];
  /** The id of the run that this run replaces. */
  supersedes: string | null;
  input: RunInput;
  previous: PreviousResult | null;
  review: Feedback | null;
  votes: Vote[];
  /** The name of the destination step that a review chose. */
  destination: string | null;
  /** True if a review chose this run as its destination. */
  wasChosen: boolean;
  ask: Ask | null;
  agent: AgentState | null;
  /** The name of the replayed case. */
  replay: string | null;
  values: PlaceholderValues;
  /** The field defaults, resolved when the run started. */
  defaults: FieldValues;
  /** The ids of the checked task items. */
  ticks: string[];
  /** The cause of the hold, or null if the run is not held. */
  hold: 'unallowed' | 'loop' | null;
  /** The ids of the run's notification deliveries. */
  deliveries: string[];
  /** True if any of `deliveries` is held until the run's version is allowed. */
  withholds: boolean;
}

/** Default field values. The store omits values equal to these, so they must never change. */
export const DEFAULT_RUN_SUMMARY: RunSummary = {
  id: '',
  seq: 0,
  scope: '',
  name: '',
  repository: null,
  chain: '',
  title: '',
  by: 'person',
  state: 'queued',
  round: 1,
  superseded: false,
  inInbox: false,
  answeredBy: null,
  outcome: null,
  assignees: EMPTY_ARRAY,
  holder: null,
  carries: EMPTY_ARRAY,
  reason: null,
  createdAt: 0,
  endedAt: null,
  dueAt: null,
  snoozedUntil: null,
  remindAt: null,
  actAt: null,
  wakeAt: null,
};

export const DEFAULT_RUN: Run = {
  ...DEFAULT_RUN_SUMMARY,
  ...EMPTY_RESULT,
  checkout: null,
  version: null,
  parents: EMPTY_ARRAY,
  supersedes: null,
  input: EMPTY_OBJECT,
  previous: null,
  review: null,
  votes: EMPTY_ARRAY,
  destination: null,
  wasChosen: false,
  ask: null,
  agent: null,
  replay: null,
  values: EMPTY_OBJECT,
  defaults: EMPTY_OBJECT,
  ticks: EMPTY_ARRAY,
  hold: null,
  deliveries: EMPTY_ARRAY,
  withholds: false,
};

export interface TimelineEntry {
  /** `run` is the run's `seq`; `seq` is the entry's own. */
  run: number;
  seq: number;
  at: number;
  /** The state entered, or another event such as `snoozed` or `superseded`. */
  event: string;
  actor: Actor | null;
  detail: string | null;
}

/** A user's unsubmitted input. It is not validated. */
export interface Draft {
  response: string;
  fields: FieldValues;
  ticks: string[];
}
