import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { PROPERTY_TEST_OPTIONS, buildFileText, parseText, summarizeDiagnostics } from './support.ts';

function parseValidDefinition(text, options?) {
  const { definition, diagnostics } = parseText(text, options);
  assert.deepEqual(summarizeDiagnostics(text, diagnostics), []);
  return definition;
}

function testKeys(yaml, expected) {
  it(yaml.replaceAll('\n', ' ⏎ '), () => {
    const definition = parseValidDefinition(buildFileText(yaml));
    assert.deepEqual(
      Object.fromEntries(Object.keys(expected).map((key) => [key, definition[key]])),
      expected,
    );
  });
}

const testTrigger = (yaml, ...triggers) =>
  testKeys(`triggers:\n  - ${yaml.replaceAll('\n', '\n    ')}`, { triggers });
const testField = (yaml, expected) =>
  testKeys(`fields:\n  a: ${yaml}`, {
    fields: [{ name: 'a', label: 'a', type: 'text', required: true, ...expected }],
  });

const HOUR_MS = 3_600_000;

describe('parseAutomation', () => {
  it('applies defaults to a file without front matter', () => {
    assert.deepEqual(parseValidDefinition('Do it.'), {
      title: 'step',
      by: 'person',
      body: 'Do it.',
      triggers: [],
      inputs: [],
      fields: [],
      overlap: 'keep',
      notify: [],
      assignees: [],
      approvals: 1,
      selfApproval: true,
      destinations: [],
    });
  });

  for (const [text, title] of [
    ['# Cut *the* `release`\n', 'Cut the release'],
    ['```sh\n# a comment\n```\n\nShip\n====\n', 'Ship'],
    ['## Ship {{ input.a * input.b * 2 }} <version>', 'Ship {{ input.a * input.b * 2 }} <version>'],
    ['---\n\nProse between rules.\n\n---\n# Q & A', 'Q & A'],
    [buildFileText("title: ''", '# Heading'), 'Heading'],
    [buildFileText('title: 1.10', '# Heading'), '1.10'],
  ]) {
    it(`extracts the title ${title}`, () => assert.equal(parseValidDefinition(text).title, title));
  }

  for (const days of ['Mon, Wed and Fri', 'Mon, Wed, and Fri', 'Mon & Wed & Fri'])
    testTrigger(`at: 9:00\ndays: ${days}`, { kind: 'at', times: ['09:00'], days: [1, 3, 5], missed: 'once' });

  const baseline = buildFileText(
    'by: command\nrun: |\n  a\n  b\ntriggers:\n  - every: 2h',
    '# Title\n\nText\n',
  );
  for (const [name, text] of Object.entries({
    'a byte order mark': `\uFEFF${baseline}`,
    'no-break spaces': baseline.replaceAll(': ', ':\u00A0').replaceAll('  ', '\u00A0\u00A0'),
    CRLF: baseline.replaceAll('\n', '\r\n'),
    'spaces after the fences': baseline.replaceAll('---', '--- \t'),
    'spaces after the lines of a command': baseline.replace('  a\n  b', '  a \n  b\t'),
    'curly quotes': baseline.replace('2h', '“2h”'),
    'blank lines on top': `\n\n${baseline}`,
    capitals: baseline.replace('by: command', 'By: Command').replace('every: 2h', 'Every: 2 Hours'),
    'one trigger without a list': baseline.replace('- every', 'every'),
  })) {
    it(`returns the same definition with ${name}`, () =>
      assert.deepEqual(parseValidDefinition(text), parseValidDefinition(baseline)));
  }

  describe('keys', () => {
    testKeys('by: reviewer', { deadline: { afterMs: 24 * HOUR_MS, action: 'wait' }, sendBack: { limit: 3 } });
    testKeys('by: reviewer\nsend_back: no', { sendBack: false });
    testKeys('sendBack: draft', { sendBack: { to: 'draft', limit: 3 } });
    testKeys('send-back: { limit: 5 }', { sendBack: { limit: 5 } });
    testKeys('deadline: { after: 1 day, then: Reject, escalate: lead@example.com }', {
      deadline: { afterMs: 24 * HOUR_MS, action: 'reject', escalate: 'lead@example.com' },
    });
    testKeys('by: reviewer\nauto-answer: { corrections: 20% }', {
      autoAnswer: { after: 5, window: 20, corrections: 0.2, sample: 10 },
    });
    testKeys('by: reviewer\nauto-answer: off', { autoAnswer: undefined });
    testKeys('by: reviewer\ndestinations: [{ label: Ship, to: publish }, park]', {
      destinations: [
        { label: 'Ship', to: 'publish' },
        { label: 'park', to: 'park' },
      ],
    });
    testKeys('assignees: a@example.com, b@example.com\napprovals: 2', {
      assignees: ['a@example.com', 'b@example.com'],
      approvals: 2,
    });
    testKeys('by: person\nrun: "{{ input.x }}"\ntimeout: 5\ndestinations: x', {
      execution: undefined,
      destinations: [],
    });
    testKeys('by: command\nrun: docker ps --format {{.ID}}\nenv: { V: 1.10, E: }\ndeadline: 5', {
      execution: {
        run: 'docker ps --format {{.ID}}',
        env: { V: '1.10', E: '' },
        timeoutMs: HOUR_MS,
        retries: 0,
      },
      deadline: undefined,
    });
    testKeys('by: agent\nagent: Claude', { agent: { preset: 'claude', changes: 'none', keepGoing: true } });
    testKeys('notify:\n  - slack: secret:TEAM\n  - email: a@example.com\n    on: waiting', {
      notify: [
        { channel: 'slack', target: 'secret:TEAM', on: ['done', 'failed'] },
        { channel: 'email', target: 'a@example.com', on: ['waiting'] },
      ],
    });
    testKeys('triggers:\nfields:\n# nothing yet', { triggers: [], fields: [] });
  });

  describe('triggers', () => {
    testTrigger(
      'finished: [a, b]\nif: true',
      ...['a', 'b'].map((automation) => ({ kind: 'finished', automation, if: 'true' })),
    );
    testTrigger('failed: déployer\nrepository: acme/*', {
      kind: 'failed',
      automation: 'déployer',
      repository: 'acme/*',
    });
    testTrigger('finished-all: a, b', { kind: 'finished-all', automations: ['a', 'b'] });
    testTrigger('every: 1m\nmissed: skip', { kind: 'every', ms: 60_000, missed: 'skip' });
    const buildAtTrigger = (times, days, overrides?) => ({
      kind: 'at',
      times,
      days,
      missed: 'once',
      ...overrides,
    });
    testTrigger('at: 9:00\ndays: Monday', buildAtTrigger(['09:00'], [1]));
    testTrigger(
      'at: [5:30 PM, 12am, noon]\ndays: weekdays',
      buildAtTrigger(['00:00', '12:00', '17:30'], [1, 2, 3, 4, 5]),
    );
    testTrigger(
      'at: 9am\ndays: Fri-Sun, tues\ntimezone: europe/berlin',
      buildAtTrigger(['09:00'], [0, 2, 5, 6], { timezone: 'Europe/Berlin' }),
    );
    testTrigger('cron: 0  9 1 * *', { kind: 'cron', pattern: '0 9 1 * *', missed: 'once' });
    testTrigger('webhook: GitHub', { kind: 'webhook', scheme: 'github' });
    testTrigger('git: tag\nmatch: v*', { kind: 'git', event: 'tag', match: ['v*'] });
    testTrigger('changed: "src/**/*.{ts,tsx}"', { kind: 'changed', globs: ['src/**/*.{ts,tsx}'] });
    testTrigger('task: "npm: build"', { kind: 'task', task: 'npm: build' });
    testTrigger('github: pr_opened\nlabel: ready', {
      kind: 'github',
      event: 'pr-opened',
      label: ['ready'],
      author: [],
      branch: [],
      workflow: [],
      drafts: false,
    });
  });

  describe('fields', () => {
    testField('', {});
    testField('number', { type: 'number' });
    testField('{ type: number, min: 0, default: "3" }', { type: 'number', min: 0, default: 3 });
    testField('{ type: boolean, default: no }', { type: 'boolean', default: false });
    testField('{ type: date, max: 2030-01-31 }', { type: 'date', max: '2030-01-31' });
    testField('{ options: [1.10, no], default: 1.10 }', {
      type: 'choice',
      options: ['1.10', 'no'],
      default: '1.10',
    });
    testField('{ type: number, default: "{{ last.fields.a }}" }', {
      type: 'number',
      default: '{{ last.fields.a }}',
    });
    testKeys('inputs: [a]', { inputs: [{ name: 'a', label: 'a', type: 'text', required: true }] });
  });

  describe('instructions', () => {
    const runbook =
      '\uFEFF---\r\nby: x\r\n---\r\n# All\r\n## Roll back\r\n[Undo][u].\r\n### More\r\n## Other\r\n\r\n[u]: https://example.com\r\n';
    const files = { 'docs/run.md': runbook };
    const buildLinkingFile = (link) => buildFileText(`instructions: ${link}`);

    it('loads the body from another file, without its front matter', () => {
      const { title, body, bodyPath } = parseValidDefinition(buildLinkingFile(String.raw`.\docs\run.md`), {
        files,
      });
      assert.deepEqual([title, body.slice(0, 6), bodyPath], ['All', '# All\n', 'docs/run.md']);
    });

    for (const heading of ['roll-back', 'Roll back']) {
      it(`extracts section #${heading} with its link definitions`, () => {
        const { body } = parseValidDefinition(buildLinkingFile(`docs/run.md#${heading}`), { files });
        assert.equal(body, '## Roll back\n[Undo][u].\n### More\n\n[u]: https://example.com\n');
      });
    }

    for (const [link, ...expected] of [
      ['docs/run.md#rolback', 'unknown-heading', 'docs/run.md#rolback', 'docs/run.md#roll-back'],
      ['gone.md', 'instructions', 'gone.md'],
    ]) {
      it(`reports an error for ${link}`, () => {
        assert.deepEqual(
          summarizeDiagnostics(
            buildLinkingFile(link),
            parseText(buildLinkingFile(link), { files }).diagnostics,
          ),
          [expected],
        );
      });
    }
  });

  it('returns a definition or an error with a valid range for any input', async () => {
    const fragments =
      'triggers:|fields:|by: |reviewer|finished: |at: |if: |- |  |\n|\n|\r\n|[|]|{|}|{{ input.a }}|"|*a|&a |!|: |#|x|,|---|constructor|__proto__'.split(
        '|',
      );
    await fc.assert(
      fc.property(fc.array(fc.constantFrom(...fragments), { maxLength: 30, size: 'max' }), (parts) => {
        const text = buildFileText(parts.join(''));
        const { definition, diagnostics } = parseText(text);
        assert.equal(
          definition === undefined,
          diagnostics.some(({ severity }) => severity === 'error'),
        );
        for (const { code, line, column, endLine } of diagnostics) {
          assert.notEqual(code, 'unreadable');
          assert.ok(line >= 1 && column >= 1 && endLine >= line && endLine <= text.split('\n').length);
        }
      }),
      { ...PROPERTY_TEST_OPTIONS, numRuns: 2000 },
    );
  });
});
