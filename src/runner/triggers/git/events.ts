import { createHash } from 'node:crypto';
import picomatch from 'picomatch/posix.js';
import type { TriggerByKind } from '../subscriptions.ts';

type GitEventKind = TriggerByKind<'git'>['event'];

export type Commit = { sha: string; author: string; email: string; message: string };

/** An entry of HEAD's reflog. */
export interface ReflogEntry extends Commit {
  at: number;
  /** The reflog subject, such as "commit (amend): Fix". */
  action: string;
}

export interface Tag extends Commit {
  name: string;
  /** The tag's object id, which equals `sha` unless the tag is annotated. */
  object: string;
  /** The creation time of an annotated tag, or the commit time of a lightweight tag. */
  at: number;
  isFetched: boolean;
}

export type GitEvent = Commit & {
  event: GitEventKind;
  title: string;
  branch: string | null;
  tag?: string;
  /** The previous branch, for a checkout event. */
  from?: string;
  /** The number of missed events that this event represents after a catch-up. */
  missed?: number;
};

/** A merge commit is one event that matches both the `commit` and the `merge` kind. */
export interface DetectedGitEvent {
  kinds: GitEventKind[];
  event: GitEvent;
}

/**
 * Reflog entries have no ids, and identical ones can share a timestamp, so a position is identified by consecutive
 * entries.
 */
const FINGERPRINT_ENTRY_COUNT = 8;
export const MAX_TAG_EVENTS = 10;

const REFLOG_ACTION_PATTERNS: [RegExp, GitEventKind[]][] = [
  [/^commit \(merge\):/, ['merge', 'commit']],
  [/^(?:commit(?: \([\w-]+\))?|cherry-pick|revert|am):/, ['commit']],
  [/^(?:merge|pull)\b[^(]*?: (?:Fast-forward|Merge made)/, ['merge']],
  [/^pull\b.*\(finish\): returning/, ['merge']],
];

const getFirstLine = (text: string): string => text.split('\n', 1)[0] ?? '';
const floorToSecond = (timeMs: number): number => timeMs - (timeMs % 1000);

/** Returns a hash that identifies the position of `log[startIndex]`. `log` is sorted newest first. */
export function getReflogFingerprint(log: ReflogEntry[], startIndex = 0): string {
  const entries = log
    .slice(startIndex, startIndex + FINGERPRINT_ENTRY_COUNT)
    .map(({ at, sha, action }) => [at, sha, action]);
  return createHash('sha256').update(JSON.stringify(entries)).digest('base64url').slice(0, 16);
}

/**
 * Returns the entries after the fingerprint `mark`, newest first. Falls back to the time `at` if git has expired the
 * fingerprinted entries.
 */
export function listEntriesAfter(
  log: ReflogEntry[],
  { mark, at }: { mark: string; at: number },
): ReflogEntry[] {
  const endIndex = log.findIndex((_, startIndex) => getReflogFingerprint(log, startIndex) === mark);
  return endIndex >= 0 ? log.slice(0, endIndex) : log.filter((entry) => entry.at > at);
}

const parseBranchSwitch = ({ action }: ReflogEntry) =>
  /^checkout: moving from (?<from>\S+) to (?<to>\S+)$/.exec(action)?.groups;

/** Converts reflog `entries` to events, oldest first. Rebase steps and resets produce no events. */
export function detectHeadEvents(entries: ReflogEntry[], currentBranch: string | null): DetectedGitEvent[] {
  let branch = entries.map(parseBranchSwitch).find(Boolean)?.to ?? currentBranch;
  const detectedEvents: DetectedGitEvent[] = [];
  for (const entry of entries) {
    const { action, at: _, ...commit } = entry;
    const { from, to } = parseBranchSwitch(entry) ?? {};
    if (from !== undefined && to !== undefined) {
      const event = { ...commit, event: 'checkout', title: `Switched to ${to}`, branch: to, from } as const;
      if (from !== to) detectedEvents.push({ kinds: ['checkout'], event });
      branch = from;
    }
    const kinds = REFLOG_ACTION_PATTERNS.find(([pattern]) => pattern.test(action))?.[1] ?? [];
    const [event] = kinds;
    if (event)
      detectedEvents.push({
        kinds,
        event: { ...commit, event, title: getFirstLine(commit.message), branch },
      });
  }
  return detectedEvents.reverse();
}

/** Returns the tags that were created or moved relative to `seenTags`, oldest first. */
export function findNewTags(tags: Tag[], seenTags: Map<string, string>, since: number): Tag[] {
  const changedTags = tags.filter(({ name, object }) => seenTags.get(name) !== object);
  // A lightweight tag has no date, so one on an old commit counts as new only if it was created manually in this
  // clone.
  const isCreatedLocally = (tag: Tag): boolean =>
    tag.object === tag.sha && !tag.isFetched && changedTags.length <= MAX_TAG_EVENTS;
  return changedTags
    .filter((tag) => tag.at >= floorToSecond(since) || isCreatedLocally(tag))
    .sort((a, b) => a.at - b.at);
}

export function toTagEvent(
  { name, sha, author, email, message }: Tag,
  branch: string | null,
): DetectedGitEvent {
  return {
    kinds: ['tag'],
    event: { event: 'tag', title: `Tag ${name}`, tag: name, branch, sha, author, email, message },
  };
}

export const matchesGlobs = (globs: string[], name: string): boolean => {
  const excluded = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const included = globs.filter((glob) => !glob.startsWith('!')).map((glob) => (glob === '*' ? '**' : glob));
  return picomatch(included.length > 0 ? included : '**', { dot: true, ignore: excluded })(name);
};

export const filterMatchingTriggers = (
  triggers: TriggerByKind<'git'>[],
  { kinds, event }: DetectedGitEvent,
): TriggerByKind<'git'>[] =>
  triggers.filter(
    (trigger) =>
      kinds.includes(trigger.event) && matchesGlobs(trigger.match, event.tag ?? event.branch ?? 'HEAD'),
  );

/** Keeps only the last missed event of each kind, because only it reflects the current state. */
export function collapseMissedEvents(detectedEvents: DetectedGitEvent[]): DetectedGitEvent[] {
  return detectedEvents.flatMap((detectedEvent) => {
    const sameKindEvents = detectedEvents.filter(({ event }) => event.event === detectedEvent.event.event);
    if (sameKindEvents.at(-1) !== detectedEvent) return [];
    return { ...detectedEvent, event: { ...detectedEvent.event, missed: sameKindEvents.length } };
  });
}
