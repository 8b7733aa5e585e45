import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { describeTrigger, formatDuration } from '../../../src/definition/describe.ts';
import { parseDuration } from '../../../src/definition/durations.ts';
import { countOccurrences, getNextOccurrence } from '../../../src/definition/schedule.ts';
import { PROPERTY_TEST_OPTIONS, buildFileText, parseText } from './support.ts';

const HOUR_MS = 3_600_000;
const parseTrigger = (yaml) => parseText(buildFileText(`triggers: { ${yaml} }`)).definition.triggers[0];

function listOccurrences(schedule, after, until, timezone) {
  const occurrences = [];
  for (
    let occurrence = getNextOccurrence(schedule, after, 0, timezone);
    occurrence <= until;
    occurrence = getNextOccurrence(schedule, occurrence, 0, timezone)
  ) {
    assert.ok(occurrence > (occurrences.at(-1) ?? after));
    occurrences.push(occurrence);
  }
  return occurrences;
}

function testOccurrences(yaml, timezone, after, ...expected) {
  it(`${yaml} in ${timezone} after ${after}`, () => {
    const occurrences = expected.map(Date.parse);
    const [schedule, from, until] = [parseTrigger(yaml), Date.parse(after), occurrences.at(-1)];
    assert.deepEqual(listOccurrences(schedule, from, until, timezone), occurrences);
    assert.deepEqual(countOccurrences(schedule, from, until, 0, timezone, 100), {
      count: occurrences.length,
      last: occurrences,
    });
  });
}

describe('schedule occurrences', () => {
  const NEW_YORK = 'America/New_York';
  for (const yaml of ['at: "02:30"', 'cron: "30 2 * * *"']) {
    testOccurrences(
      yaml,
      NEW_YORK,
      '2026-03-07',
      '2026-03-07T07:30Z',
      '2026-03-08T07:00Z',
      '2026-03-09T06:30Z',
    );
  }
  for (const yaml of ['at: "01:30"', 'cron: "30 1 * * *"']) {
    testOccurrences(
      yaml,
      NEW_YORK,
      '2026-10-31',
      '2026-10-31T05:30Z',
      '2026-11-01T05:30Z',
      '2026-11-02T06:30Z',
    );
    testOccurrences(yaml, NEW_YORK, '2026-11-01T06:10Z', '2026-11-02T06:30Z');
  }
  testOccurrences(
    'at: 9am, timezone: Europe/Berlin',
    'UTC',
    '2026-03-28',
    '2026-03-28T08:00Z',
    '2026-03-29T07:00Z',
  );
  testOccurrences(
    'at: [9:15, 17:00], days: Monday',
    'UTC',
    '2027-01-01',
    '2027-01-04T09:15Z',
    '2027-01-04T17:00Z',
    '2027-01-11T09:15Z',
  );
  testOccurrences('cron: "0 0 29 2 *"', 'UTC', '2027-01-01', '2028-02-29', '2032-02-29');

  it('has 50 half-hourly occurrences on a 25-hour day', () => {
    const start = Date.parse('2024-04-06T13:00Z');
    assert.equal(
      listOccurrences(
        parseTrigger('cron: "*/30 * * * *"'),
        start,
        start + 25 * HOUR_MS,
        'Australia/Melbourne',
      ).length,
      50,
    );
  });

  it('counts an interval from its anchor', () => {
    const getNext = (after) => getNextOccurrence(parseTrigger('every: 1h'), after, 500, 'UTC');
    assert.deepEqual([0, 500, HOUR_MS + 499, HOUR_MS + 500].map(getNext), [
      HOUR_MS + 500,
      HOUR_MS + 500,
      HOUR_MS + 500,
      2 * HOUR_MS + 500,
    ]);
  });

  for (const [yaml, intervalMs] of [
    ['every: 1s', 1000],
    ['cron: "* * * * *"', 60_000],
  ]) {
    it(`counts a year of ${yaml}`, () => {
      const [after, until] = ['2026-01-01', '2027-01-01'].map(Date.parse);
      assert.deepEqual(countOccurrences(parseTrigger(yaml), after, until, 0, NEW_YORK, 2), {
        count: (until - after) / intervalMs,
        last: [until - intervalMs, until],
      });
    });
  }

  it('countOccurrences agrees with getNextOccurrence around DST transitions', async () => {
    const schedules = [
      'every: 7h',
      'at: [0:00, 1:30, 2:15, 2:45, 3:00]',
      'cron: "*/30 * * * *"',
      'cron: "10,40 1,2 * * *"',
      'cron: "20 */2 * * 0"',
    ];
    const transitions = [
      [NEW_YORK, '2026-03-08T07:00Z'],
      [NEW_YORK, '2026-11-01T06:00Z'],
      ['Australia/Lord_Howe', '2026-04-04T15:00Z'],
      ['Australia/Lord_Howe', '2026-10-03T15:30Z'],
      ['America/Santiago', '2026-04-05T03:00Z'],
      ['America/Santiago', '2026-09-06T04:00Z'],
    ];
    const offset = fc.nat(30 * 60).map((minutes) => minutes * 60_001);
    await fc.assert(
      fc.property(
        fc.constantFrom(...schedules),
        fc.constantFrom(...transitions),
        offset,
        offset,
        fc.nat(5),
        (yaml, [timezone, transition], beforeMs, afterMs, limit) => {
          const [schedule, after, until] = [
            parseTrigger(yaml),
            Date.parse(transition) - beforeMs,
            Date.parse(transition) + afterMs,
          ];
          const occurrences = listOccurrences(schedule, after, until, timezone);
          assert.deepEqual(countOccurrences(schedule, after, until, 0, timezone, limit), {
            count: occurrences.length,
            last: limit === 0 ? [] : occurrences.slice(-limit),
          });
        },
      ),
      PROPERTY_TEST_OPTIONS,
    );
  });
});

describe('parseDuration', () => {
  for (const [text, ms] of [
    ['1m', 60_000],
    ['1.5h', 1.5 * HOUR_MS],
    ['1 hour and 30 mins', 1.5 * HOUR_MS],
    ['2H', 2 * HOUR_MS],
    ['day', 24 * HOUR_MS],
    ['hourly', HOUR_MS],
    ['2 wks', 336 * HOUR_MS],
  ]) {
    it(`parses ${text}`, () => assert.deepEqual(parseDuration(text), { ms }));
  }
  for (const text of ['5', '1,5h', '1h30', '1M', '1 month', '-1h', '0s', '2 horses', '1:30', '']) {
    it(`rejects "${text}"`, () => assert.ok(parseDuration(text).error.startsWith(`"${text}"`)));
  }
  it('round-trips the output of formatDuration', async () => {
    await fc.assert(
      fc.property(fc.integer({ min: 1, max: 2 ** 31 }), (ms) => parseDuration(formatDuration(ms)).ms === ms),
      PROPERTY_TEST_OPTIONS,
    );
  });
});

describe('describeTrigger', () => {
  for (const [yaml, expected] of [
    ['finished: build, repository: acme/api', 'After build in acme/api'],
    ['finished-all: [a, b, c]', 'After a, b and c'],
    ['every: 90m, if: has(last.id)', 'Every 1h 30m, if has(last.id)'],
    ['at: 9am, days: mon-fri, timezone: UTC', 'On weekdays at 09:00 (UTC)'],
    ['at: 9am, days: [thu, mon]', 'On Mondays and Thursdays at 09:00'],
    ['cron: "0 9 1 * *"', 'At 09:00, on day 1 of the month'],
  ]) {
    it(expected, () => assert.equal(describeTrigger(parseTrigger(yaml)), expected));
  }
});
