import assert from 'node:assert/strict';
import { createClock } from '../support/clock.ts';
import {
  buildStepFile,
  createProject,
  getAutomationPath,
  startForegroundRunner,
  withTestEnvironment,
} from '../support/scenario.ts';
import { waitUntil } from '../support/test-environment.ts';

const buildScheduledStep = (trigger, body?) => buildStepFile(`triggers:\n  - { ${trigger} }`, body);

/** Returns the full runs of `automation`, oldest first. */
async function listFullRuns(connection, cwd, automation) {
  const rows = await connection.call('runs/list', { cwd, automation });
  return Promise.all(rows.toReversed().map(({ id }) => connection.call('runs/get', { id })));
}

/** Creates a project and starts a runner with a mock clock set to `startTime`. */
async function startWithMockClock(testEnv, startTime, automations) {
  const repo = createProject(testEnv, 'app', automations);
  const clock = createClock(testEnv, startTime);
  await startForegroundRunner(testEnv, repo, clock);
  const connection = testEnv.connect(repo, { start: false });
  const getNextOccurrence = async () =>
    (await connection.call('automations/list', { folders: [repo.path] }))[0]?.nextTick;
  await waitUntil(async () => Boolean(await getNextOccurrence()));
  const waitForRuns = (expectedCount, automation = 'tick') =>
    waitUntil(async () => {
      const runs = await listFullRuns(connection, repo.path, automation);
      assert.equal(runs.length, expectedCount);
      return runs;
    });
  return { repo, clock, getNextOccurrence, waitForRuns };
}

const addHours = (timestamp, hours) => new Date(Date.parse(timestamp) + hours * 3_600_000).toISOString();

describe('schedules', () => {
  it(
    'starts one run and sends one alert per occurrence with three windows on three clones',
    withTestEnvironment(async (testEnv) => {
      const alertedIds = [];
      const clones = ['a', 'b', 'c'].map((name) =>
        createProject(
          testEnv,
          name,
          { tick: buildScheduledStep('every: 1s') },
          { origin: 'git@example.com:acme/app.git' },
        ),
      );
      const windows = clones.map((clone) =>
        testEnv.connect(clone, { via: 'editor', watch: { window: true } }),
      );
      for (const window of windows)
        window.on('alert', ({ runs }) => alertedIds.push(...runs.map(({ id }) => id)));
      await Promise.all(windows.map((window) => window.call('runs/inbox', {})));
      await waitUntil(() => alertedIds.length >= 3);

      const runs = await listFullRuns(windows[0], clones[0].path, 'tick');
      assert.equal(new Set(alertedIds).size, alertedIds.length);
      assert.ok(runs.every(({ state }) => state === 'waiting'));
      const times = runs.map(({ input }) => Date.parse(input.event.scheduledAt));
      assert.equal(new Set(times).size, times.length);
      assert.ok(times.every((time) => (time - times[0]) % 1000 === 0));
    }),
  );

  it(
    'starts one run with the missed count after a clock jump, and the next run on time',
    withTestEnvironment(async (testEnv) => {
      const { clock, getNextOccurrence, waitForRuns } = await startWithMockClock(
        testEnv,
        '2030-01-01T00:00:00Z',
        {
          tick: buildScheduledStep('every: 1h'),
        },
      );
      const firstOccurrence = await getNextOccurrence();
      clock.setTime(addHours(firstOccurrence, 8.5));
      const [catchUpRun] = await waitForRuns(1);
      assert.equal(catchUpRun.input.event.missed, 9);
      assert.equal(await getNextOccurrence(), addHours(firstOccurrence, 9));
      clock.setTime(addHours(firstOccurrence, 9));
      const [, onTimeRun] = await waitForRuns(2);
      assert.equal(onTimeRun.input.event.scheduledAt, addHours(firstOccurrence, 9));
      assert.ok(!onTimeRun.input.event.missed);
    }),
  );

  it(
    'applies each `missed` policy to occurrences during downtime',
    withTestEnvironment(async (testEnv) => {
      const policies = ['once', 'all', 'skip'].map((missed) => [
        missed,
        buildScheduledStep(`cron: "0 * * * *", missed: ${missed}`),
      ]);
      const { repo, clock, waitForRuns } = await startWithMockClock(
        testEnv,
        '2030-01-01T00:30:00Z',
        Object.fromEntries(policies),
      );
      await testEnv.killRunner();
      clock.setTime('2030-01-01T03:30:00Z');
      await startForegroundRunner(testEnv, repo, clock);
      assert.equal((await waitForRuns(1, 'once'))[0].input.event.missed, 3);
      const hours = (await waitForRuns(3, 'all')).map(({ input }) => input.event.scheduledAt.slice(11, 16));
      assert.deepEqual(hours, ['01:00', '02:00', '03:00']);
      await waitForRuns(0, 'skip');
    }),
  );

  it(
    'fires once with the latest version after five saves, and not after deletion',
    withTestEnvironment(async (testEnv) => {
      const { repo, clock, getNextOccurrence, waitForRuns } = await startWithMockClock(
        testEnv,
        '2030-01-01T00:00:00Z',
        {
          tick: buildScheduledStep('every: 1h'),
        },
      );
      const firstOccurrence = await getNextOccurrence();
      for (const version of [1, 2, 3, 4, 5]) {
        repo.write(getAutomationPath('tick'), buildScheduledStep('every: 1h', `Version ${version}.`));
        assert.equal(await getNextOccurrence(), firstOccurrence);
      }
      clock.setTime(firstOccurrence);
      assert.equal((await waitForRuns(1))[0].instructions.trim(), 'Version 5.');

      // A second schedule signals that the occurrence has been processed.
      repo.write(getAutomationPath('witness'), buildScheduledStep('every: 1h'));
      await getNextOccurrence();
      repo.remove(getAutomationPath('tick'));
      clock.setTime(addHours(firstOccurrence, 1.5));
      await waitForRuns(1, 'witness');
      await waitForRuns(1);
    }),
  );

  it(
    'skips occurrences during a pause',
    withTestEnvironment(async (testEnv) => {
      const { repo, clock, getNextOccurrence, waitForRuns } = await startWithMockClock(
        testEnv,
        '2030-01-01T00:00:00Z',
        {
          tick: buildScheduledStep('every: 1h'),
        },
      );
      await testEnv.runCliJson(repo, 'pause', 'tick');
      clock.setTime('2030-01-01T05:30:00Z');
      await testEnv.runCliJson(repo, 'resume', 'tick');
      const nextOccurrence = await getNextOccurrence();
      assert.ok(nextOccurrence > '2030-01-01T05:30');
      clock.setTime(nextOccurrence);
      assert.equal((await waitForRuns(1))[0].input.event.scheduledAt, nextOccurrence);
    }),
  );

  it(
    "uses the trigger's time zone instead of the host's",
    withTestEnvironment(async (testEnv) => {
      const { repo, clock, getNextOccurrence, waitForRuns } = await startWithMockClock(
        testEnv,
        '2030-07-01T05:00:00Z',
        {
          tick: buildScheduledStep('at: "09:00", timezone: Europe/Berlin'),
        },
      );
      assert.equal(await getNextOccurrence(), '2030-07-01T07:00:00.000Z');
      clock.setTime('2030-07-01T07:00:00Z');
      const [run] = await waitForRuns(1);
      await testEnv.killRunner();
      await startForegroundRunner(testEnv, repo, clock);
      assert.deepEqual(await waitForRuns(1), [run]);
      assert.equal(await getNextOccurrence(), '2030-07-02T07:00:00.000Z');
    }),
  );
});
