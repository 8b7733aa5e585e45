import { normalizeName } from '../../../definition/catalog.ts';
import type { Json } from '../../../definition/types.ts';
import { matchesGlobs } from '../git/events.ts';
import type { TriggerByKind } from '../subscriptions.ts';

export type GitHubTrigger = TriggerByKind<'github'>;

/** The value of a run's `input.event`, and the input of the trigger's filters. */
export type EventPayload = {
  title: string;
  author: string | null;
  html_url: string;
  labels?: string[];
  /** The label that was added. */
  label?: string;
  branch?: string | null;
  /** The target branch of a pull request. */
  base?: string;
  draft?: boolean;
  workflow?: string;
  workflowFile?: string;
} & Record<string, Json>;

export interface PolledEvent {
  id: string;
  at: number;
  subject: EventPayload;
  /** True for another user's pull request, which matches only a trigger with an `author` filter. */
  isForeign?: boolean;
}

/** The head commit of each open pull request, by number. */
export type PullRequestHeads = Record<string, string>;

/** The read position of one automation for one event kind. */
export type PollCursor = {
  /** When the trigger was first seen. */
  since: number;
  through: number;
  /** Keys of the processed events in the overlap window. */
  seen: string[];
  heads?: PullRequestHeads;
};

/** GitHub can list an event late, so each poll overlaps the previous one by this duration. */
export const POLL_OVERLAP_MS = 5 * 60_000;

/**
 * Returns the time of the oldest event that can still fire, rounded down because GitHub's timestamps are whole
 * seconds.
 */
export const getWindowStart = ({ since, through }: PollCursor, resumedAt: number): number =>
  Math.floor(Math.max(since, resumedAt, through - POLL_OVERLAP_MS) / 1000) * 1000;

/** Returns the unseen `polledEvents`, oldest first, and the cursor after a poll at `polledAt`. */
export function advanceCursor(
  cursor: PollCursor,
  polledEvents: PolledEvent[],
  resumedAt: number,
  polledAt: number,
) {
  const eventsInWindow = polledEvents
    .filter(({ at }) => at >= getWindowStart(cursor, resumedAt))
    .sort((a, b) => a.at - b.at);
  const eventsByKey = new Map(eventsInWindow.map((event) => [`${event.at} ${event.id}`, event]));
  const nextCursor = { ...cursor, through: Math.max(cursor.through, polledAt) };
  const seenKeys = new Set(cursor.seen);
  const seen = [...new Set([...seenKeys, ...eventsByKey.keys()])].filter(
    (eventKey) => parseInt(eventKey) >= getWindowStart(nextCursor, 0),
  );
  return {
    newEvents: [...eventsByKey].flatMap(([eventKey, event]) => (seenKeys.has(eventKey) ? [] : event)),
    cursor: { ...nextCursor, seen },
  };
}

const matchesFilter = (expected: string[], actual: (string | null | undefined)[] | undefined): boolean =>
  expected.length === 0 ||
  actual === undefined ||
  actual.some((name) => name && expected.map(normalizeName).includes(normalizeName(name)));

/** A filter that does not apply to an event, such as `workflow` for an issue, is ignored. */
export function matchesTrigger(trigger: GitHubTrigger, { subject, isForeign }: PolledEvent): boolean {
  const { author, label, labels, workflow, workflowFile, draft } = subject;
  const branch = subject.base ?? subject.branch;
  const authors = trigger.author.map((login) => login.replace(/^@/, ''));
  return (
    (trigger.drafts || !draft) &&
    (!isForeign || authors.length > 0) &&
    matchesFilter(authors, [author, author?.replace(/\[bot\]$/, '')]) &&
    matchesFilter(trigger.label, label === undefined ? labels : [label]) &&
    matchesFilter(trigger.workflow, workflow === undefined ? undefined : [workflow, workflowFile]) &&
    (branch === undefined ||
      trigger.branch.length === 0 ||
      (branch !== null && matchesGlobs(trigger.branch, branch)))
  );
}
