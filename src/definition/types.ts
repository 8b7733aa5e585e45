import type { StepKind } from './step-kinds.ts';

export const AGENT_PRESETS = ['claude', 'codex', 'gemini', 'copilot'] as const;

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export type FieldValue = string | number | boolean | string[];
export type FieldValues = Record<string, FieldValue>;

export interface Field {
  name: string;
  type: 'text' | 'multiline' | 'number' | 'boolean' | 'choice' | 'url' | 'date';
  label: string;
  description?: string;
  required: boolean;
  /** A string default may contain `{{ }}`. */
  default?: FieldValue;
  pattern?: string;
  /** Bounds a number's value, a text's length, a date (`YYYY-MM-DD`) or the count of choices. */
  min?: number | string;
  max?: number | string;
  options?: string[];
  multiple?: boolean;
}

export type MissedPolicy = 'once' | 'all' | 'skip';

export type Schedule = { missed: MissedPolicy } & (
  | { kind: 'every'; ms: number }
  /** `times` are `HH:MM`. In `days`, Sunday is 0, and an empty list means daily. */
  | { kind: 'at'; times: string[]; days: number[]; timezone?: string }
  | { kind: 'cron'; pattern: string; timezone?: string }
);

export const GITHUB_EVENT_NAMES = [
  'pr-opened',
  'pr-updated',
  'pr-merged',
  'pr-labeled',
  'review-requested',
  'review-received',
  'issue-opened',
  'issue-labeled',
  'workflow-failed',
  'release-published',
] as const;
export type GitHubEvent = (typeof GITHUB_EVENT_NAMES)[number];

export type Trigger = { if?: string } & (
  | { kind: 'finished' | 'failed'; automation: string; repository?: string }
  | { kind: 'finished-all'; automations: string[] }
  | Schedule
  | { kind: 'webhook'; scheme: 'token' | 'github' | 'gitlab' | 'jira' | 'standard' }
  | { kind: 'git'; event: 'commit' | 'tag' | 'checkout' | 'merge'; match: string[] }
  | { kind: 'changed'; globs: string[] }
  | { kind: 'task'; task: string }
  | {
      kind: 'github';
      event: GitHubEvent;
      repository?: string;
      label: string[];
      author: string[];
      branch: string[];
      workflow: string[];
      drafts: boolean;
    }
);

export type NotifyEvent = 'waiting' | 'overdue' | 'done' | 'failed' | 'stopped' | 'rejected';

export interface NotificationRule {
  channel: 'webhook' | 'slack' | 'email';
  /** A URL, an email address, or `secret:NAME` for a value stored outside the file. */
  target: string;
  on: NotifyEvent[];
}

export interface Deadline {
  afterMs: number;
  action: 'wait' | 'proceed' | 'send-back' | 'reject';
  escalate?: string;
}

export interface AutoAnswer {
  after: number;
  window: number;
  corrections: number;
  sample: number;
}

/** Process settings of a command or agent step. */
export interface Execution {
  run?: string;
  shell?: string;
  cwd?: string;
  env: Record<string, string>;
  timeoutMs: number;
  retries: number;
}

export interface AgentSettings {
  preset?: (typeof AGENT_PRESETS)[number];
  model?: string;
  changes: 'none' | 'branch' | 'pull-request' | 'in-place';
  keepGoing: boolean;
}

/**
 * A valid automation with defaults applied, and without the keys of other kinds. Runs store it as JSON, so a
 * change to its shape needs a migration.
 */
export interface Definition {
  title: string;
  by: StepKind;
  repository?: string;
  /** The instructions as Markdown, with `{{ }}` unevaluated. */
  body: string;
  /** Path of the `instructions:` file from the repository root. Relative links resolve against it. */
  bodyPath?: string;
  triggers: Trigger[];
  inputs: Field[];
  fields: Field[];
  overlap: 'keep' | 'replace' | 'skip';
  skipIf?: string;
  notify: NotificationRule[];
  owner?: string;
  assignees: string[];
  approvals: number;
  selfApproval: boolean;
  deadline?: Deadline;
  remindMs?: number;
  /** `false` allows Reject but not Send back. Absent on a person's step, it allows neither. */
  sendBack?: { to?: string; limit: number } | false;
  destinations: { label: string; to: string }[];
  autoAnswer?: AutoAnswer;
  execution?: Execution;
  agent?: AgentSettings;
}

/** Lines and columns count from 1; the end is exclusive. */
export interface Range {
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export interface Diagnostic extends Range {
  severity: 'error' | 'warning';
  code: string;
  message: string;
  /** Text that fixes the problem when it replaces the range. */
  replacement?: string;
}

/** The result of parsing an automation file; partial if the file has errors. */
export interface ParsedAutomation {
  /** Absent when the file has an error. */
  definition?: Definition;
  title: string;
  by: StepKind;
  repository?: string;
  /** Recovered even from an invalid file, so that a chain that reaches the file can report the error. */
  triggers: Trigger[];
  diagnostics: Diagnostic[];
  /** References to other automations, for cross-file checks and renames. */
  references?: Reference[];
  /** Ranges of the values that restrict who can answer. */
  answerers?: Partial<Record<AnswererKey, Range>>;
}

export const ANSWERER_KEYS = ['assignees', 'approvals', 'self-approval'] as const;
export type AnswererKey = (typeof ANSWERER_KEYS)[number];

/** YAML quoting style around an expression, which determines how quotes inside it are escaped. */
export type Quoting = 'none' | 'single' | 'double' | 'flow';

export type Reference = { range: Range } & (
  | {
      kind: 'leader';
      name: string;
      repository?: string;
      if?: string;
      on: 'finished' | 'failed' | 'finished-all';
    }
  | { kind: 'send-back' | 'destination' | 'repository'; name: string }
  | {
      kind: 'expression';
      expression: string;
      quoting: Quoting;
      /** True if `range` covers exactly the expression, on one line. */
      exact: boolean;
      /** The `instructions:` file, if it contains the expression. `range` is then that key's value. */
      file?: string;
    }
);

export interface ParseInput {
  name: string;
  personal: boolean;
  text: string;
  /** Why the file is unusable, if already determined. `text` is then only searched for triggers. */
  problem?: string;
  /** Reads the file at `path` from the repository root. `repository` is a personal automation's `repository` key. */
  read: (path: string, repository?: string) => { text: string } | { problem: string };
}
