import assert from 'node:assert/strict';
import path from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { createClock } from '../support/clock.ts';
import { getHomeDatabaseUrl, withPostgresClient } from '../support/postgres-store.ts';
import {
  buildStepFile,
  createProject,
  startForegroundRunner,
  withTestEnvironment,
} from '../support/scenario.ts';
import { waitUntil } from '../support/test-environment.ts';

const toTimestamp = (time) => `2030-01-07T${time}Z`;

/** Starts `reviewCount` reviews at 09:00 whose deadline rejects them at 10:00. */
async function startReviews(testEnv, reviewCount) {
  const repo = createProject(testEnv, 'app', {
    review: buildStepFile('by: reviewer\ndeadline: { after: 1h, then: reject }'),
  });
  const clock = createClock(testEnv, toTimestamp('09:00:00'));
  const { ended } = await startForegroundRunner(testEnv, repo, clock);
  const callRunner = (method, params) => {
    const connection = testEnv.connect(repo, { start: false });
    return connection.call(method, params).finally(() => connection.close());
  };
  const runs = [];
  while (runs.length < reviewCount)
    runs.push(await callRunner('runs/start', { automation: 'review', cwd: repo.path }));
  const waitForRun = (id, predicate) =>
    waitUntil(async () => {
      // Listing automations makes the runner run its due timers, as it does after system sleep.
      await callRunner('automations/list', { folders: [repo.path] });
      const run = await callRunner('runs/get', { id });
      assert.ok(predicate(run), `${run.state}: ${run.reason}`);
      return run;
    });
  return { repo, clock, runs, waitForRun, ended };
}

const isRejected = ({ state }) => state === 'rejected';

const POSTGRES_URL = process.env.TEST_POSTGRES_URL;

/** Executes `sql` in the store of `home`, whose runner must have exited. */
async function executeInStore(home: string, sql: string): Promise<void> {
  if (POSTGRES_URL) {
    await withPostgresClient(getHomeDatabaseUrl(POSTGRES_URL, home).href, (client) => client.query(sql));
    return;
  }
  using store = new DatabaseSync(path.join(home, 'store.db'));
  // Uses `exec`, because a prepared statement would hold the lock until garbage collection.
  store.exec(sql);
}

describe('deadlines', () => {
  it(
    'does not affect a review approved before its deadline',
    withTestEnvironment(async (testEnv) => {
      const {
        repo,
        clock,
        runs: [approved, unanswered],
        waitForRun,
      } = await startReviews(testEnv, 2);
      clock.setTime(toTimestamp('09:10:00'));
      await testEnv.runCliJson(repo, 'approve', approved.id, '-m', 'Reads well.');
      clock.setTime(toTimestamp('11:00:00'));
      await waitForRun(unanswered.id, ({ reason }) => reason !== null);
      clock.setTime(toTimestamp('11:10:20'));
      await waitForRun(unanswered.id, isRejected);
      const { state, note, answeredBy } = await testEnv.runCliJson(repo, 'show', approved.id);
      assert.deepEqual([state, note, answeredBy.kind], ['done', 'Reads well.', 'person']);
    }),
  );

  it(
    'warns, then acts ten minutes later, when a deadline passed during downtime',
    withTestEnvironment(async (testEnv) => {
      const {
        repo,
        clock,
        runs: [{ id }],
        waitForRun,
      } = await startReviews(testEnv, 1);
      await testEnv.killRunner();
      clock.setTime(toTimestamp('12:00:00'));
      await startForegroundRunner(testEnv, repo, clock);
      const postponed = await waitForRun(id, ({ reason }) => reason !== null);
      assert.equal(postponed.state, 'waiting');
      assert.match(postponed.reason, /"reject" runs at 2030-01-07T12:10/);
      clock.setTime(toTimestamp('12:10:20'));
      assert.equal((await waitForRun(id, isRejected)).answeredBy.kind, 'deadline');
    }),
  );

  for (const [description, assignment] of [
    ['wakeAt', `wakeAt = 'soon'`],
    [
      'dueAt',
      POSTGRES_URL
        ? `head = jsonb_set(head::jsonb, '{dueAt}', '"soon"')::text`
        : "head = json_set(head, '$.dueAt', 'soon')",
    ],
  ]) {
    it(
      `flags a run with an invalid ${description} and still processes other deadlines on time`,
      withTestEnvironment(async (testEnv) => {
        const {
          repo,
          clock,
          runs: [first, corrupted, last],
          waitForRun,
          ended,
        } = await startReviews(testEnv, 3);
        await testEnv.killRunner('SIGTERM');
        await ended;
        await executeInStore(testEnv.home, `update runs set ${assignment} where id = '${corrupted.id}'`);
        await startForegroundRunner(testEnv, repo, clock);
        clock.setTime(toTimestamp('10:00:20'));
        for (const { id } of [first, last]) await waitForRun(id, isRejected);
        const { state, reason } = await testEnv.runCliJson(repo, 'show', corrupted.id);
        assert.equal(state, 'waiting');
        assert.match(reason, /deadline cannot be read/);
      }),
    );
  }
});
