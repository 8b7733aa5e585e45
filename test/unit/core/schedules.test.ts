import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { startScheduledRuns } from '../../../src/core/chains/schedules.ts';
import { setAutomationPaused } from '../../../src/core/runs/automation-state.ts';
import { saveDraft } from '../../../src/core/runs/drafts.ts';
import { snoozeRun } from '../../../src/core/runs/inbox.ts';
import { HOUR_MS, InMemoryEngine, buildFile, defineStateTests } from './in-memory-engine.ts';

const buildHourlyFiles = (trigger = '', extraFrontMatter = '') => ({
  a: buildFile(`triggers:\n  - every: 1h\n    ${trigger}\n${extraFrontMatter}`),
});

/**
 * Advances the clock by each of `intervalsMs` and processes the schedule after each. Returns the next occurrence
 * time.
 */
function advanceSchedule(engine, ...intervalsMs) {
  return intervalsMs
    .map(
      (ms) => (
        engine.advanceTime(ms),
        engine.executeCommand(startScheduledRuns, {
          entry: engine.getEntry('a'),
          user: 'dev@example.com',
          upSince: 0,
        })
      ),
    )
    .at(-1);
}
const getScheduleEvents = (engine) =>
  engine.runs.map(({ input: { event } }) => `${event.scheduledAt.slice(11, 16)} ${event.missed}`);

describe('schedules', () => {
  for (const [title, files, intervalsMs, expected] of [
    ['starts one run per occurrence', buildHourlyFiles(), [0, HOUR_MS, 0, HOUR_MS], ['09:00 0', '10:00 0']],
    [
      'anchors the interval at the time that the schedule is first seen',
      buildHourlyFiles(),
      [HOUR_MS / 2, HOUR_MS / 2, HOUR_MS / 2],
      ['09:30 0'],
    ],
    [
      'starts one catch-up run with the missed count, then resumes on time',
      buildHourlyFiles(),
      [0, 9 * HOUR_MS, HOUR_MS],
      ['17:00 9', '18:00 0'],
    ],
    ['counts a single late occurrence as missed', buildHourlyFiles(), [0, 1.5 * HOUR_MS], ['09:00 1']],
    [
      'starts every missed occurrence with missed: all',
      buildHourlyFiles('missed: all'),
      [0, 3.5 * HOUR_MS],
      ['09:00 0', '10:00 0', '11:00 0'],
    ],
    [
      'skips missed occurrences with missed: skip',
      buildHourlyFiles('missed: skip'),
      [0, 3.5 * HOUR_MS, HOUR_MS / 2],
      ['12:00 0'],
    ],
    [
      'does not repeat an occurrence when the clock moves backwards',
      buildHourlyFiles(),
      [0, HOUR_MS, -HOUR_MS / 2, HOUR_MS / 2],
      ['09:00 0'],
    ],
    [
      'starts one run when two schedules coincide',
      buildHourlyFiles('', '  - at: "09:00"'),
      [0, HOUR_MS],
      ['09:00 0'],
    ],
    [
      'applies the trigger condition',
      buildHourlyFiles('if: input.event.missed == 0'),
      [0, 2.5 * HOUR_MS, HOUR_MS / 2],
      ['11:00 0'],
    ],
    [
      'starts no run when assigned to another user',
      buildHourlyFiles('', 'assignees: ops@example.com'),
      [0, HOUR_MS],
      [],
    ],
  ]) {
    it(title, () => {
      const engine = new InMemoryEngine(files);
      advanceSchedule(engine, ...intervalsMs);
      assert.deepEqual(getScheduleEvents(engine), expected);
    });
  }

  it('catches up at most 100 occurrences', () => {
    const engine = new InMemoryEngine(buildHourlyFiles('missed: all'));
    advanceSchedule(engine, 0, 500 * HOUR_MS);
    assert.equal(engine.runs.length, 100);
  });

  it('is not shifted by an unrelated edit', () => {
    const engine = new InMemoryEngine(buildHourlyFiles());
    const nextTime = advanceSchedule(engine, 0);
    engine.saveFiles(buildHourlyFiles('missed: skip', 'title: New'));
    assert.equal(advanceSchedule(engine, HOUR_MS / 2), nextTime);
  });

  it('starts no catch-up runs after a resume', () => {
    const engine = new InMemoryEngine(buildHourlyFiles());
    advanceSchedule(engine, 0);
    engine.executeCommand(setAutomationPaused, { automation: engine.getEntry('a'), paused: true });
    advanceSchedule(engine, HOUR_MS);
    engine.advanceTime(1.5 * HOUR_MS);
    engine.executeCommand(setAutomationPaused, { automation: engine.getEntry('a'), paused: false });
    advanceSchedule(engine, 0, HOUR_MS / 2);
    assert.deepEqual(getScheduleEvents(engine), ['11:00 0']);
  });

  it('counts every occurrence exactly once for any sequence of intervals', async () => {
    await fc.assert(
      fc.property(fc.array(fc.nat(5 * HOUR_MS), { maxLength: 20 }), (intervalsMs) => {
        const engine = new InMemoryEngine(buildHourlyFiles());
        advanceSchedule(engine, 0, ...intervalsMs);
        const occurrenceCount = engine.runs.reduce(
          (sum, run) => sum + Math.max(run.input.event.missed, 1),
          0,
        );
        assert.equal(occurrenceCount, Math.floor(intervalsMs.reduce((sum, ms) => sum + ms, 0) / HOUR_MS));
      }),
      { seed: 1 },
    );
  });
});

describe('overlap', () => {
  const triggerTwice = (engine) => advanceSchedule(engine, 0, HOUR_MS, HOUR_MS);
  defineStateTests([
    ['keeps both runs by default', buildHourlyFiles(), triggerTwice, ['a waiting', 'a waiting']],
    [
      'stops the older run with overlap: replace',
      buildHourlyFiles('', 'overlap: replace'),
      triggerTwice,
      ['a stopped', 'a waiting'],
    ],
    [
      'skips the newer run with overlap: skip',
      buildHourlyFiles('', 'overlap: skip'),
      triggerTwice,
      ['a waiting'],
    ],
    [
      'never replaces a run with a draft',
      buildHourlyFiles('', 'overlap: replace'),
      (engine) => (
        advanceSchedule(engine, 0, HOUR_MS),
        engine.executeOnRun('a', saveDraft, { draft: { response: 'half', fields: {}, ticks: [] } }),
        advanceSchedule(engine, HOUR_MS)
      ),
      ['a waiting', 'a waiting'],
    ],
    [
      'never replaces a run that has a parent',
      { ...buildHourlyFiles('', '  - finished: first\noverlap: replace'), first: buildFile() },
      (engine) => (engine.startRun('first'), engine.submitRun('first'), advanceSchedule(engine, 0, HOUR_MS)),
      ['first done', 'a waiting', 'a waiting'],
    ],
    [
      'does not apply to Run Now',
      buildHourlyFiles('', 'overlap: skip'),
      (engine) => (engine.startRun('a'), engine.startRun('a')),
      ['a waiting', 'a waiting'],
    ],
  ]);
});

describe('reminders', () => {
  const countReminders = (engine) => engine.alerts.filter(({ kind }) => kind === 'reminder').length;

  it('repeats until the run is answered', () => {
    const engine = new InMemoryEngine({ a: buildFile('remind: 4h') });
    engine.startRun('a');
    assert.deepEqual(
      [3, 1, 4].map((hours) => (engine.advanceTime(hours * HOUR_MS), countReminders(engine))),
      [0, 1, 2],
    );
    engine.submitRun('a');
    engine.advanceTime(8 * HOUR_MS);
    assert.equal(countReminders(engine), 2);
  });

  it('is suppressed during a snooze and alerts once when the snooze ends', () => {
    const engine = new InMemoryEngine({ a: buildFile('remind: 1h') });
    engine.startRun('a');
    engine.executeOnRun('a', snoozeRun, { forMs: 5 * HOUR_MS });
    assert.deepEqual(
      [4, 1].map((hours) => (engine.advanceTime(hours * HOUR_MS), countReminders(engine))),
      [0, 1],
    );
    assert.equal(engine.getLatestRun('a').snoozedUntil, null);
  });
});
