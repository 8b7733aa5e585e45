import assert from 'node:assert/strict';
import { formatAssignment } from '../../src/presentation/people.ts';
import { formatRoundedDuration } from '../../src/presentation/time.ts';

describe('formatRoundedDuration', () => {
  for (const [ms, fractionDigits, expected] of [
    [0, 0, '0s'],
    [59_600, 0, '1m'],
    [3_594_000, 0, '1h'],
    [5_400_000, 0, '2h'],
    [5_400_000, 1, '1.5h'],
    [86_399_000, 0, '1d'],
  ] as const) {
    it(`formats ${ms} ms as ${expected}`, () =>
      assert.equal(formatRoundedDuration(ms, fractionDigits), expected));
  }
});

describe('formatAssignment', () => {
  const cases: [Parameters<typeof formatAssignment>[0], string][] = [
    [{ holder: null, assignees: [] }, 'Unassigned'],
    [{ holder: null, assignees: ['ann', 'bob'] }, 'Assigned to ann, bob'],
    [{ holder: null, assignees: ['ann', 'bob'], team: { whose: 'yours' } }, 'Assigned to you and 1 more'],
    [{ holder: 'bob', assignees: ['ann', 'bob'] }, 'Claimed by bob'],
  ];
  for (const [run, expected] of cases)
    it(`returns "${expected}"`, () => assert.equal(formatAssignment(run), expected));
});
