import assert from 'node:assert/strict';
import {
  REVIEW_CHAIN,
  buildSuccessorStep,
  findInboxRun,
  submitRuns,
  toAutomationFiles,
} from '../support/review-chain.ts';
import { buildStepFile } from '../support/scenario.ts';
import { waitUntil } from '../support/test-environment.ts';
import { checkAccessibilityAndLayout } from './support/accessibility.ts';
import { type View, useUi } from './support/harness.ts';

const LONG_CHAIN = Object.fromEntries(
  Array.from({ length: 100 }, (_, index) => [
    `s${index}`,
    index === 0
      ? buildStepFile('title: Step 0')
      : buildSuccessorStep(`Step ${index}`, `finished: s${index - 1}`),
  ]),
);

describe('chain diagram and Insights', function () {
  const ui = useUi(this);
  let repo, runner;
  let view: View;
  const getStepNode = (title) =>
    view.page.locator('.step').filter({ has: view.page.getByText(title, { exact: true }) });
  const waitForStepText = (title, text) => getStepNode(title).filter({ hasText: text }).waitFor();
  const isStepInViewport = (title) =>
    getStepNode(title).evaluate((element) => {
      const { top, bottom } = element.getBoundingClientRect();
      return top >= 0 && bottom <= globalThis.innerHeight;
    });

  async function showNewChain(automation, submittedSteps) {
    const { chain } = await runner.call('runs/start', { automation, cwd: repo.path });
    await submitRuns(runner, ...submittedSteps);
    view = await ui.openChain(repo, { id: chain });
  }

  before(() => {
    repo = ui.testEnv.createRepository('site', {
      files: toAutomationFiles({ ...REVIEW_CHAIN, ...LONG_CHAIN }),
    });
    runner = ui.testEnv.connect(repo);
  });

  it('shows the Insights empty state when there are no runs', async () => {
    view = await ui.openInsights(repo);
    await view.waitForText('No runs in the last 30 days');
    await view.getButton('Show All Time').click();
    await view.waitForText('No runs yet');
  });

  it('updates the diagram on a send-back and an approval, and counts both in Insights', async () => {
    await showNewChain('draft', ['draft', 'legal', 'art']);
    await waitForStepText('Sign off', /waiting for <1m.*Assigned to you · due in 1d/);
    await runner.call('runs/sendBack', { id: (await findInboxRun(runner, 'review')).id, note: 'Shorter' });
    await waitForStepText('Draft', /waiting.*round 2/);
    await waitForStepText('Legal', 'Superseded');

    await submitRuns(runner, 'draft', 'legal', 'art');
    const { id } = await findInboxRun(runner, 'review');
    await runner.call('runs/approve', { id, to: 'publish', fixed: true, note: 'A typo' });
    await waitForStepText('Sign off', 'approved with a fix');
    await waitForStepText('Archive', 'not selected');
    await checkAccessibilityAndLayout(view, 'diagram');

    view = await ui.openInsights(repo);
    await view.waitForText(/review · reviewer\s+2\s+1 \(1 fixed\)\s+–\s+–\s+1\s/);
    await checkAccessibilityAndLayout(view, 'insights');
  });

  it('shows the reason for a blocked join', async () => {
    await showNewChain('draft', ['draft', 'legal']);
    await runner.call('runs/stop', { id: (await findInboxRun(runner, 'art')).id });
    await waitForStepText('Sign off', /blocked.*"art" was stopped/);
    await view.waitForText('"review" cannot start.');
  });

  it('scrolls a 100-step chain to the open step and keeps the viewport on updates', async () => {
    await showNewChain('s0', Object.keys(LONG_CHAIN).slice(0, 60));
    await view.waitForText('60 of 100 steps done');
    assert.deepEqual([await isStepInViewport('Step 60'), await isStepInViewport('Step 0')], [true, false]);
    const initialBounds = await getStepNode('Step 60').boundingBox();
    await submitRuns(runner, 's60');
    await waitForStepText('Step 61', 'waiting');
    assert.deepEqual(await getStepNode('Step 60').boundingBox(), initialBounds);
    await view.saveScreenshot('diagram long');
    await view.getButton('Fit').click();
    await waitUntil(async () =>
      assert.ok((await isStepInViewport('Step 0')) && (await isStepInViewport('Step 99'))),
    );
    await view.getButton('Go to Open').click();
    await view.getButton('100%').waitFor();
    await view.page.keyboard.press('ArrowUp');
    await view.page.keyboard.press('Enter');
    const [id] = await view.waitForCall('openRun');
    assert.equal((await runner.call('runs/get', { id })).title, 'Step 60');
  });
});
