import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { buildTriggeredStep, createWatchedProject, waitForEvents } from '../support/events.ts';
import { buildIssue, buildPullRequest, createTimestamp, startGitHub } from '../support/github.ts';
import { collectOutput, createTestEnvironment, waitUntil } from '../support/test-environment.ts';

const TOKEN = 'ghp_fromTheShell';
const HOUR_OLD_TIMESTAMPS = {
  created_at: createTimestamp(-3_600_000),
  updated_at: createTimestamp(-3_600_000),
};

describe('GitHub trigger', () => {
  let testEnv, github;
  const originalEnv = process.env;
  beforeEach(async () => {
    github = await startGitHub();
    // Connections opened by the test process also send its environment to the runner.
    process.env = { ...originalEnv, GITHUB_API_URL: github.url, GH_TOKEN: '', GITHUB_TOKEN: '' };
    testEnv = createTestEnvironment();
    testEnv.env.GH_TOKEN = TOKEN;
  });
  afterEach(async () => {
    await testEnv.close();
    github.close();
    process.env = originalEnv;
  });
  const createGitHubProject = (automations) =>
    createWatchedProject(testEnv, automations, { origin: 'git@github.com:acme/app.git' });
  const waitForEventNumbers = async (repo, name, count) =>
    (await waitForEvents(testEnv, repo, name, count)).map((event) => event.number);
  const waitForNotice = (repo, pattern) =>
    waitUntil(async () => assert.match(JSON.stringify(await testEnv.runCliJson(repo, 'list')), pattern));
  const waitForNotModifiedPoll = () => {
    const startIndex = github.requests.length;
    return waitUntil(() => github.requests.slice(startIndex).some(({ status }) => status === 304));
  };

  it('fires each of the ten event types once, and ignores events older than the trigger', async () => {
    const { data } = github;
    data.pulls.push(buildPullRequest(1, HOUR_OLD_TIMESTAMPS), buildPullRequest(2, HOUR_OLD_TIMESTAMPS));
    data.issues.push(buildIssue(3, HOUR_OLD_TIMESTAMPS));
    const { repo } = await createGitHubProject({
      all: buildTriggeredStep(
        'github: [pr-opened, pr-updated, pr-merged, pr-labeled, review-requested, review-received]',
        'github: [issue-opened, issue-labeled, workflow-failed, release-published, pr-opened]',
      ),
    });
    await waitForNotModifiedPoll();
    const html_url = 'https://github.com/acme/app';
    const addIssueEvent = (event, subject, overrides = {}) =>
      data.events.push({
        id: data.events.length + 1,
        event,
        created_at: createTimestamp(),
        actor: null,
        issue: subject,
        ...overrides,
      });
    const buildPullRequestIssue = (number) => buildIssue(number, { pull_request: {} });
    Object.assign(data.pulls[0], {
      updated_at: createTimestamp(),
      head: { ref: 'topic', sha: 'c'.repeat(40) },
    });
    Object.assign(data.pulls[1], {
      updated_at: createTimestamp(),
      merged_at: createTimestamp(),
      state: 'closed',
    });
    data.pulls.push(buildPullRequest(4), buildPullRequest(6, { draft: true }));
    data.issues.push(buildIssue(5));
    addIssueEvent('labeled', buildPullRequestIssue(1), { label: { name: 'ship' } });
    addIssueEvent('labeled', buildIssue(3), { label: { name: 'bug' } });
    addIssueEvent('review_requested', buildPullRequestIssue(1), {
      requested_reviewer: { login: 'reviewer' },
    });
    addIssueEvent('review_requested', buildPullRequestIssue(4), { requested_team: { id: 7, slug: 'core' } });
    const review = {
      state: 'APPROVED',
      body: '',
      html_url,
      pull_request_url: '/1',
      user: { login: 'reviewer' },
    };
    data.reviews.push(
      { ...review, id: 1, submitted_at: createTimestamp() },
      { ...review, id: 2, state: 'PENDING' },
    );
    data.runs.push({
      id: 1,
      name: 'CI',
      display_title: 'Fix',
      conclusion: 'failure',
      head_branch: 'main',
      head_sha: 'a',
      html_url,
      ...HOUR_OLD_TIMESTAMPS,
      updated_at: createTimestamp(),
    });
    const release = { tag_name: 'v1', target_commitish: 'main', html_url, draft: false, prerelease: false };
    data.releases.push(
      { ...release, id: 1, published_at: createTimestamp() },
      { ...release, id: 2, draft: true, published_at: null },
    );
    await waitForEvents(testEnv, repo, 'all', 10);
    data.pulls[3].draft = false;
    for (const number of [4, 6])
      addIssueEvent('ready_for_review', buildPullRequestIssue(number), { created_at: createTimestamp(1000) });
    const events = await waitForEvents(testEnv, repo, 'all', 11);
    assert.deepEqual(events.map((event) => `${event.event} ${event.number ?? event.title}`).sort(), [
      'issue-labeled 3',
      'issue-opened 5',
      'pr-labeled 1',
      'pr-merged 2',
      'pr-opened 4',
      'pr-opened 6',
      'pr-updated 1',
      'release-published v1',
      'review-received 1',
      'review-requested 4',
      'workflow-failed CI failed: Fix',
    ]);
    assert.ok(events.every((event) => event.title && event.html_url && 'author' in event));
  });

  it('delivers each event exactly once across pagination failures and a restart', async () => {
    const { repo, connection } = await createGitHubProject({
      a: buildTriggeredStep('github: issue-opened'),
      b: buildTriggeredStep('github: issue-opened'),
    });
    await waitForNotModifiedPoll();
    const interceptSecondPage = (reply) => (url) =>
      url.searchParams.get('page') === '2' ? reply : undefined;
    github.interceptRequest = interceptSecondPage('drop');
    github.data.issues.push(...[1, 2, 3, 4, 5].map((number) => buildIssue(number)));
    await waitForNotice(repo, /cannot be reached/);
    github.interceptRequest = interceptSecondPage([401]);
    await waitForNotice(repo, /expired/);
    github.interceptRequest = interceptSecondPage([403, { 'retry-after': '3' }]);
    await waitForNotice(repo, /rate limit/);
    github.interceptRequest = () => undefined;
    assert.deepEqual(await waitForEventNumbers(repo, 'a', 5), [1, 2, 3, 4, 5]);
    const rateLimitedIndex = github.requests.findLastIndex(({ status }) => status === 403);
    assert.ok(github.requests[rateLimitedIndex + 1].at - github.requests[rateLimitedIndex].at >= 3000);

    connection.close();
    await testEnv.killRunner();
    github.data.issues.push(buildIssue(6));
    const requestCount = github.requests.length;
    // The new runner gets the token from the CLI's environment.
    await testEnv.runCliJson(repo, 'list');
    assert.deepEqual(await waitForEventNumbers(repo, 'b', 6), [1, 2, 3, 4, 5, 6]);
    assert.equal(github.requests.slice(requestCount).filter(({ status }) => status === 200).length, 2);
    assert.doesNotMatch(JSON.stringify(await testEnv.runCliJson(repo, 'list')), /rate limit/);
    await testEnv.killRunner();
    for (const file of ['store.db', 'store.db-wal', 'checkouts.json'])
      assert.ok(!readFileSync(path.join(testEnv.home, file)).includes(TOKEN));
  });

  it('skips events from a pause, even if GitHub was unavailable during it', async () => {
    const { repo } = await createGitHubProject({ step: buildTriggeredStep('github: issue-opened') });
    await waitForNotModifiedPoll();
    await testEnv.runCliJson(repo, 'pause', 'step');
    github.interceptRequest = () => [502];
    const issueDuringPause = buildIssue(1);
    github.data.issues.push(issueDuringPause);
    await waitUntil(() => createTimestamp() > issueDuringPause.created_at);
    await testEnv.runCliJson(repo, 'resume', 'step');
    github.interceptRequest = () => undefined;
    github.data.issues.push(buildIssue(2));
    assert.deepEqual(await waitForEventNumbers(repo, 'step', 1), [2]);
  });

  it("ignores the editor's token for another host, and tokens from a run or another repository", async () => {
    testEnv.env.GH_TOKEN = '';
    const { repo, connection } = await createGitHubProject({
      step: buildTriggeredStep('github: issue-opened'),
    });
    const runListCommand = (workingDirectory, env) =>
      collectOutput(testEnv.spawnCli(workingDirectory, ['list'], { env }));
    await connection.call('github/signIn', { token: 'fromTheEditor' });
    await runListCommand(repo, { GH_TOKEN: 'fromARun', YOURTURN_RUN: 'abc' });
    await runListCommand(testEnv.createRepository('other'), { GH_TOKEN: 'fromElsewhere' });
    await waitForNotice(repo, /no token is available/);
    github.data.issues.push(buildIssue(1));
    await runListCommand(repo, { GITHUB_TOKEN: TOKEN });
    assert.deepEqual(await waitForEventNumbers(repo, 'step', 1), [1]);
    assert.deepEqual([...new Set(github.requests.map(({ token }) => token))], [`Bearer ${TOKEN}`]);
  });
});
