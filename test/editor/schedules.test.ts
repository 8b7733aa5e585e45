import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { createClock } from '../support/clock.ts';
import type { EditorWindow } from '../support/editor.ts';
import { startForegroundRunner } from '../support/scenario.ts';
import { type TestRepository, waitUntil } from '../support/test-environment.ts';
import { buildStepFile, useEditor, waitForInboxTitles } from './helpers.ts';

/** The first runner's clock is in the past, so a runner on the real clock finds missed occurrences. */
const START_TIME = '2026-01-05T12:00:00Z';
const AFTER_FIRST_OCCURRENCE = '2026-01-05T13:30:00Z';

describe('schedules across windows', function () {
  const fixture = useEditor(this, { env: { TZ: 'UTC' } });
  const windows: EditorWindow[] = [];
  let repo: TestRepository;
  const runCliJson = (...args: string[]) => fixture.testEnv.runCliJson(repo, ...args);

  it('starts one run and shows one toast per occurrence with three windows open', async () => {
    const files = {
      '.automations/standup.md': buildStepFile(
        'title: Standup\ntriggers:\n  - at: "09:00"\n    timezone: Europe/Berlin',
      ),
    };
    repo = fixture.testEnv.createRepository('ops', { files });
    const clock = createClock(fixture.testEnv, START_TIME);
    await startForegroundRunner(fixture.testEnv, repo, clock);
    while (windows.length < 3) {
      const window = await fixture.editor.open(repo.path);
      await window.openActivity();
      await window.getRow('Automations', /Standup.*next/).waitFor();
      windows.push(window);
    }
    repo.write('.automations/check.md', buildStepFile('title: Check the queue\ntriggers:\n  - every: 1h'));
    await windows[0].getRow('Automations', /Check the queue.*next/).waitFor();
    clock.setTime(AFTER_FIRST_OCCURRENCE);
    await waitUntil(async () => (await runCliJson('inbox')).length > 0);
    await runCliJson('pause', 'check');
    const countToasts = () =>
      Promise.all(windows.map((window) => window.getToasts('Check the queue').count()));
    await waitUntil(async () => (await countToasts()).includes(1));
    for (const window of windows) await waitForInboxTitles(window, ['Check the queue']);
    assert.deepEqual(
      (await countToasts()).toSorted((a, b) => a - b),
      [0, 0, 1],
    );
  });

  it('keeps runs and the time zone when extension storage is deleted, and catches up missed occurrences', async () => {
    const shimPath = (await windows[0].runInTerminal('command -v yourturn')).replaceAll('\n', '');
    const storageDirectory = path.dirname(path.dirname(shimPath));
    assert.equal(path.basename(storageDirectory), 'yourturn.yourturn');
    await fixture.editor.closeWindows();
    repo.write('.automations/pulse.md', buildStepFile('title: Pulse\ntriggers:\n  - every: 1h'));
    await waitUntil(async () =>
      (await runCliJson('list')).some(({ name, nextTick }) => name === 'pulse' && nextTick),
    );
    rmSync(storageDirectory, { recursive: true });
    await fixture.testEnv.killRunner();

    const window = await fixture.editor.open(repo.path);
    await window.openActivity();
    await window.getRow('Inbox', 'Check the queue').waitFor();
    await window.getRow('Inbox', 'Pulse').waitFor();
    await runCliJson('pause', 'pulse');
    const pulseRuns = await Promise.all(
      (await runCliJson('runs', 'pulse')).map(({ id }) => runCliJson('show', id)),
    );
    const events = pulseRuns.map(({ input }) => input.event);
    assert.equal(events.filter(({ missed }) => missed >= 2).length, 1);
    assert.equal(new Set(events.map(({ scheduledAt }) => scheduledAt)).size, events.length);

    const { nextTick } = (await runCliJson('list')).find(({ name }) => name === 'standup');
    assert.equal(new Date(nextTick).toLocaleTimeString('en-GB', { timeZone: 'Europe/Berlin' }), '09:00:00');
    await window.getRow('Automations', /Standup.*next.*[78]:00/).waitFor();
    assert.ok(existsSync(shimPath));
  });
});
