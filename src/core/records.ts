import type { AutomationRef, Role } from '../definition/catalog.ts';
import type { Definition, Json, NotificationRule, NotifyEvent } from '../definition/types.ts';
import type { Actor, Draft, PreviousResult, Run, RunInput } from './run.ts';

export interface Chain {
  /** The id of its first run. */
  id: string;
  checkout: string | null;
  input: RunInput;
  startedBy: Actor | null;
  createdAt: number;
  /** The hash of its plan. */
  plan: string;
  /** By automation key: the number of unattended runs since a user last answered. */
  streak: Record<string, number>;
  /** By step key: the number of send-backs to that step. */
  sendBacks: Record<string, number>;
  /** By step key, for each superseded step: the id of the run to replace and the replacement's round. */
  redo: Record<string, { id: string; round: number }>;
  /** The id of the rejected run that closed the chain. */
  closedBy: string | null;
  /** For a replayed case: the results of the earlier steps, as saved with the case. */
  steps?: Record<string, PreviousResult>;
}

export interface PlannedStep extends AutomationRef {
  repository: string | null;
  on: ('finished' | 'failed')[];
  /** The lane names of each `finished-all` trigger that references the predecessor. */
  joins: string[][];
}

/** The successors of each step, by step key, at the time that a chain started. */
export type Plan = Record<string, PlannedStep[]>;

export interface AutomationState {
  paused?: boolean;
  resumedAt?: number;
  /** The time of an intentional delete or rename, so that older chains do not report the file as missing. */
  removedAt?: number;
  /** The most recently allowed version, used as the base of the diff for a new version. */
  lastAllowed?: string;
}

/** By schedule key: `anchor` is when the schedule was first seen; occurrences up to `through` are handled. */
export type ScheduleCursors = Record<string, { anchor: number; through: number }>;

export interface StoredAttachment {
  run: string;
  name: string;
  size: number;
  base64: string;
}

/** The answer history of a review since it or its previous step last changed. */
export interface ReviewStatistics {
  answers: number;
  /** For each recent answer, true if it was a fix, a send-back or a rejection. */
  corrections: boolean[];
  /** The number of runs eligible for auto-answer. Every `sample`th run is reviewed manually. */
  earned: number;
}

/** The inputs and the result of a completed run, saved for replay. */
export interface Case extends Pick<Run, 'input' | 'previous' | 'review' | 'summary' | 'fields'> {
  run: string;
  savedAt: number;
  chainInput: RunInput;
  steps: Record<string, PreviousResult>;
}

/** An automation as pushed to a team server. */
export interface PushedAutomation {
  name: string;
  text: string;
  /** The contents of the file that the `instructions` key references. */
  instructions?: string;
  named: Record<string, string>;
}

export interface Project {
  label: string;
  automations: PushedAutomation[];
  /** By automation name: the member who first pushed it. */
  creators: Record<string, string>;
}

export interface Member {
  /** By project. */
  roles: Record<string, Role>;
  /** The SHA-256 hash of each token. */
  tokens: string[];
}

/** The file contents included in a version hash, by path. */
export interface VersionedFiles {
  /** The automation file and its `instructions` file. */
  own: Record<string, string>;
  /** The repository files that the `run` command references. */
  named: Record<string, string>;
}

export interface Delivery extends Pick<NotificationRule, 'channel' | 'target'> {
  /** Stable across attempts. Ids sort in creation order. */
  id: string;
  run: string;
  automation: string;
  event: NotifyEvent;
  state: 'held' | 'pending' | 'sent' | 'failed';
  createdAt: number;
  /** A snapshot of the run at the time of the event. */
  data: Record<string, Json>;
  attempts: { at: number; ok: boolean; detail: string }[];
}

/** The start and the end of a process's output, in base64. */
export interface StoredLog {
  head: string;
  tail: string;
  /** The total output size in bytes. */
  size: number;
}

/** All stored data other than runs, by kind. A record is identified by its kind, owner and key. */
export interface Records {
  /** Owned by the chain's id. */
  chain: Chain;
  /** Keyed by step and lane run ids: the result sets that a join has consumed. */
  join: { at: number };
  /** Owned by a run's id. */
  draft: Draft;
  log: StoredLog;
  /** Exists from before a run's process is spawned until its exit is confirmed. */
  process: { automation: string; startedAt: number; seenAt: number; pid?: number };
  /** Owned by its directory: a managed worktree, removed after the chain ends. */
  worktree: { root: string; chain: string };
  /** Team server only. `project` is owned by a project id, `member` by an email address; `secrets` has no owner. */
  project: Project;
  member: Member;
  secrets: Json;
  /** Owned by a delivery id. `outbox` holds the unsent deliveries. */
  delivery: Delivery;
  outbox: { dueAt: number };
  /** Owned by their content hash, and therefore immutable. */
  definition: Definition;
  plan: Plan;
  covered: VersionedFiles;
  attachment: StoredAttachment;
  /** Owned by an automation's key. */
  automation: AutomationState;
  schedule: ScheduleCursors;
  /** Keyed by case name. */
  case: Case;
  /** Keyed by the versions of the review and its parent runs. */
  track: ReviewStatistics;
  /** Keyed by version. */
  allowed: { at: number; by: string };
  /** Keyed by delivery id: the notifications held until a version is allowed. */
  withheld: { version: string; run: string };
  /** Keyed by the sender's event id: the run that the event started. */
  receipt: { run: string };
  /** Keyed by trigger: the read position in its event source. */
  cursor: Json;
}

export type RecordKind = keyof Records;

/** The record kinds that move to the new key when an automation is renamed. */
export const AUTOMATION_RECORD_KINDS: RecordKind[] = [
  'automation',
  'schedule',
  'allowed',
  'withheld',
  'receipt',
  'cursor',
  'track',
  'case',
];
/** The record kinds that are small and immutable, and can be cached in memory. */
export const IMMUTABLE_RECORD_KINDS: RecordKind[] = ['definition', 'plan'];

export interface RecordId<K extends RecordKind = RecordKind> {
  kind: K;
  owner: string;
  key: string;
}
