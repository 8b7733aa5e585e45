import type { ChainStatus } from '../core/chains/chain-status.ts';
import type {
  Actor,
  AgentTask,
  ApprovalOutcome,
  Ask,
  Draft,
  Feedback,
  PreviousResult,
  RunInput,
  RunResult,
  RunState,
} from '../core/run.ts';
import type { RunStatistics } from '../core/runs/insights.ts';
import type { Destination, FieldLabels, RunAction, SendBackOptions } from '../core/runs/run-capabilities.ts';
import type { StepKind } from '../definition/step-kinds.ts';
import type { AgentSettings, Deadline, Diagnostic, Execution, Field, Trigger } from '../definition/types.ts';
import type { PlaceholderValues } from '../markdown/placeholders.ts';

// Response types of the runner's methods. Times are ISO 8601 strings.

/** A run as a list item, without its long text fields. */
export interface RunRow {
  id: string;
  automation: string;
  /** `personal`, or the id of the repository that holds the automation. */
  scope: string;
  /** The repository's label. */
  repository: string | null;
  title: string;
  by: StepKind;
  state: RunState;
  chain: string;
  round: number;
  superseded: boolean;
  answeredBy: Actor | null;
  /** Who can answer the run; empty means anyone. */
  assignees: string[];
  holder: string | null;
  /**
   * Set for a run on a team server. `whose` is `yours` if claimed by or assigned to the caller, `anyones` if
   * unassigned.
   */
  team?: {
    projects: string[];
    whose?: 'yours' | 'anyones' | 'others';
    mayStop?: boolean;
    mayAnswer?: boolean;
    mayRerun?: boolean;
  };
  /** The approval outcome of a review. */
  outcome: ApprovalOutcome | null;
  /** The reason for a failed, stopped or held state, or the pending deadline action. */
  reason: string | null;
  createdAt: string;
  endedAt: string | null;
  dueAt: string | null;
  snoozedUntil: string | null;
}

export interface RunView extends RunRow, RunResult {
  /** Markdown with placeholders substituted. */
  instructions: string;
  input: RunInput;
  previous: PreviousResult | null;
  /** The feedback of the send-back that caused this run. */
  review: Feedback | null;
  /** The step that this review chose. */
  destination: string | null;
  /** Set if an agent or script created the run as an ask. `instructions` is then the ask's text. */
  ask: Ask | null;
  /** An agent's task list. */
  tasks: AgentTask[];
  /** Name of the case that the run replays. */
  replay: string | null;
  supersedes: string | null;
  ticks: string[];
}

export interface AnswerReply {
  run: RunView;
  started: RunView[];
}

export type { RunAction };

export interface NextStep {
  automation: string;
  repository: string | null;
  title: string;
  by: StepKind;
  /** The reason that the step may not start: it is paused, its file has an error, or it has an `if` condition. */
  caveat: string | null;
}

/** What a version will execute and send once it is allowed. */
export interface TrustRequest {
  automation: string;
  scope: string;
  version: string;
  execution: Execution | null;
  agent: AgentSettings | null;
  /** A description of each notification recipient. */
  sends: string[];
  /** The files included in the version hash. Code that they call is not included. */
  files: string[];
  /** True if an earlier version was allowed. If false, every file is new. */
  isUpdate: boolean;
  /** Unified diff hunks against the last allowed version. */
  changes: { path: string; patch: string }[];
}

export interface LogSlice {
  text: string;
  /** Byte offset for the next read. */
  offset: number;
  /** True if no more output will follow. */
  ended: boolean;
}

/** The status of a chain. */
export interface ChainStatusView extends Pick<ChainStatus, 'status' | 'reason'> {
  blocked: { automation: string; scope: string; why: string }[];
}

/** A branch's changes. `base` and `head` are commits. */
export interface BranchChanges {
  /** Path of the checkout that contains both commits. */
  root: string;
  branch: string;
  base: string;
  head: string;
  files: {
    path: string;
    oldPath: string | null;
    status: 'added' | 'changed' | 'deleted' | 'renamed';
    added: number;
    removed: number;
  }[];
  /** True if an earlier round reviewed a different commit, so `sinceLastRound` gives a different diff. */
  hasEarlierRound: boolean;
}

export interface ChainStep {
  /** `scope/name`, as used in `ChainView.edges`. */
  key: string;
  automation: string;
  scope: string;
  repository: string | null;
  title: string;
  by: StepKind;
  file: string | null;
  isPaused: boolean;
  isBroken: boolean;
  /** Who can answer the step; empty means anyone. */
  assignees: string[];
  /** Descriptions of the step's triggers, excluding chain triggers. */
  starts: string[];
  /** The step's runs in the chain, oldest first. The last is the current run, unless it is superseded. */
  runs: RunRow[];
}

/** A graph of automations. Includes runs if it describes one chain. */
export interface ChainView {
  chain: string | null;
  standing: ChainStatusView | null;
  steps: ChainStep[];
  edges: {
    from: string;
    to: string;
    kind: 'finished' | 'failed' | 'join' | 'destination' | 'send-back';
    label: string | null;
  }[];
}

export interface Insight extends RunStatistics {
  automation: string;
  scope: string;
  repository: string | null;
  /** Null for a deleted automation. */
  by: StepKind | null;
}

/** The data of the run page. */
export interface RunPage {
  run: RunView;
  /** The instructions with `{{ }}` placeholders intact, because the page inserts `values` after parsing. */
  template: string;
  values: PlaceholderValues;
  /** The form fields, with defaults resolved. */
  fields: Field[];
  /** Omitted by older runners. */
  labels?: FieldLabels;
  /** The actions currently available to the caller. */
  actions: RunAction[];
  draft: Draft | null;
  /** Set if the run or its notifications are held until its version is allowed. */
  allowance: TrustRequest | null;
  /** What a command or an agent runs. */
  execution: Execution | null;
  /** The run that this run supersedes, whose answer can be copied. */
  earlier: RunView | null;
  /** Earlier rounds of this step, with their feedback in `note`, newest first. */
  rounds: RunView[];
  /** The reason that the caller cannot answer this waiting run. */
  notYours: string | null;
  /** The required approval count and the approvers so far. */
  approvals: { needed: number; names: string[] };
  /** The deadline that applies at `run.dueAt`. */
  deadline: Deadline | null;
  /** Null where Send back is not offered. */
  sendBack: SendBackOptions | null;
  /** If not empty, the answer must select one. */
  destinations: Destination[];
  standing: ChainStatusView;
  agent: AgentSettings | null;
  /** The agent's asks, each with its task id. */
  asks: (RunRow & { task: string | null })[];
  /** For a replay: the result of the saved run. */
  expected: Pick<RunResult, 'summary' | 'fields'> | null;
  /** The steps that an answer will start. */
  next: NextStep[];
  /** The runs that this run started. */
  started: RunRow[];
  /** The newest runs of the chain, oldest first. */
  chain: RunRow[];
  timeline: { at: string; event: string; actor: Actor | null; detail: string | null }[];
  /** Absolute paths: `root` is the checkout, `base` resolves relative links, and `file` is the automation file. */
  paths: { root: string | null; base: string | null; file: string | null; bodyPath?: string };
}

export interface Problem extends Diagnostic {
  file: string;
}

export interface AutomationView {
  name: string;
  scope: string;
  repository: string | null;
  title: string;
  by: StepKind;
  /** Null for a deleted automation that still has history. */
  file: string | null;
  /** A description of each trigger. */
  triggers: string[];
  triggerKinds: Trigger['kind'][];
  inputs: Field[];
  problems: Problem[];
  /** The reason that the caller cannot complete a chain from this step without another person. */
  needsOthers: string | null;
  state: 'active' | 'paused' | 'broken' | 'deleted';
  /** True if the current version executes or sends something and has not been allowed. */
  unallowed: boolean;
  /** Current trigger problems, such as offline, signed out or port in use. */
  notices: string[];
  openRuns: number;
  nextTick: string | null;
}

export interface RepositoryView {
  id: string;
  label: string;
  /** Path of the checkout that was read; null if none exists. */
  path: string | null;
  /** True if the repository is in one of the caller's `folders`. */
  current: boolean;
  /** URL of the team server that runs the repository's automations. */
  team?: string;
}

export interface Attachment {
  /** Markdown refers to it as `attachment:<id>`. */
  id: string;
  name: string;
  size: number;
}

export interface Preferences {
  /** True if toast notifications are disabled. */
  muted: boolean;
}

export interface BuildInfo {
  version: string;
  builtAt: number;
  hash: string;
}

export interface RunnerStatus extends BuildInfo {
  pid: number;
  socket: string;
  home: string;
  /** True if the runner was started by `yourturn serve`. */
  serving: boolean;
}
