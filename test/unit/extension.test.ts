import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import * as fc from 'fast-check';
import { coalesceCalls } from '../../src/ui/controllers/coalesce.ts';
import { escapeNotificationText, formatAutomationTitle } from '../../src/presentation/format.ts';
import { formatRunStatus } from '../../src/presentation/item-presentation.ts';
import { buildCliShims } from '../../src/workspace/cli-shims.ts';

describe('run labels in the editor', () => {
  const now = Date.parse('2030-01-10T12:00:00Z');
  const toTimestamp = (minutes: number) => new Date(now + minutes * 60_000).toISOString();
  const waitingRun = {
    state: 'waiting',
    round: 1,
    createdAt: toTimestamp(0),
    endedAt: null,
    dueAt: null,
    snoozedUntil: null,
  };
  const defineStatusTest = (overrides, expected) =>
    it(expected, () => assert.equal(formatRunStatus({ ...waitingRun, ...overrides }, now), expected));

  defineStatusTest({}, 'just now');
  defineStatusTest({ createdAt: toTimestamp(-3 * 1440), snoozedUntil: toTimestamp(-1) }, '3d ago');
  defineStatusTest({ createdAt: toTimestamp(-5), dueAt: toTimestamp(130) }, 'due in 2h · 5m ago');
  defineStatusTest({ createdAt: toTimestamp(-90), dueAt: toTimestamp(-30) }, 'overdue 30m · 2h ago');
  defineStatusTest({ snoozedUntil: toTimestamp(59.9) }, 'snoozed for 1h · just now');
  defineStatusTest(
    { state: 'sent-back', round: 2, endedAt: toTimestamp(-2), dueAt: toTimestamp(-9) },
    'sent back · 2m ago · round 2',
  );

  it('replaces expressions in an automation title with placeholders', () => {
    const title = 'Ship {{ input.version }} to {{ input.to.size() }} with {{ .Values.x }} ${{ env.A }}';
    assert.equal(formatAutomationTitle({ title }), 'Ship ‹version› to ‹…› with {{ .Values.x }} ${{ env.A }}');
  });

  it('escapes link and icon syntax in user text without dropping characters', async () => {
    const textArbitrary = fc.string({ unit: fc.constantFrom('[', ']', '(', ')', '$', 'command:a', '\\') });
    const property = fc.property(textArbitrary, (input) => {
      assert.doesNotMatch(escapeNotificationText(input), /\]\(|\$\(/);
      assert.equal(escapeNotificationText(input).replaceAll('\u2060', ''), input);
    });
    await fc.assert(property, { seed: 1 });
  });
});

describe('coalesced refreshes', () => {
  it('merges concurrent calls into one later execution, including after a failure', async () => {
    let callCount = 0;
    const refresh = coalesceCalls(
      () => (++callCount === 1 ? Promise.reject(new Error('first')) : undefined),
      1,
    );
    await assert.rejects(refresh(), /first/);
    await Promise.all([refresh(), refresh(), refresh()]);
    assert.equal(callCount, 2);
  });
});

describe('yourturn terminal shim', () => {
  it('passes arguments unchanged from a directory with quotes and `$` in its name', function () {
    if (process.platform === 'win32') this.skip();
    const directory = mkdtempSync(path.join(tmpdir(), `it's $HOME "é" `));
    const [cliPath, shimPath] = [path.join(directory, 'cli.js'), path.join(directory, 'yourturn')];
    try {
      writeFileSync(
        cliPath,
        'console.log(JSON.stringify([process.env.ELECTRON_RUN_AS_NODE, ...process.argv.slice(2)]))',
      );
      writeFileSync(shimPath, buildCliShims(directory, process.execPath, cliPath, 'linux').yourturn, {
        mode: 0o755,
      });
      const stdout = execFileSync(shimPath, ['a b', '', '$(c)'], { encoding: 'utf8', env: { PATH: '' } });
      assert.deepEqual(JSON.parse(stdout), ['1', 'a b', '', '$(c)']);
    } finally {
      rmSync(directory, { recursive: true });
    }
  });

  it('uses a relative path in the Windows script, so it contains no user name', () => {
    const scripts = buildCliShims(
      'C:\\Users\\é\\data\\bin',
      'D:\\100%\\Code.exe',
      'C:\\Users\\é\\ext\\cli.js',
      'win32',
    );
    assert.ok(scripts['yourturn.cmd'].includes('"D:\\100%%\\Code.exe" "%~dp0..\\..\\ext\\cli.js" %*\r\n'));
  });
});
