import { type GitHubClient, GitHubError } from './api-client.ts';
import type { EventPayload, GitHubTrigger, PolledEvent, PullRequestHeads } from './events.ts';
import * as schemas from './schemas.ts';
import type { Issue, IssueEvent, PullRequest } from './schemas.ts';

/** Workflow runs are listed by start time, which can be long before they end. */
const MAX_WORKFLOW_DURATION_MS = 24 * 3_600_000;
const FAILURE_CONCLUSIONS = ['failure', 'timed_out'];

interface FeedContext {
  api: GitHubClient;
  /** Events before this time are not needed. */
  since: number;
  heads: PullRequestHeads | undefined;
}

type Feed = (context: FeedContext) => Promise<{ events: PolledEvent[]; heads?: PullRequestHeads }>;

/** Returns NaN if `text` is absent, so that every comparison with the result is false. */
const parseTimestamp = (text: string | null | undefined): number => Date.parse(text ?? '');

const toIssuePayload = ({ number, title, body, html_url, user, labels }: Issue): EventPayload => ({
  number,
  title,
  author: user?.login ?? null,
  html_url,
  body: body ?? '',
  labels: labels.flatMap((label) => (typeof label === 'string' ? label : (label.name ?? []))),
});

const toPullPayload = (pull: PullRequest): EventPayload => ({
  ...toIssuePayload(pull),
  branch: pull.head.ref,
  base: pull.base.ref,
  sha: pull.head.sha,
  draft: pull.draft ?? false,
});

async function listUpdatedPulls({ api, since }: FeedContext): Promise<PullRequest[]> {
  const isRecent = (pull: PullRequest): boolean => parseTimestamp(pull.updated_at) >= since;
  return (await api.list('pulls?state=all&sort=updated&direction=desc', schemas.pulls, isRecent)).filter(
    isRecent,
  );
}

/**
 * Returns an error handler for resources that may be missing, such as a deleted pull request or the user of an app
 * token.
 */
const ignoreStatuses = (statuses: number[]) => (error: unknown) => {
  if (error instanceof GitHubError && statuses.includes(error.status)) return undefined;
  throw error;
};

const getViewerLogin = async (api: GitHubClient): Promise<string | undefined> =>
  (await api.get('/user', schemas.user).catch(ignoreStatuses([403, 404])))?.login;

/** Reads the event log shared by issues and pull requests. Skips an event if `getDetails` returns undefined. */
async function listIssueEvents(
  { api, since }: FeedContext,
  eventName: string,
  itemType: 'issue' | 'pull',
  getDetails: (event: IssueEvent) => Partial<EventPayload> | undefined,
): Promise<PolledEvent[]> {
  const isRecent = (event: IssueEvent): boolean => parseTimestamp(event.created_at) >= since;
  const events: PolledEvent[] = [];
  for (const event of (await api.list('issues/events', schemas.issueEvents, isRecent)).toReversed()) {
    const { issue } = event;
    if (
      event.event !== eventName ||
      !isRecent(event) ||
      !issue ||
      (itemType === 'pull') !== (issue.pull_request !== undefined)
    )
      continue;
    const details = getDetails(event);
    if (!details) continue;
    const pull =
      itemType === 'pull'
        ? await api.get(`pulls/${issue.number}`, schemas.pull).catch(ignoreStatuses([404, 410]))
        : undefined;
    if (itemType === 'pull' && !pull) continue;
    const subject = Object.assign(
      pull ? toPullPayload(pull) : toIssuePayload(issue),
      { actor: event.actor?.login ?? null },
      details,
    );
    events.push({ id: String(event.id), at: parseTimestamp(event.created_at), subject });
  }
  return events;
}

const createLabeledFeed =
  (itemType: 'issue' | 'pull'): Feed =>
  async (context) => ({
    events: await listIssueEvents(context, 'labeled', itemType, ({ label }) => ({
      label: label?.name ?? '',
    })),
  });

const listPullEvents = async (
  context: FeedContext,
  timestampField: 'created_at' | 'merged_at',
): Promise<PolledEvent[]> =>
  (await listUpdatedPulls(context)).toReversed().map((pull) => ({
    id: String(pull.number),
    at: parseTimestamp(pull[timestampField]),
    subject: toPullPayload(pull),
  }));

/** The feed of each event kind. A feed may return events older than `since`. */
export const FEEDS: Record<GitHubTrigger['event'], Feed> = {
  /**
   * A skipped draft fires when it is marked ready for review. Both events have the same id, so it fires only once.
   */
  async 'pr-opened'(context) {
    const opened = await listPullEvents(context, 'created_at');
    const ready = await listIssueEvents(context, 'ready_for_review', 'pull', () => ({})).catch(
      ignoreStatuses([403]),
    );
    return {
      events: [
        ...opened,
        ...(ready ?? []).map((event) => ({ ...event, id: JSON.stringify(event.subject.number) })),
      ],
    };
  },

  async 'pr-updated'({ api, heads }) {
    const openPulls = await api.list('pulls?state=open&sort=created&direction=desc', schemas.pulls);
    const events = openPulls.flatMap((pull) => {
      const before = heads?.[pull.number];
      if (before === undefined || before === pull.head.sha) return [];
      const id = `${pull.number}:${before}:${pull.head.sha}`;
      return { id, at: parseTimestamp(pull.updated_at), subject: { ...toPullPayload(pull), before } };
    });
    return { events, heads: Object.fromEntries(openPulls.map((pull) => [pull.number, pull.head.sha])) };
  },

  'pr-merged': async (context) => ({ events: await listPullEvents(context, 'merged_at') }),
  'pr-labeled': createLabeledFeed('pull'),
  'issue-labeled': createLabeledFeed('issue'),

  async 'review-requested'(context) {
    const viewerLogin = await getViewerLogin(context.api);
    const teams = await context.api.list('/user/teams', schemas.teams).catch(ignoreStatuses([403, 404]));
    const events = await listIssueEvents(context, 'review_requested', 'pull', (event) => {
      const { requested_reviewer: reviewer, requested_team: team } = event;
      const isForViewer =
        viewerLogin === undefined ||
        reviewer?.login === viewerLogin ||
        teams?.some(({ id }) => id === team?.id);
      return isForViewer ? { reviewer: reviewer?.login ?? team?.slug ?? null } : undefined;
    });
    return { events };
  },

  async 'review-received'(context) {
    const viewerLogin = await getViewerLogin(context.api);
    const events: PolledEvent[] = [];
    for (const pull of await listUpdatedPulls(context)) {
      const reviews = await context.api
        .list(`pulls/${pull.number}/reviews`, schemas.reviews)
        .catch(ignoreStatuses([404, 410]));
      // An author's reply to a comment is listed as a review.
      for (const review of reviews?.filter(({ user }) => user?.login !== pull.user?.login) ?? []) {
        const { id, user, body, state, html_url, submitted_at } = review;
        const reviewDetails = {
          reviewer: user?.login ?? null,
          state: state.toLowerCase(),
          body: body ?? '',
          html_url,
        };
        const isForeign = viewerLogin !== undefined && pull.user?.login !== viewerLogin;
        events.push({
          id: String(id),
          at: parseTimestamp(submitted_at),
          subject: { ...toPullPayload(pull), ...reviewDetails },
          isForeign,
        });
      }
    }
    return { events };
  },

  async 'issue-opened'({ api, since }) {
    const route = 'issues?state=all&sort=created&direction=desc';
    const issues = await api.list(
      route,
      schemas.issues,
      (lastItem) => parseTimestamp(lastItem.created_at) >= since,
    );
    const events = issues
      .filter((issue) => !issue.pull_request)
      .map((issue) => ({
        id: String(issue.number),
        at: parseTimestamp(issue.created_at),
        subject: toIssuePayload(issue),
      }));
    return { events: events.reverse() };
  },

  async 'workflow-failed'({ api, since }) {
    const events: PolledEvent[] = [];
    for (const status of FAILURE_CONCLUSIONS) {
      const route = `actions/runs?status=${status}`;
      const runs = await api.list(
        route,
        schemas.workflowRuns,
        (lastItem) => parseTimestamp(lastItem.created_at) >= since - MAX_WORKFLOW_DURATION_MS,
      );
      for (const run of runs.filter(({ conclusion }) => conclusion === status)) {
        const workflow = run.name ?? 'A workflow';
        const subject = {
          title: `${workflow} failed: ${run.display_title ?? run.head_sha}`,
          author: run.actor?.login ?? null,
          html_url: run.html_url,
          workflow,
          workflowFile: run.path?.split('@', 1)[0]?.split('/').at(-1) ?? '',
          branch: run.head_branch ?? null,
          sha: run.head_sha,
          conclusion: status,
          id: run.id,
        };
        events.push({ id: `${run.id}:${run.run_attempt ?? 1}`, at: parseTimestamp(run.updated_at), subject });
      }
    }
    return { events };
  },

  async 'release-published'({ api, since }) {
    const releases = await api.list(
      'releases',
      schemas.releases,
      (lastItem) => lastItem.draft || parseTimestamp(lastItem.published_at) >= since,
    );
    const events = releases
      .filter(({ draft }) => !draft)
      .map(
        ({
          id,
          name,
          body,
          tag_name: tag,
          target_commitish: branch,
          html_url,
          author,
          prerelease,
          published_at,
        }) => ({
          id: String(id),
          at: parseTimestamp(published_at),
          subject: {
            title: name || tag,
            author: author?.login ?? null,
            html_url,
            body: body ?? '',
            tag,
            branch,
            prerelease,
          },
        }),
      );
    return { events: events.reverse() };
  },
};
