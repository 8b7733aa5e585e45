import assert from 'node:assert/strict';
import { REVIEW_CHAIN, submitRuns, toAutomationFiles } from '../support/review-chain.ts';
import { waitUntil } from '../support/test-environment.ts';
import {
  buildStepFile,
  runCommandOnItem,
  runExtensionCommand,
  useEditor,
  waitForPageText,
} from './helpers.ts';

describe('review commands and chart tabs', function () {
  const fixture = useEditor(this);
  let window;
  let repo;
  let runner;
  const getStepNode = (title) =>
    window
      .getWebview()
      .locator('.step')
      .filter({ has: window.getWebview().getByText(title, { exact: true }) });
  const waitForStepText = (title, text) => getStepNode(title).filter({ hasText: text }).waitFor();
  const startRun = (automation) => runner.call('runs/start', { automation, cwd: repo.path });

  before(async () => {
    const urgent = buildStepFile('title: Urgent\nby: reviewer\ndeadline: 1s');
    repo = fixture.testEnv.createRepository('site', {
      files: toAutomationFiles({ ...REVIEW_CHAIN, urgent }),
    });
    window = await fixture.editor.open(repo.path);
    await window.openActivity();
    await window.getRow('Automations', 'Archive').waitFor();
    runner = fixture.testEnv.connect(repo);
  });

  it("updates the diagram on a send-back, and shows the runner's validation errors", async () => {
    await startRun('draft');
    await submitRuns(runner, 'draft', 'legal', 'art');
    await window.selectContextMenuItem(window.getRow('Inbox', 'Sign off'), 'Show Chain');
    await waitForStepText('Sign off', 'waiting');

    await runCommandOnItem(window, 'Send Back', 'Sign off');
    await window.selectQuickPickItem(/Draft.*Sent back 0\/1/, 'Select the step to send back to');
    await window.submitInputBox('', 'Describe the required changes');
    await window.getToasts('Send back requires a note.').waitFor();

    await runCommandOnItem(window, 'Send Back', 'Sign off');
    await window.selectQuickPickItem('Draft', 'Select the step to send back to');
    await window.submitInputBox('Shorter', 'Describe the required changes');
    assert.match(await window.clickDialogButton('Send Back'), /Draft.*Legal.*Sign off/s);
    await waitForStepText('Draft', /waiting.*round 2/);

    await submitRuns(runner, 'draft', 'legal', 'art');
    await runCommandOnItem(window, 'Send Back', 'Sign off');
    await window.selectQuickPickItem(/Draft.*Sent back 1\/1/, 'Select the step to send back to');
    await window.getToasts('Send-back limit reached').waitFor();
  });

  it('approves to a destination and marks the other step as not selected', async () => {
    await window.clickRowAction(
      window.getRow('Inbox', /Sign off.*round 2/),
      'Approve',
      window.getQuickInput('Select an outcome'),
    );
    await window.selectQuickPickItem('I fixed it', 'Select an outcome');
    await window.selectQuickPickItem('Ship', 'Select a destination');
    await window.submitInputBox('A typo', 'Describe your fix');
    await waitForStepText('Sign off', 'approved with a fix');
    await waitForStepText('Archive', 'not selected');
    await window.clearNotifications();
  });

  it('opens a run and a file from the diagram by keyboard', async () => {
    await getStepNode('Legal').press('Enter');
    await window.getActiveTab('Legal').waitFor();
    await window.getTab('Chain:').click();
    await getStepNode('Draft').press('End');
    await window.page.keyboard.press('Home');
    await window.page.keyboard.press('Shift+Enter');
    await window.getTab('draft.md').waitFor();
  });

  it('notifies that a review is overdue, and rejects it', async () => {
    const { id } = await startRun('urgent');
    await window.getToasts('Overdue: “Urgent”').waitFor();
    await runCommandOnItem(window, 'Reject', 'Urgent');
    await window.submitInputBox('Not now', 'Enter the reason for rejecting');
    await window.clickDialogButton('Reject');
    await waitUntil(async () => assert.equal((await runner.call('runs/get', { id })).state, 'rejected'));
  });

  it('opens Insights and changes its period', async () => {
    await runExtensionCommand(window, 'Show Insights');
    await waitForPageText(window, 'review · reviewer');
    const periodButton = window
      .getWebview()
      .getByRole('group', { name: 'Period' })
      .getByRole('button')
      .last();
    await periodButton.click();
    await periodButton.and(window.getWebview().locator('[aria-pressed=true]')).waitFor();
  });

  it('adds a join trigger and draws the diagram without a run', async () => {
    await runCommandOnItem(window, 'Add Trigger', 'Mend');
    await window.selectQuickPickItem('After several automations', 'Select a trigger');
    await window.selectQuickPickItem('Archive', 'Select the automations to wait for');
    await window.selectQuickPickItem('Artwork');
    await window.getQuickInput().getByRole('button', { name: 'OK' }).click();
    await waitUntil(() => assert.match(repo.read('.automations/mend.md'), /finished-all:.*archive.*art/s));
    // Wait for the tree refresh, which would remove the row under an open context menu.
    await window.getRow('Automations', /Mend.*archive/).waitFor();
    await window.selectContextMenuItem(window.getRow('Automations', 'Archive'), 'Show Chain');
    await waitForPageText(window, '7 automations');
  });
});
