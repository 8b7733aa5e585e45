import assert from 'node:assert/strict';
import type { EditorWindow } from '../support/editor.ts';
import { type TestRepository, waitUntil } from '../support/test-environment.ts';
import {
  buildStepFile,
  confirmStop,
  openInboxRow,
  runCommandOnItem,
  runExtensionCommand,
  submitResponse,
  useEditor,
  waitForInboxTitles,
  waitForPageText,
} from './helpers.ts';

describe('Inbox view', function () {
  const fixture = useEditor(this);
  let window: EditorWindow;
  let repo: TestRepository;
  let connection: ReturnType<typeof fixture.testEnv.connect>;
  const startRun = (context: string, automation = 'task') =>
    connection.call('runs/start', { cwd: repo.path, automation, context });

  before(async () => {
    const files = {
      '.automations/task.md': buildStepFile('title: "{{ input.context }}"'),
      '.automations/log.md': buildStepFile('title: Log'),
      '.automations/lead.md': buildStepFile('title: Lead'),
      '.automations/broken.md': buildStepFile('title: Broken\noverlap: maybe\ntriggers:\n  - finished: lead'),
      'notes.txt': 'The line that matters',
    };
    repo = fixture.testEnv.createRepository('desk', { files });
    connection = fixture.testEnv.connect(repo);
    window = await fixture.editor.open(repo.path);
    await window.openActivity();
    await window.getView('Inbox').getByText('Nothing is waiting').waitFor();
  });

  afterEach(async () => {
    await window.closeQuickInput();
    for (const { id, state } of await connection.call('runs/inbox', {})) {
      await connection.call(state === 'failed' ? 'runs/dismiss' : 'runs/stop', { id });
    }
    await window.closeAllEditors();
  });

  it('escapes links and icons in a toast title, and opens the run from the toast', async () => {
    await startRun('[Pay](command:workbench.action.quit) $(bug)');
    const toast = window.getToasts('Your turn');
    assert.match(
      (await toast.innerText()).replaceAll('\u2060', ''),
      /\[Pay\]\(command:workbench\.action\.quit\) \$\(bug\)/,
    );
    assert.equal(await toast.locator('.notification-list-item-message a').count(), 0);
    await toast.getByRole('button', { name: 'Open' }).click();
    await window.getTab('Pay').waitFor();
  });

  it("offers the next step on the submitted run's page instead of a toast", async () => {
    repo.write('.automations/wash.md', buildStepFile('title: Wash up'));
    repo.write('.automations/dry.md', buildStepFile('title: Dry up\ntriggers:\n  - finished: wash'));
    await runExtensionCommand(window, 'Run Now');
    await window.getQuickPickRows('Dry up').waitFor();
    const itemLabels = await window.getQuickPickRows().locator('.label-name').allInnerTexts();
    assert.deepEqual(itemLabels.slice(-3), ['Log', 'Wash up', 'Dry up']);
    await window.selectQuickPickItem('Wash up');
    await window.submitInputBox('', 'Context (optional)');
    await submitResponse(window, 'Washed.');
    await waitForPageText(window, 'Next: Dry up');
    await startRun('Later');
    await window.getToasts('Your turn: “Later”').waitFor();
    assert.equal(await window.getToasts('Dry up').count(), 0);
    await window.clearNotifications();
    await window.getWebview().getByRole('button', { name: 'Open Next Step' }).click();
    await window.getTab('Dry up').waitFor();
    for (const automation of ['dry', 'wash'])
      await connection.call('automations/delete', { cwd: repo.path, automation });
  });

  it('merges simultaneous runs into one toast, and shows none while muted', async () => {
    await Promise.all(['A', 'B', 'C'].map((title) => startRun(title)));
    await window.getToasts('3 runs need you').waitFor();
    assert.equal(await window.getToasts().count(), 1);
    await runExtensionCommand(window, 'Mute Notifications');
    await waitUntil(async () => (await connection.call('preferences/get', {})).muted);
    await window.clearNotifications();
    await startRun('Quiet');
    await window.getRow('Inbox', 'Quiet').waitFor();
    await runExtensionCommand(window, 'Unmute Notifications');
    await waitUntil(async () => !(await connection.call('preferences/get', {})).muted);
    await startRun('Loud');
    await window.getToasts('Your turn: “Loud”').waitFor();
    assert.equal(await window.getToasts('Quiet').count(), 0);
  });

  it('opens waiting runs by keybinding, oldest first, skipping snoozed runs', async () => {
    for (const title of ['First', 'Second', 'Third']) await startRun(title);
    await runCommandOnItem(window, 'Snooze Run', 'Second');
    await window.selectQuickPickItem('Custom duration');
    await window.submitInputBox('90m', 'Enter a duration');
    await window.getRow('Inbox', /Second.*snoozed/).waitFor();
    await waitForInboxTitles(window, ['First', 'Second', 'Third']);
    for (const title of ['First', 'Third']) {
      await window.getView('Inbox').getByRole('tree').focus();
      await window.page.keyboard.press('Control+k');
      await window.page.keyboard.press('y');
      await window.getTab(title).waitFor();
    }
    assert.equal(await window.getTab('Second').count(), 0);
    await window.clickRowAction(
      window.getRow('Inbox', 'Second'),
      'Snooze Run',
      window.getQuickPickRows('Cancel snooze'),
    );
    await window.selectQuickPickItem('Cancel snooze');
    await window.getRow('Inbox', 'snoozed').waitFor({ state: 'hidden' });
  });

  it('snoozes from the page, and submits using only the keyboard', async () => {
    repo.write(
      '.automations/chore.md',
      buildStepFile('title: chore\nfields:\n  ticket: { label: Ticket }', '- [ ] Do it'),
    );
    const run = await startRun('', 'chore');
    const page = window.getWebview();
    const getButton = (name) => page.getByRole('button', { name, exact: true });
    await openInboxRow(window, 'chore');
    await getButton('Snooze').click();
    await window.selectQuickPickItem('For an hour');
    await waitForPageText(window, 'Snoozed until');
    await window.getRow('Inbox', /chore.*snoozed/).waitFor();
    await connection.call('runs/snooze', { id: run.id });
    await window.getRow('Inbox', 'snoozed').waitFor({ state: 'hidden' });
    await window.closeAllEditors();

    const { keyboard } = window.page;
    const pressTabUntilFocused = (target) =>
      waitUntil(async () => {
        if (await target.evaluate((element) => element === document.activeElement)) return true;
        await keyboard.press('Tab');
        return false;
      });
    await keyboard.press('Control+K');
    await keyboard.press('Y');
    await page.getByRole('heading', { level: 1, name: 'chore', exact: true }).waitFor();
    await pressTabUntilFocused(page.getByRole('checkbox'));
    await keyboard.press('Space');
    await pressTabUntilFocused(page.getByRole('textbox', { name: 'Ticket' }));
    await keyboard.type('T-1');
    await pressTabUntilFocused(page.getByRole('textbox', { name: 'Response' }));
    await keyboard.type('No mouse');
    await pressTabUntilFocused(getButton('Submit'));
    await keyboard.press('Enter');
    const { summary, fields, ticks } = await connection.call('runs/wait', { id: run.id });
    assert.deepEqual([summary, fields, ticks.length], ['No mouse', { ticket: 'T-1' }, 1]);
  });

  it("prompts for a run when the context menu's row has been removed", async () => {
    const removedRun = await startRun('Gone');
    await startRun('Kept');
    await waitForInboxTitles(window, ['Gone', 'Kept']);
    await window.focusContextMenuItem(window.getRow('Inbox', 'Gone'), 'Stop Run');
    await connection.call('runs/submit', { id: removedRun.id });
    await waitForInboxTitles(window, ['Kept']);
    await window.page.keyboard.press('Enter');
    await window.selectQuickPickItem('Kept', 'Select a run');
    await confirmStop(window);
    await waitForInboxTitles(window, []);
  });

  it('offers to stop the other open runs and pause the automation', async () => {
    for (const title of ['One', 'Two', 'Three']) await startRun(title);
    await runCommandOnItem(window, 'Stop Run', 'Two');
    await window.getQuickPickRows('Also pause').waitFor();
    await confirmStop(window, 'Not this week', ['Also stop its 2 other open runs', 'Also pause']);
    await waitForInboxTitles(window, []);
    await window.getRow('Automations', 'paused').waitFor();
    const stoppedRuns = await connection.call('runs/list', { limit: 3 });
    assert.deepEqual(
      stoppedRuns.map(({ reason }) => reason),
      Array(3).fill('Not this week'),
    );
  });

  it('keeps a failed run until it is dismissed, and applies the filter to the badge', async () => {
    await connection.call('runs/submit', { id: (await startRun('', 'lead')).id });
    await window.getRow('Inbox', /Broken.*failed/).waitFor();
    await runExtensionCommand(window, 'Filter Inbox');
    await window.selectQuickPickItem('Reviewer');
    await waitForInboxTitles(window, []);
    await runExtensionCommand(window, 'Clear Inbox Filter');
    await waitForInboxTitles(window, ['Broken']);
    await runCommandOnItem(window, 'Dismiss Failed Run', 'Broken');
    await waitForInboxTitles(window, []);
  });

  it('opens a run from its URI and ignores an `action` parameter', async () => {
    const { id } = await startRun('Linked');
    await runCommandOnItem(window, 'Copy Link to Run', 'Linked');
    const link = await waitUntil(async () => {
      const text = await window.page.evaluate<string>('navigator.clipboard.readText()');
      return text.endsWith(`://yourturn.yourturn/run/${id}`) && text;
    });
    await window.runCommand('Developer: Open URL');
    await window.submitInputBox(`${link}?action=stop`);
    await window.clickDialogButton(/^Open/);
    await window.getTab('Linked').waitFor();
    assert.equal((await connection.call('runs/get', { id })).state, 'waiting');
  });

  it('adds the editor’s selection to a response', async () => {
    const { id } = await startRun('Quote it');
    await runCommandOnItem(window, 'Open Run', 'Quote it');
    await window.getTab('Quote it').waitFor();
    await window.openFile('notes.txt');
    await window.runCommand('Select All');
    await runExtensionCommand(window, 'Add Selection to Response');
    await waitUntil(async () =>
      assert.match((await connection.call('runs/page', { id })).draft!.response, /notes\.txt/),
    );
  });

  it("paginates an automation's runs and searches the history by response", async () => {
    for (let number = 1; number <= 22; number++) {
      const { id } = await startRun('', 'log');
      await connection.call('runs/submit', { id, response: number === 2 ? 'The flamingo incident' : 'Fine' });
    }
    repo.remove('.automations/broken.md');
    await window.getRow('Automations', 'Line 3').waitFor({ state: 'hidden' });
    await window.getView('Inbox').locator('.pane-header').click();
    await window.expandRow(window.getRow('Automations', /^\s*Log/));
    const doneRows = window.getRows('Automations', /Log.*done/);
    await window.clickRow(window.getRow('Automations', 'Show older runs'), doneRows.nth(21));
    await waitUntil(async () => assert.equal(await doneRows.count(), 22));
    await window
      .getView('Inbox')
      .locator('.pane-header')
      .click({ position: { x: 10, y: 10 } });

    await runExtensionCommand(window, 'Search History');
    await window.getQuickInput('Search History').locator('.quick-input-box input').fill('flamingo');
    await window.selectQuickPickItem('Log', '1 found');
    await waitForPageText(window, 'The flamingo incident');
  });

  it('limits the view to 1,000 rows, counts all runs, and loads the rest on request', async () => {
    const [{ id }] = await Promise.all(Array.from({ length: 1000 }, () => startRun('Tick')));
    await startRun('The latest');
    await window.getActivityBarItem().getByText('1K+').waitFor();
    const scrollToLastRow = (text) =>
      waitUntil(async () => {
        await window.getView('Inbox').getByRole('tree').press('End');
        assert.equal(await window.getRows('Inbox', text).count(), 1);
      });
    await scrollToLastRow('Show newer runs');
    assert.equal(await window.getRows('Inbox', 'The latest').count(), 0);
    await window.clickRow(window.getRow('Inbox', 'Show newer runs'), window.getRow('Inbox', 'The latest'));
    await scrollToLastRow('The latest');
    assert.equal(await window.getRows('Inbox', 'Show newer runs').count(), 0);
    await connection.call('runs/stop', { id, all: true });
  });

  it('forgets another repository', async () => {
    const otherRepo = fixture.testEnv.createRepository('elsewhere', {
      files: { '.automations/far.md': buildStepFile('title: Far') },
    });
    await fixture.testEnv.runCliJson(otherRepo, 'list');
    await runExtensionCommand(window, 'Forget Repository');
    await window.selectQuickPickItem('elsewhere', 'Select a repository');
    await window.clickDialogButton('Forget');
    await waitUntil(async () => {
      const repositories = await connection.call('repositories/list', {});
      assert.deepEqual(
        repositories.filter(({ path }) => path !== null).map(({ label }) => label),
        ['desk'],
      );
    });
  });

  it('reports an unresponsive runner and recovers when it resumes', async () => {
    await startRun('Waiting');
    await waitForInboxTitles(window, ['Waiting']);
    await window.clearNotifications();
    await fixture.testEnv.killRunner('SIGSTOP');
    try {
      await runExtensionCommand(window, 'Stop Run');
      await window.getToasts('not responding').getByRole('button', { name: 'Try Again' }).waitFor();
      await window.getView('Inbox').getByText('not responding').waitFor();
      await waitForInboxTitles(window, ['Waiting']);
    } finally {
      await fixture.testEnv.killRunner('SIGCONT');
    }
    await window.getStatusBarItems().getByText('Your turn: 1').waitFor();
    await window.getToasts('not responding').getByRole('button', { name: 'Try Again' }).click();
    await window.getQuickPickRows('Waiting').waitFor();
  });
});
