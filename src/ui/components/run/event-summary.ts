import type { Json } from '../../../definition/types.ts';

export interface EventSummary {
  title: string | undefined;
  properties: Record<string, string>;
}

const MAX_LISTED_ITEMS = 20;

function getValueAtPath(root: Json | undefined, path: string): Json | undefined {
  return path
    .split('.')
    .reduce(
      (value, key) => (value && typeof value === 'object' && !Array.isArray(value) ? value[key] : undefined),
      root,
    );
}

function formatValue(value: Json | undefined): string | undefined {
  if (typeof value === 'number') return String(value);
  if (typeof value === 'string') return value || undefined;
  if (!Array.isArray(value)) return undefined;
  const names = value.flatMap(
    (item) =>
      formatValue(
        getValueAtPath(item, 'name') ?? getValueAtPath(item, 'title') ?? getValueAtPath(item, 'path') ?? item,
      ) ?? [],
  );
  const overflow = names.length > MAX_LISTED_ITEMS ? [`and ${names.length - MAX_LISTED_ITEMS} more`] : [];
  return [...names.slice(0, MAX_LISTED_ITEMS), ...overflow].join('\n') || undefined;
}

/** Payload keys that hold the subject of an event. The fallback is the event itself. */
const SUBJECT_KEYS = [
  'pull_request',
  'merge_request',
  'issue',
  'discussion',
  'release',
  'workflow_run',
  'object_attributes',
  'head_commit',
];

/** Candidate paths for each property in GitHub, GitLab, Jira and local trigger payloads. `~` is the subject. */
const TITLE_PATHS =
  '~.title ~.fields.summary ~.display_title ~.name ~.tag_name ~.message ~.subject title subject';
const PROPERTY_PATHS = {
  Type: 'action object_attributes.action webhookEvent object_kind event type kind',
  Author: `comment.user.login comment.author.displayName review.user.login ~.user.login ~.author.login
    ~.actor.login sender.login user.displayName user.name user_name pusher.name ~.author.name ~.author`,
  Link: 'comment.html_url review.html_url ~.html_url object_attributes.url compare html_url ~.url',
  Reviewer: 'reviewer',
  Repository: 'repository.full_name project.path_with_namespace repository',
  Issue: 'issue.key',
  Tag: '~.tag_name tag',
  Branch: '~.head.ref ~.head_branch ~.source_branch branch ref',
  Commit: 'commit sha',
  Labels: '~.labels labels',
  Files: 'files',
  Task: 'task',
  'Exit code': 'exitCode',
};

/** Derives the issue's web URL from its REST API URL, the only one that Jira sends. */
function getJiraIssueUrl(event: Json): string | undefined {
  const baseUrl = /^(https?:\/\/.+?)\/rest\/api\//.exec(
    formatValue(getValueAtPath(event, 'issue.self')) ?? '',
  )?.[1];
  const key = formatValue(getValueAtPath(event, 'issue.key'));
  return baseUrl && key && `${baseUrl}/browse/${encodeURIComponent(key)}`;
}

/** Extracts the title and main properties of `event`. Both are empty for an unrecognized payload. */
export function summarizeEvent(event: Json): EventSummary {
  const subject = SUBJECT_KEYS.map((key) => getValueAtPath(event, key)).find(Boolean) ?? event;
  const findFirstValue = (paths: string) =>
    paths
      .split(/\s+/)
      .map((path) =>
        formatValue(
          path.startsWith('~.') ? getValueAtPath(subject, path.slice(2)) : getValueAtPath(event, path),
        ),
      )
      .find((text) => text !== undefined);
  const scheduledAt = findFirstValue('scheduledAt');
  const properties = {
    ...Object.fromEntries(
      Object.entries(PROPERTY_PATHS).map(([name, paths]) => [name, findFirstValue(paths)]),
    ),
    Link: getJiraIssueUrl(event) ?? findFirstValue(PROPERTY_PATHS.Link),
    'Scheduled for': scheduledAt && new Date(scheduledAt).toLocaleString(),
    'Missed occurrences': getValueAtPath(event, 'missed') ? findFirstValue('missed') : undefined,
  };
  return {
    title: findFirstValue(TITLE_PATHS)?.split('\n')[0],
    properties: Object.fromEntries(
      Object.entries(properties).flatMap(([name, value]) => (value ? [[name, value]] : [])),
    ),
  };
}
