import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { GlobMatcher } from '../../src/runner/triggers/files/glob-matcher.ts';
import {
  detectHeadEvents,
  findNewTags,
  getReflogFingerprint,
  listEntriesAfter,
} from '../../src/runner/triggers/git/events.ts';
import { readCredentials, resolveAccess } from '../../src/runner/triggers/github/access.ts';
import { getRateLimitResetTime } from '../../src/runner/triggers/github/api-client.ts';
import { POLL_OVERLAP_MS, advanceCursor, matchesTrigger } from '../../src/runner/triggers/github/events.ts';

/**
 * Defines a test that calls `functionUnderTest` for each of `rows`. A row is the arguments followed by the expected
 * result.
 */
function defineTableTest(title, functionUnderTest, rows) {
  it(title, () => {
    for (const row of rows)
      assert.deepEqual(functionUnderTest(...row.slice(0, -1)), row.at(-1), JSON.stringify(row));
  });
}

describe('git events', () => {
  const buildReflogEntry = (action, at = 0) => ({ action, at, sha: 'a', author: '', email: '', message: '' });

  defineTableTest(
    'maps reflog actions to event kinds',
    (action) => detectHeadEvents([buildReflogEntry(action)], 'main').flatMap(({ kinds }) => kinds),
    [
      ['commit (initial): Start', ['commit']],
      ['commit (amend): merge x: Fast-forward', ['commit']],
      ['cherry-pick: Fix', ['commit']],
      ['commit (merge): Merge', ['merge', 'commit']],
      ["merge topic: Merge made by the 'ort' strategy.", ['merge']],
      ['pull --ff-only: Fast-forward', ['merge']],
      ['pull --rebase (pick): docs: Fast-forward', []],
      ['pull --rebase (finish): returning to refs/heads/main', ['merge']],
      ['rebase (start): checkout main', []],
      ['reset: moving to HEAD~1', []],
      ['checkout: moving from main to main', []],
      ['checkout: moving from topic to main', ['checkout']],
    ],
  );

  defineTableTest(
    'distinguishes new tags from existing ones',
    (tag, count) => {
      const tags = Array.from({ length: count }, (_, index) => ({
        name: `v${index}`,
        sha: 'a',
        object: 'a',
        at: 0,
        ...tag,
      }));
      return findNewTags(tags, new Map([['known', 'a']]), 5500).length;
    },
    [
      [{}, 1, 1],
      [{}, 200, 0],
      [{ name: 'known' }, 1, 0],
      [{ name: 'known', sha: 'b', object: 'b' }, 1, 1],
      [{ isFetched: true }, 1, 0],
      [{ isFetched: true, at: 5000 }, 1, 1],
      [{ object: 'annotated' }, 1, 0],
    ],
  );

  it('resumes among identical reflog entries within one second, and by time once the marked entry expires', () => {
    const reflog = ['b', 'a', 'b', 'a'].map((action) => buildReflogEntry(action, 1000));
    assert.equal(listEntriesAfter(reflog, { mark: getReflogFingerprint(reflog, 2), at: 1000 }).length, 2);
    assert.equal(
      listEntriesAfter([buildReflogEntry('c', 2000), ...reflog], { mark: 'gone', at: 1000 }).length,
      1,
    );
  });
});

describe('changed trigger globs', () => {
  const isIgnored = (path) => /(^|\/)(dist|node_modules)\/|\.log$/.test(path);

  defineTableTest(
    'matches files',
    (globs, file) => new GlobMatcher([globs].flat()).matches(file, isIgnored),
    [
      ['./docs/', 'docs/a/b.md', true],
      ['docs', 'docs/a.md', true],
      ['*.md', 'docs/a.md', false],
      ['caf\u00e9/*', 'cafe\u0301/a', true],
      [['src/**', '!**/*.test.ts'], 'src/a.test.ts', false],
      ['**', '.github/ci.yml', true],
      ['**', '.git/HEAD', false],
      ['**/*.js', 'dist/a.js', false],
      ['*/dist/**', 'app/dist/a.js', true],
      ['src/**', 'src/a.log', false],
      ['**/*.log', 'src/a.log', true],
    ],
  );

  defineTableTest(
    'watches only directories that can contain a match',
    (glob, directory) => new GlobMatcher([glob]).canMatchWithin(directory, isIgnored),
    [
      ['*.md', 'docs', false],
      ['db/*.sql', 'db/old', false],
      ['db/**', 'src', false],
      ['apps/*/db/**', 'apps/a/src', false],
      ['apps/*/db/**', 'apps/a/db/old', true],
      ['**', 'node_modules', false],
      ['{dist,src}/**', 'dist/a', true],
    ],
  );

  it('watches every ancestor directory of a matching file', async () => {
    const buildPathArbitrary = (...parts) =>
      fc.array(fc.constantFrom('a', 'b', 'dist', ...parts), { minLength: 1, maxLength: 4 });
    const property = fc.property(
      buildPathArbitrary('*', '**', '{a,b}', '{a/b,dist}'),
      buildPathArbitrary(),
      (glob, file) => {
        const globs = new GlobMatcher([glob.join('/')]);
        const ancestors = file.slice(1).map((_, depth) => file.slice(0, depth + 1).join('/'));
        return (
          !globs.matches(file.join('/'), isIgnored) ||
          ancestors.every((directory) => globs.canMatchWithin(directory, isIgnored))
        );
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});

describe('GitHub events', () => {
  const NO_FILTERS = { label: [], author: [], branch: [], workflow: [], drafts: false };
  defineTableTest(
    'applies label, author, branch, workflow and draft filters',
    (filters, { isForeign, ...subject }) =>
      matchesTrigger({ ...NO_FILTERS, ...filters }, { subject, isForeign }),
    [
      [{}, { draft: true }, false],
      [{ drafts: true }, { draft: true }, true],
      [{ label: ['bug'] }, { labels: ['ui', 'Bug'] }, true],
      [{ label: ['bug'] }, { labels: ['ui', 'bug'], label: 'ui' }, false],
      [{ author: ['@Dependabot'] }, { author: 'dependabot[bot]' }, true],
      [{ author: ['developer'] }, { author: null }, false],
      [{ branch: ['release/*'] }, { base: 'release/1', branch: 'topic' }, true],
      [{ branch: ['main'] }, { branch: 'topic' }, false],
      [{ workflow: ['ci.yml'] }, { workflow: 'Tests', workflowFile: 'ci.yml' }, true],
      [{ workflow: ['CI'] }, { workflow: 'Docs' }, false],
      [{ workflow: ['CI'], branch: ['main'] }, { labels: [] }, true],
      [{}, { author: 'other', isForeign: true }, false],
      [{ author: ['other'] }, { author: 'other', isForeign: true }, true],
    ],
  );

  const ENTERPRISE = { GITHUB_API_URL: 'https://git.example.com/api/v3/' };
  defineTableTest(
    'sends a token only to its own API host',
    (repository, origin, environment) => {
      const access = resolveAccess(repository, origin, readCredentials(environment), 'editor');
      return 'problem' in access ? 'refused' : `${access.token} ${access.api} ${access.repository}`;
    },
    [
      [undefined, 'github.com/acme/app', { GH_TOKEN: 'own' }, 'editor https://api.github.com acme/app'],
      ['acme/api', 'git.example.com/acme/app', {}, 'editor https://api.github.com acme/api'],
      [undefined, 'git.example.com/acme/app', {}, 'refused'],
      [undefined, '/srv/app', {}, 'refused'],
      ['acme/api', undefined, ENTERPRISE, 'refused'],
      [
        'acme/api',
        undefined,
        { ...ENTERPRISE, GH_TOKEN: 'own\n' },
        'own https://git.example.com/api/v3 acme/api',
      ],
      ['https://example.com/a/b', undefined, {}, 'refused'],
      ['acme/..', undefined, {}, 'refused'],
    ],
  );

  defineTableTest(
    'computes the rate limit reset time from a response',
    (status, headers, text) => getRateLimitResetTime(status, new Headers(headers), text, 0),
    [
      [200, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '90' }, '', 90_000],
      [403, { 'retry-after': '5' }, '', 5000],
      [403, {}, 'You have exceeded a secondary rate limit', 60_000],
      [403, { 'x-ratelimit-remaining': '9' }, 'Resource not accessible', undefined],
    ],
  );

  it('emits each event once when it is listed late within the overlap window', async () => {
    const eventsArbitrary = fc.array(fc.record({ at: fc.nat(3_000_000), delay: fc.nat(POLL_OVERLAP_MS) }));
    const property = fc.property(eventsArbitrary, fc.array(fc.nat(3_000_000)), (events, polls) => {
      const allEvents = events.map((event, id) => ({ ...event, id: String(id) }));
      let cursor = { since: 600_000, through: 0, seen: [] };
      const firedIds = [...polls.toSorted((a, b) => a - b), 4_000_000].flatMap((now) => {
        const result = advanceCursor(
          cursor,
          allEvents.filter(({ at, delay }) => at + delay <= now),
          0,
          now,
        );
        cursor = result.cursor;
        return result.newEvents.map(({ id }) => id);
      });
      assert.deepEqual(
        firedIds.sort(),
        allEvents
          .filter(({ at }) => at >= 600_000)
          .map(({ id }) => id)
          .sort(),
      );
    });
    await fc.assert(property, { seed: 1 });
  });
});
