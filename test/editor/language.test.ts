import assert from 'node:assert/strict';
import type { EditorWindow } from '../support/editor.ts';
import { type TestRepository, waitUntil } from '../support/test-environment.ts';
import { buildStepFile, useEditor, waitForPageText } from './helpers.ts';

describe('language features in automation files', function () {
  const fixture = useEditor(this);
  let window: EditorWindow;
  let api: TestRepository;
  const getKeyboard = () => window.page.keyboard;
  const getVisibleElement = (selector: string, hasText?: string | RegExp) =>
    window.page.locator(`${selector}:visible`, { hasText }).first();
  const getCodeLens = (title: string) => getVisibleElement('.codelens-decoration a', title);
  const readAutomationFile = (name: string) => api.read(`.automations/${name}`);
  const listRuns = () => fixture.testEnv.runCliJson(api, 'runs');
  const countLanguageServers = () => fixture.editor.countProcesses(/ lsp$/);

  async function openFileAtPosition(file: string, position: string) {
    await window.openFile(`.automations/${file}`);
    await getKeyboard().press('Control+g');
    await window.getQuickInput().locator('input').first().fill(`:${position}`);
    await window.selectQuickPickItem(`line ${position.split(':')[0]} at`);
    await window.getQuickInput().waitFor({ state: 'hidden' });
  }

  it('does not start the language server for other Markdown files', async () => {
    api = fixture.testEnv.createRepository('api', {
      files: {
        'notes.md': buildStepFile('titel: Notes'),
        '.automations/cut.md': buildStepFile('title: Cut\nfields:\n  version: { type: text }'),
        '.automations/announce.md': buildStepFile(
          'title: Announce\ntriggers:\n  - finished: cut\nfields:\n  channel: { type: text }',
          'Announce {{ previous.fields.version }} today.',
        ),
        '.automations/weekly.md': buildStepFile('titel: Weekly\ntriggers:\n  - cron: "0 9 * * 1"\n'),
        '.automations/build.md': buildStepFile('by: command\nrun: echo built'),
      },
    });
    await fixture.testEnv.runCliJson(api, 'run', 'cut');
    window = await fixture.editor.open(api.path);
    await window.getStatusBarItems().getByText('Your turn: 1').waitFor();
    await window.openFile('notes.md');
    await getVisibleElement('.view-line', 'titel').waitFor();
    assert.equal(countLanguageServers(), 0);
  });

  it('reports a misspelled key and applies the quick fix', async () => {
    await openFileAtPosition('weekly.md', '2:3');
    await getVisibleElement('.squiggly-error, .squiggly-warning').waitFor();
    assert.equal(countLanguageServers(), 1);
    await getKeyboard().press('Control+.');
    await getVisibleElement('.action-widget .monaco-list-row', 'title').waitFor();
    await getKeyboard().press('Enter');
    await getVisibleElement('.view-line', /title:\sWeekly/).waitFor();
  });

  it('shows an inlay hint for a schedule and a hover for a key', async () => {
    await getVisibleElement('.view-line', /Monday/).waitFor();
    await openFileAtPosition('weekly.md', '3:3');
    await window.runCommand('Show or Focus Hover');
    await getVisibleElement('.monaco-hover', /start/i).waitFor();
    await getKeyboard().press('Escape');
  });

  it('suggests completions while typing', async () => {
    await openFileAtPosition('weekly.md', '5:1');
    await getKeyboard().type('rem', { delay: 100 });
    await getVisibleElement('.suggest-widget .monaco-list-row.focused', 'remind').waitFor();
    await getKeyboard().press('Tab');
    await getVisibleElement('.view-line', 'remind:').waitFor();
    await window.runCommand('File: Revert File');
  });

  it("goes to a step's definition, and opens its waiting run from the CodeLens", async () => {
    await openFileAtPosition('announce.md', '4:16');
    await getKeyboard().press('F12');
    await window.getTab('cut.md').and(getVisibleElement('.tab.active')).waitFor();
    await getCodeLens('1 waiting').click();
    await waitForPageText(window, 'Submit starts: Announce');
    await window.closeAllEditors();
  });

  it('renames a step, updating its successor and its waiting run', async () => {
    await openFileAtPosition('announce.md', '4:16');
    await getCodeLens('Run Now').waitFor();
    await getKeyboard().press('F2');
    await getVisibleElement('.rename-box input').fill('cut-release');
    await getKeyboard().press('Enter');
    await waitUntil(async () => {
      assert.match(readAutomationFile('announce.md'), /finished: cut-release\n/);
      assert.match(readAutomationFile('cut-release.md'), /title: Cut/);
      const [{ automation, state }] = await listRuns();
      assert.deepEqual([automation, state], ['cut-release', 'waiting']);
    });
  });

  it("previews with placeholders, then with the last run's values, and refreshes on save", async () => {
    await openFileAtPosition('announce.md', '8:1');
    await getCodeLens('Preview').click();
    await waitForPageText(window, 'No runs yet');
    await fixture.testEnv.runCliJson(api, 'submit', (await listRuns())[0].id, '--field', 'version=1.4');
    await waitForPageText(window, 'Announce 1.4 today.');
    await getVisibleElement('.view-line', 'today').click();
    await getKeyboard().press('End');
    await getKeyboard().insertText(' Be brief.');
    await getKeyboard().press('Control+s');
    await waitForPageText(window, 'Announce 1.4 today. Be brief.');
    assert.ok(await window.getWebview().getByRole('textbox', { name: 'Response' }).isDisabled());
    assert.equal(await window.getWebview().getByRole('button', { name: 'Submit' }).count(), 0);
    assert.equal((await listRuns()).length, 2);
    await getCodeLens('1 waiting').waitFor();
    await window.closeAllEditors();
  });

  it('starts a run from a CodeLens, and prompts when two runs are waiting', async () => {
    await window.openFile('.automations/announce.md');
    await getCodeLens('Run Now').click();
    await window.submitInputBox('Once more', 'Context (optional)');
    await waitForPageText(window, 'Once more');
    await window.openFile('.automations/announce.md');
    await getCodeLens('2 waiting').click();
    await window.getQuickInput('Select a run').waitFor();
    await waitUntil(async () => assert.equal(await window.getQuickPickRows('Announce').count(), 2));
    await window.closeQuickInput();
    await getCodeLens('Show Chain').click();
    await waitForPageText(window, 'Cut');
  });

  it('opens the Allow page from a CodeLens', async () => {
    await window.closeAllEditors();
    await window.openFile('.automations/build.md');
    await getCodeLens('Allow').click();
    await waitForPageText(window, 'echo built');
  });

  it('runs Rename Automation while the language server is active', async () => {
    await window.openFile('.automations/cut-release.md');
    await window.runCommand('Your Turn: Rename Automation');
    await window.selectQuickPickItem('cut-release', 'Select an automation');
    await window.submitInputBox('ship', 'Enter the new file name');
    await window.getTab('ship.md').waitFor();
    assert.match(readAutomationFile('announce.md'), /finished: ship\n/);
  });
});
