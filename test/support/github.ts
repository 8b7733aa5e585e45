import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const PAGE_SIZE = 3;

/** GitHub timestamps have one-second resolution. */
export const createTimestamp = (offsetMs = 0) =>
  new Date(Date.now() + offsetMs).toISOString().replace(/\.\d+/, '');

export const buildIssue = (number: number, overrides = {}) => ({
  id: 1000 + number,
  number,
  state: 'open',
  title: `Number ${number}`,
  body: null,
  html_url: `https://github.com/acme/app/issues/${number}`,
  user: { login: 'developer' },
  labels: [],
  created_at: createTimestamp(),
  updated_at: createTimestamp(),
  ...overrides,
});

export const buildPullRequest = (number: number, overrides = {}) =>
  buildIssue(number, {
    html_url: `https://github.com/acme/app/pull/${number}`,
    head: { ref: 'topic', sha: 'a'.repeat(40) },
    base: { ref: 'main', sha: 'b'.repeat(40) },
    draft: false,
    merged_at: null,
    ...overrides,
  });

/**
 * Starts a loopback mock of GitHub's list endpoints for acme/app, with ETags and small pages. `data` lists are
 * ordered oldest first.
 */
export async function startGitHub() {
  const data = { pulls: [], issues: [], events: [], reviews: [], runs: [], releases: [] };
  const requests: { url: string; token: string; status: number; at: number }[] = [];
  const github = {
    data,
    requests,
    url: '',
    /** Returns a status and headers to override the response, or 'drop' to close the connection. */
    interceptRequest: (_url: URL): [number, Record<string, string>?] | 'drop' | undefined => undefined,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };

  function resolveRoute({ pathname, searchParams: query }: URL) {
    const route = pathname.replace('/repos/acme/app/', '');
    const [, number, reviews] = /^pulls\/(\d+)(\/reviews)?$/.exec(route) ?? [];
    if (reviews) return data.reviews.filter((review) => review.pull_request_url.endsWith(`/${number}`));
    if (number) return data.pulls.find((pullRequest) => pullRequest.number === Number(number));
    const sortKey = `${query.get('sort')}_at`;
    const filterAndSort = (items) =>
      items
        .filter(({ state }) => ['all', state].includes(query.get('state')))
        .toSorted((a, b) => a[sortKey].localeCompare(b[sortKey]))
        .toReversed();
    return {
      '/user': () => ({ login: 'developer' }),
      '/user/teams': () => [{ id: 7, slug: 'core' }],
      pulls: () => filterAndSort(data.pulls),
      issues: () =>
        filterAndSort([
          ...data.issues,
          ...data.pulls.map((pullRequest) => ({ ...pullRequest, pull_request: {} })),
        ]),
      'issues/events': () => data.events.toReversed(),
      'actions/runs': () => data.runs.filter((run) => run.conclusion === query.get('status')).toReversed(),
      releases: () => data.releases.toReversed(),
    }[route]?.();
  }

  const server = createServer((request, response) => {
    const url = new URL(request.url, github.url);
    const sendResponse = (status, headers = {}, body = '{"message":"No"}') => {
      requests.push({ url: request.url, token: request.headers.authorization, status, at: Date.now() });
      response
        .writeHead(status, { 'content-type': 'application/json', 'x-poll-interval': '1', ...headers })
        .end(body);
    };
    const override = github.interceptRequest(url);
    if (override === 'drop') return void request.socket.destroy();
    if (override) return sendResponse(...override);
    let payload = resolveRoute(url);
    if (!payload) return sendResponse(404);
    const headers: Record<string, string> = {};
    if (Array.isArray(payload)) {
      const [page, total_count] = [Number(url.searchParams.get('page') ?? 1), payload.length];
      url.searchParams.set('page', String(page + 1));
      if (total_count > page * PAGE_SIZE) headers.link = `<${url.href}>; rel="next"`;
      payload = payload.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
      if (url.pathname.endsWith('/runs')) payload = { total_count, workflow_runs: payload };
    }
    const body = JSON.stringify(payload);
    headers.etag = `W/"${createHash('sha256').update(body).digest('hex')}"`;
    sendResponse(request.headers['if-none-match'] === headers.etag ? 304 : 200, headers, body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  github.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return github;
}
