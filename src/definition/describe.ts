import cronstrue from 'cronstrue';
import { formatList } from './suggest.ts';
import { DAY_GROUPS, DAY_NAMES } from './times.ts';
import type { GitHubEvent, Trigger } from './types.ts';

const DURATION_UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
  ['ms', 1],
] as const;

/** Formats `ms` in front-matter syntax, such as `1h 30m`. */
export function formatDuration(ms: number): string {
  let remainingMs = Math.round(ms);
  const parts = DURATION_UNITS.flatMap(([unit, unitMs]) => {
    const count = Math.floor(remainingMs / unitMs);
    remainingMs -= count * unitMs;
    return count > 0 ? [`${count}${unit}`] : [];
  });
  return parts.join(' ') || '0s';
}

export const GITHUB_EVENT_DESCRIPTIONS: Record<GitHubEvent, string> = {
  'pr-opened': 'a pull request is opened',
  'pr-updated': 'a pull request is updated',
  'pr-merged': 'a pull request is merged',
  'pr-labeled': 'a pull request is labeled',
  'review-requested': 'a review is requested',
  'review-received': 'a review is received',
  'issue-opened': 'an issue is opened',
  'issue-labeled': 'an issue is labeled',
  'workflow-failed': 'a workflow fails',
  'release-published': 'a release is published',
};

const formatSuffix = (preposition: string, value: string | undefined) =>
  value ? ` ${preposition} ${value}` : '';
const formatTimezoneSuffix = (timezone: string | undefined) => (timezone ? ` (${timezone})` : '');

function describeDays(days: number[]): string {
  if (days.length === 0) return 'Daily';
  const group = [...DAY_GROUPS].find(([, members]) => members.join() === days.join());
  const names = DAY_NAMES.filter((_, day) => days.includes(day)).map((name) => `${name}s`);
  return `On ${group?.[0] ?? formatList(names, 'and')}`;
}

function describeEvent(trigger: Trigger): string {
  switch (trigger.kind) {
    case 'finished':
      return `After ${trigger.automation}${formatSuffix('in', trigger.repository)}`;
    case 'failed':
      return `When ${trigger.automation} fails${formatSuffix('in', trigger.repository)}`;
    case 'finished-all':
      return `After ${formatList(trigger.automations, 'and')}`;
    case 'every':
      return `Every ${formatDuration(trigger.ms)}`;
    case 'at':
      return `${describeDays(trigger.days)} at ${formatList(trigger.times, 'and')}${formatTimezoneSuffix(trigger.timezone)}`;
    case 'cron':
      try {
        return (
          cronstrue.toString(trigger.pattern, { use24HourTimeFormat: true }) +
          formatTimezoneSuffix(trigger.timezone)
        );
      } catch {
        return `On the schedule ${trigger.pattern}${formatTimezoneSuffix(trigger.timezone)}`;
      }
    case 'webhook':
      return `On a webhook (${trigger.scheme})`;
    case 'git':
      return `On a git ${trigger.event}${formatSuffix('matching', formatList(trigger.match, 'or'))}`;
    case 'changed':
      return `When ${formatList(trigger.globs, 'or')} changes`;
    case 'task':
      return `When the task "${trigger.task}" ends`;
    case 'github':
      return `When ${GITHUB_EVENT_DESCRIPTIONS[trigger.event]} on GitHub${formatSuffix('in', trigger.repository)}`;
  }
}

export function describeTrigger(trigger: Trigger): string {
  return describeEvent(trigger) + (trigger.if === undefined ? '' : `, if ${trigger.if}`);
}
