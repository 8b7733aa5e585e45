import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import path from 'node:path';
import { waitUntil } from '../support/test-environment.ts';
import { checkAccessibilityAndLayout } from './support/accessibility.ts';
import { type View, useUi } from './support/harness.ts';
import { getResponseBox } from './support/run-page.ts';

describe('run page: reviews', function () {
  const ui = useUi(this);
  let repo, runner;
  let view: View | undefined;

  before(() => {
    repo = ui.testEnv.createRepository('app', { files: { 'notes.md': 'one\n' } });
    cpSync(path.resolve(import.meta.dirname, '../../examples'), repo.path, { recursive: true });
    repo.write(
      '.automations/code.md',
      `---\ntitle: Code\nby: command\nrun: |\n  echo '{"branch":"work"}' > "$YOURTURN_OUTPUT"\n---\n`,
    );
    repo.write(
      '.automations/judge.md',
      '---\ntitle: Judge\nby: reviewer\ntriggers:\n  - finished: code\nsend-back: { limit: 1 }\n---\nLook.',
    );
    runner = ui.testEnv.connect(repo);
  });
  beforeEach(() => void (view = undefined));

  const waitForInboxRun = (title) =>
    waitUntil(async () => (await runner.call('runs/inbox', {})).find((run) => run.title === title) ?? false);

  async function openInboxRun(title) {
    const run = await waitForInboxRun(title);
    if (view) await view.showRun(run.id);
    else view = await ui.openRun(repo, run.id);
    return run;
  }

  async function submitResponse(text) {
    await getResponseBox(view).fill(text);
    await view.getButton('Submit').click();
    await view.getRegion('Result').waitFor();
  }

  it('runs the example chain through a send-back to a destination, reusing one page', async () => {
    await runner.call('runs/start', { cwd: repo.path, automation: 'draft-post' });
    await openInboxRun('Draft the post');
    await view.page.getByLabel('Headline').fill('Faster exports');
    await submitResponse('Exports are faster.');
    await runner.call('runs/allow', { id: (await waitForInboxRun('Render the post')).id });
    await openInboxRun('Check the facts');
    await submitResponse('No figure to check.');
    await openInboxRun('Review the post');
    assert.match(
      await view.getRegion('For review').innerText(),
      /No figure to check[^]*Rendered 3 words[^]*out\/post.md/,
    );

    await view.getButton('Send Back').click();
    await view.waitForAlert('Send back requires a note.');
    await getResponseBox(view).and(view.page.locator(':focus')).waitFor();
    await getResponseBox(view).fill('Say how much faster.');
    const staleApprove = await view.getButton('Approve').elementHandle();
    await view.getButton('Send Back').click();
    const [{ detail }] = await view.waitForCall('confirm');
    assert.match(detail, /run again[^]*Draft the post[^]*Check the facts/);
    await view
      .getRegion('Result')
      .getByText(/Sent back by/)
      .waitFor();

    await waitForInboxRun('Draft the post');
    // Simulates a click that arrives before the page receives the change notification.
    await staleApprove.evaluate((element) => element.click());
    await view.waitForAlert('It is out of date');

    await openInboxRun('Draft the post');
    await view.getRegion('Feedback').getByText('Say how much faster.').waitFor();
    await view.getButton('Copy into This Answer').click();
    await submitResponse('Exports take half the time.');
    await openInboxRun('Check the facts');
    await submitResponse('It matches the benchmark.');
    const review = await openInboxRun('Review the post');
    assert.equal(review.round, 2);
    await view.page.getByText('Sent back 1/3').waitFor();
    await view.getRegion('Earlier rounds').getByText('Say how much faster.').waitFor();
    await view.page.getByLabel('Headline').fill('Exports in half the time');
    await view.page.getByText('Changed from: Faster exports').waitFor();
    await view.page.getByLabel('Blog').check();
    await checkAccessibilityAndLayout(view, 'review');

    await getResponseBox(view).press('Control+Enter');
    await view
      .getRegion('Result')
      .getByText(/Approved by/)
      .waitFor();
    await view
      .getRegion('Chain')
      .getByRole('listitem')
      .filter({ hasText: 'Add to the newsletter' })
      .getByText('Not selected')
      .waitFor();
    await openInboxRun('Publish on the blog');
    await view.getRegion('Instructions').getByText('Exports in half the time').waitFor();
  });

  it('shows a branch diff, approves only the displayed commit, and enforces the send-back limit', async () => {
    function commitFile(file, text) {
      repo.runGit('switch', 'work');
      repo.write(file, text);
      repo.runGit('add', file);
      repo.runGit('commit', '--message=Work');
      repo.runGit('switch', 'main');
    }
    repo.runGit('branch', 'work');
    commitFile('notes.md', 'one\nbranched\n');
    const codeRun = await runner.call('runs/start', { cwd: repo.path, automation: 'code' });
    await runner.call('runs/allow', { id: codeRun.id });
    const firstReview = await openInboxRun('Judge');
    await view.getButton('Open Diff').click();
    const [title, { files }] = await view.waitForCall('openDiff');
    assert.deepEqual([title, files.map((file) => file.path)], ['work', ['notes.md']]);

    commitFile('late.md', 'late\n');
    await view.getButton('Approve').click();
    await view.waitForAlert('The branch has moved');
    await view.getButton('late.md').waitFor();

    await runner.call('runs/sendBack', { id: firstReview.id, note: 'Again.' });
    await waitUntil(async () => (await waitForInboxRun('Judge')).round === 2);
    await view.getRegion('Chain').getByRole('button', { name: 'Judge' }).click();
    await view.page.getByLabel('Since the last round').check();
    await view.page.getByText('No changed files.').waitFor();
    await getResponseBox(view).fill('Still wrong.');
    await view.getButton('Send Back').click();
    await view.waitForAlert('Send-back limit reached for "code" (1/1).');
    assert.equal(await getResponseBox(view).inputValue(), 'Still wrong.');
    view.platform.confirm = () => false;
    await view.getButton('Reject').click();
    assert.match((await view.waitForCall('confirm'))[0].detail, /closes the chain/);
    await waitForInboxRun('Judge');
    view.platform.confirm = () => true;
    await view.getButton('Reject').click();
    await view
      .getRegion('Result')
      .getByText(/Rejected by/)
      .waitFor();
  });
});
