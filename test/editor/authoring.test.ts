import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import type { EditorWindow } from '../support/editor.ts';
import { type TestRepository, waitUntil } from '../support/test-environment.ts';
import {
  buildStepFile,
  getRowLabels,
  runCommandOnItem,
  runExtensionCommand,
  useEditor,
  waitForPageText,
} from './helpers.ts';

const INPUTS_FRONT_MATTER = `title: Rotate
inputs:
  key: { label: Key, pattern: "^key-" }
  why: { type: multiline, label: Why }
  days: { type: number, label: Days, max: 90 }
  urgent: { type: boolean, label: Urgent }
  region: { type: choice, label: Region, options: [eu, us] }
  teams: { type: choice, label: Teams, options: [web, data, ops], multiple: true }
  ticket: { type: url, label: Ticket, required: false }
  until: { type: date, label: Until, default: "2030-01-31" }`;

describe('authoring automations in a multi-root workspace', function () {
  const fixture = useEditor(this);
  let window: EditorWindow;
  let api: TestRepository;
  let web: TestRepository;
  const waitForFileMatch = (repo: TestRepository, name: string, pattern: RegExp) =>
    waitUntil(() => assert.match(repo.read(`.automations/${name}.md`), pattern));
  const expectValidationError = async (text: string, prompt: string, expectedError: RegExp) => {
    await window.getQuickInput(prompt).locator('.quick-input-box input').fill(text);
    await window.getQuickInput(expectedError).waitFor();
  };

  before(async () => {
    const { testEnv, editor } = fixture;
    const files = {
      '.automations/build.md': buildStepFile('title: Build'),
      '.automations/ship.md': buildStepFile('title: Ship\ntriggers:\n  - finished: build'),
      '.automations/rotate.md': buildStepFile(INPUTS_FRONT_MATTER),
    };
    api = testEnv.createRepository('api', { origin: 'git@example.com:acme/api.git', files });
    web = testEnv.createRepository('web', { git: false });
    const workspaceFile = path.join(testEnv.root, 'both.code-workspace');
    writeFileSync(workspaceFile, JSON.stringify({ folders: [{ path: 'api' }, { path: 'web' }] }));
    window = await editor.open(workspaceFile);
    await window.openActivity();
  });

  it('creates a successor of a step in another repository', async () => {
    await runExtensionCommand(window, 'New Automation');
    await window.submitInputBox('Update the site', 'Enter a title for the step');
    await window.selectQuickPickItem('Person', 'Select the step kind');
    await window.selectQuickPickItem(/^web/, 'Select a location');
    await window.selectQuickPickItem('After another automation', 'Select a trigger');
    await window.selectQuickPickItem('Ship', 'Select the previous step');
    await window.getTab('update-the-site.md').waitFor();
    await waitForFileMatch(web, 'update-the-site', /finished: ship\s+repository: acme\/api/);
    await window.getRow('Automations', /Update the site.*After ship in acme\/api/).waitFor();
  });

  it('adds interval, time-of-day and cron triggers, validating input as it is typed', async () => {
    await runCommandOnItem(window, 'Add Trigger', 'Build');
    await window.selectQuickPickItem('On an interval', 'Select a trigger');
    await expectValidationError('5', 'Enter the interval', /5m/);
    await window.submitInputBox('7d');
    await waitForFileMatch(api, 'build', /every: 7d/);

    await runCommandOnItem(window, 'Add Trigger', 'Build');
    await window.selectQuickPickItem('At a time of day', 'Select a trigger');
    await window.submitInputBox('9:30', 'Enter one or more times');
    await window.submitInputBox('mon, thu', 'Enter the days');
    await waitForFileMatch(api, 'build', /mon.*thu/s);

    await runCommandOnItem(window, 'Add Trigger', 'Build');
    await window.selectQuickPickItem('On a cron schedule', 'Select a trigger');
    await window.submitInputBox('0 9 1 * *', 'Minute, hour');
    await waitForFileMatch(api, 'build', /cron/);
    const build = (await fixture.testEnv.runCliJson(api, 'list')).find(({ name }) => name === 'build');
    assert.deepEqual(build.triggers.slice(0, 2), ['Every 7d', 'On Mondays and Thursdays at 09:30']);
    await window.getRow('Automations', /Build.*next/).waitFor();
  });

  it('prompts for every input type on Run Now', async () => {
    await runCommandOnItem(window, 'Run Now', 'Rotate');
    await expectValidationError('abc', '(1/9)', /Key .*key-/);
    await window.submitInputBox('key-7');
    await window.selectQuickPickItem('Open an editor', '(2/9)');
    await window.getQuickInput('in the editor below').waitFor();
    await window.page.locator('.editor-instance .view-lines').click({ position: { x: 50, y: 300 } });
    await window.page.keyboard.type('One\nTwo');
    await window.selectQuickPickItem('Continue');
    await expectValidationError('120', '(3/9)', /Days .*90/);
    await window.submitInputBox('30');
    await window.selectQuickPickItem('No', '(4/9)');
    await window.selectQuickPickItem(/^\s*us/, '(5/9)');
    await window.selectQuickPickItem('web', '(6/9)');
    await window.selectQuickPickItem('ops');
    await window.getQuickInput().getByRole('button', { name: 'OK' }).click();
    await window.submitInputBox('', '(7/9)');
    await window.getQuickInput('(8/9)').locator('.quick-input-box input').press('Enter');
    await window.submitInputBox('Audit', '(9/9)');
    await waitForPageText(window, 'key-7');
    const [{ id }] = await fixture.testEnv.runCliJson(api, 'runs', 'rotate');
    assert.deepEqual((await fixture.testEnv.runCliJson(api, 'show', id)).input, {
      context: 'Audit',
      key: 'key-7',
      why: 'One\nTwo',
      days: 30,
      urgent: false,
      region: 'us',
      teams: ['web', 'ops'],
      until: '2030-01-31',
    });
  });

  it('updates successor files on rename and rejects an existing name', async () => {
    await runCommandOnItem(window, 'Rename Automation', 'Build');
    await expectValidationError('ship', 'Enter the new file name', /already exists/);
    await window.submitInputBox('compile');
    await waitForFileMatch(api, 'ship', /finished: compile/);
    await window.getTab('compile.md').waitFor();
    await window.getTab('build.md').waitFor({ state: 'detached' });
  });

  it('duplicates an automation and keeps `run` when its kind is switched and restored', async () => {
    await runCommandOnItem(window, 'Duplicate Automation', 'Ship');
    await window.submitInputBox('Ship', 'Enter a title for the step');
    await window.getTab('ship-2.md').waitFor();
    await waitForFileMatch(api, 'ship-2', /finished: compile/);
    for (const [index, kind] of ['Command', 'Person', 'Command'].entries()) {
      await runCommandOnItem(window, 'Switch Kind', 'ship-2');
      await window.selectQuickPickItem(new RegExp(`^${kind}`), 'Select the new step kind');
      if (index === 0) await window.submitInputBox('make ship', 'Enter the command to run');
      await waitForFileMatch(
        api,
        'ship-2',
        new RegExp(`by: ${kind}.*run: make ship|run: make ship.*by: ${kind}`, 'is'),
      );
    }
  });

  it('creates a personal automation from a template', async () => {
    await runExtensionCommand(window, 'New Automation from a Template');
    await window.selectQuickPickItem(/handover/i, 'Select a template');
    await window.selectQuickPickItem('Personal', 'Select a location');
    await window.getRow('Automations', 'Personal').waitFor();
    await window.getRow('Automations', 'Hand over on-call').waitFor();
  });

  it('shows the line and cause of an error, and opens the file at that line', async () => {
    api.write('.automations/typo.md', buildStepFile('title: Typo\ntrigers:\n  - every: 1h'));
    const problemRow = window.getRow('Automations', /Line 3: .*trigers.*triggers.*typo\.md/);
    await window.clickRow(problemRow, window.getActiveTab('typo.md'));
    await window.getStatusBarItems('editor.selection').getByText('Ln 3,').waitFor();
  });

  it('filters and searches the Automations view', async () => {
    const waitForAutomationLabels = (expected: string[]) =>
      waitUntil(async () => assert.deepEqual(await getRowLabels(window, 'Automations'), expected));
    await runExtensionCommand(window, 'Filter Automations');
    await window.selectQuickPickItem('Command', 'Select a kind or state');
    await waitForAutomationLabels(['acme/api', 'Ship']);
    await runExtensionCommand(window, 'Search Automations');
    await window.submitInputBox('SITE');
    await window.getView('Automations').getByText('No automations match the filter').waitFor();
    await runExtensionCommand(window, 'Filter Automations');
    await window.selectQuickPickItem('All', 'Select a kind or state');
    await waitForAutomationLabels(['web', 'Update the site']);
    await runExtensionCommand(window, 'Clear Automations Filter');
    await runCommandOnItem(window, 'Open Automation File', 'Rotate');
    await window.getTab('rotate.md').waitFor();
  });

  it('opens the walkthrough and logs the activation time', async () => {
    await runExtensionCommand(window, 'Get Started');
    await window.page.getByText('Add the next step').first().waitFor();
    await waitForPageText(window, 'Each step is a Markdown file');
    await runExtensionCommand(window, 'Show Log');
    await window.page
      .locator('.panel')
      .getByText(/Activated\sin\s[\d.]+\sms/)
      .first()
      .waitFor();
  });
});
