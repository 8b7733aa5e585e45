import * as z from 'zod/mini';
import { getErrorMessage } from '../../../core/errors.ts';
import type { RepositoryAccess } from './access.ts';

const DEFAULT_INTERVAL_MS = 60_000;
const REQUEST_TIMEOUT_MS = 30_000;
const PAGE_SIZE = 100;

/** An error whose message is shown to the user. */
export class GitHubError extends Error {
  readonly status: number;

  constructor(message: string, status = 0) {
    super(message);
    this.status = status;
  }
}

interface Page<T = unknown> {
  body: T;
  hasNext: boolean;
  etag: string | null;
}

/**
 * Returns the time at which requests may resume if the response indicates a rate limit. `now` and the result use the
 * server's clock.
 */
export function getRateLimitResetTime(
  status: number,
  headers: Headers,
  text: string,
  now: number,
): number | undefined {
  const isRejected = status === 403 || status === 429;
  const retryAfterSeconds = Number(headers.get('retry-after'));
  if (retryAfterSeconds > 0) return now + retryAfterSeconds * 1000;
  if (headers.get('x-ratelimit-remaining') === '0')
    return Math.max(Number(headers.get('x-ratelimit-reset')) * 1000 || 0, now + 1000);
  return status === 429 || (isRejected && /rate limit/i.test(text)) ? now + DEFAULT_INTERVAL_MS : undefined;
}

function describeHttpError(status: number, repository: string): string {
  if (status === 401)
    return 'GitHub rejected the token: it has expired or was revoked. Sign in again, or renew GH_TOKEN.';
  if (status === 403) return `The GitHub token lacks the permission to read this event from ${repository}.`;
  if (status === 404) return `GitHub repository ${repository} was not found, or the token cannot access it.`;
  return `GitHub responded with status ${status}. The request will be retried.`;
}

/** Sends conditional GET requests. Each route is requested at most once per poll. */
export class GitHubClient {
  intervalMs = DEFAULT_INTERVAL_MS;
  blockedUntil = 0;
  /** The server time of the first response in the current poll. */
  pollServerTime: number | undefined;
  private readonly access: RepositoryAccess;
  private readonly shutdownController = new AbortController();
  private readonly cache = new Map<string, Page>();
  private readonly pollRequests = new Map<string, Promise<Page>>();

  constructor(access: RepositoryAccess) {
    this.access = access;
  }

  beginPoll(): void {
    for (const route of this.cache.keys()) if (!this.pollRequests.has(route)) this.cache.delete(route);
    this.pollRequests.clear();
    this.pollServerTime = undefined;
  }

  close(): void {
    this.shutdownController.abort();
  }

  /** A `route` without a leading slash is relative to the repository. */
  async get<T>(route: string, schema: z.ZodMiniType<T>): Promise<T> {
    return (await this.getPage(route, schema)).body;
  }

  /**
   * Reads pages while `shouldContinue` accepts the last item. Pages are requested by number, so a response never
   * controls the URL.
   */
  async list<T>(
    route: string,
    schema: z.ZodMiniType<T[]>,
    shouldContinue: (lastItem: T) => boolean = () => true,
  ): Promise<T[]> {
    const items: T[] = [];
    for (let pageNumber = 1; ; pageNumber++) {
      const pageRoute = `${route}${route.includes('?') ? '&' : '?'}per_page=${PAGE_SIZE}&page=${pageNumber}`;
      const { body, hasNext } = await this.getPage(pageRoute, schema);
      items.push(...body);
      const lastItem = body.at(-1);
      if (!hasNext || lastItem === undefined || !shouldContinue(lastItem)) return items;
    }
  }

  private getPage<T>(route: string, schema: z.ZodMiniType<T>): Promise<Page<T>> {
    const page = this.pollRequests.get(route) ?? this.fetchPage(route, schema);
    this.pollRequests.set(route, page);
    return page as Promise<Page<T>>;
  }

  private async fetchPage(route: string, schema: z.ZodMiniType): Promise<Page> {
    this.throwIfRateLimited();
    const cached = this.cache.get(route);
    const { status, headers, text } = await this.sendRequest(route, cached?.etag);
    const serverTime = Date.parse(headers.get('date') ?? '') || Date.now();
    this.pollServerTime ??= serverTime;
    const intervalSeconds = Number(headers.get('x-poll-interval'));
    if (intervalSeconds > 0) this.intervalMs = Math.max(intervalSeconds, 1) * 1000;
    const resetTime = getRateLimitResetTime(status, headers, text, serverTime);
    if (resetTime !== undefined) this.blockedUntil = Date.now() + resetTime - serverTime;

    if (status === 304 && cached) return cached;
    if (status !== 200) {
      this.throwIfRateLimited();
      throw new GitHubError(describeHttpError(status, this.access.repository), status);
    }
    try {
      const hasNext = headers.get('link')?.includes('rel="next"') === true;
      const page = { body: z.parse(schema, JSON.parse(text)), hasNext, etag: headers.get('etag') };
      this.cache.set(route, page);
      return page;
    } catch {
      throw new GitHubError(`The response from ${this.access.api} is not a valid GitHub API response.`);
    }
  }

  private throwIfRateLimited(): void {
    if (this.blockedUntil <= Date.now()) return;
    const time = new Date(this.blockedUntil).toTimeString().slice(0, 5);
    throw new GitHubError(
      `GitHub's rate limit is exceeded until ${time}. Missed events will be processed then.`,
    );
  }

  private async sendRequest(route: string, etag: string | null | undefined) {
    const { api, token, repository } = this.access;
    // A signal combined with the long-lived shutdown signal would be retained for as long as that one.
    const abortController = new AbortController();
    const abortRequest = (): void => abortController.abort(new Error('request timed out'));
    const timer = setTimeout(abortRequest, REQUEST_TIMEOUT_MS);
    this.shutdownController.signal.addEventListener('abort', abortRequest);
    try {
      this.shutdownController.signal.throwIfAborted();
      const response = await fetch(`${api}${route.startsWith('/') ? '' : `/repos/${repository}/`}${route}`, {
        headers: {
          accept: 'application/vnd.github+json',
          authorization: `Bearer ${token}`,
          'user-agent': 'yourturn',
          'x-github-api-version': '2022-11-28',
          ...(etag ? { 'if-none-match': etag } : {}),
        },
        signal: abortController.signal,
      });
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (error) {
      const cause = getErrorMessage((error as Error).cause ?? error) || 'no connection';
      throw new GitHubError(
        `GitHub cannot be reached (${cause}). Missed events will be processed after reconnecting.`,
      );
    } finally {
      clearTimeout(timer);
      this.shutdownController.signal.removeEventListener('abort', abortRequest);
    }
  }
}
