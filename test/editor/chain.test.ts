import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { EditorWindow } from '../support/editor.ts';
import { type TestRepository, waitUntil } from '../support/test-environment.ts';
import {
  buildStepFile,
  confirmStop,
  getStopDialog,
  openInboxRow,
  runCommandOnItem,
  runExtensionCommand,
  startRunFromPalette,
  submitResponse,
  useEditor,
  waitForInboxTitles,
  waitForPageText,
} from './helpers.ts';

const RUNBOOK_PATH = path.resolve(import.meta.dirname, '../fixtures/runbooks/release-checklist.md');

describe('first chain of a new user', function () {
  const fixture = useEditor(this);
  let window: EditorWindow;
  let api: TestRepository;
  const listRuns = (...args: string[]) => fixture.testEnv.runCliJson(api, 'runs', ...args);

  it('does not start a runner when there are no automations', async () => {
    api = fixture.testEnv.createRepository('api', { origin: 'git@example.com:acme/api.git' });
    window = await fixture.editor.open(api.path);
    await window.openActivity();
    await window.getView('Automations').getByRole('button', { name: 'New Automation' }).last().waitFor();
    await window.getView('Inbox').getByText('Runs that need your response appear here').waitFor();
    await runExtensionCommand(window, 'Open Next Waiting Run');
    await window.getToasts('Nothing is waiting').waitFor();
    assert.equal(existsSync(fixture.testEnv.home), false);
  });

  it('creates a step and its successor through prompts', async () => {
    await runExtensionCommand(window, 'New Automation');
    await window.submitInputBox('Cut the release', 'Enter a title for the step');
    await window.selectQuickPickItem('Person', 'Select the step kind');
    await window.selectQuickPickItem('.automations', 'Select a location');
    await window.selectQuickPickItem('Manually', 'Select a trigger');
    await window.getTab('cut-the-release.md').waitFor();

    await runCommandOnItem(window, 'Add Next Step', 'Cut the release');
    await window.submitInputBox('Announce it', 'Enter a title for the step');
    await window.selectQuickPickItem('Person', 'Select the step kind');
    await window.getTab('announce-it.md').waitFor();
    await window.getRow('Automations', /Announce it.*After cut-the-release/).waitFor();
    await window.getRow('Automations', 'acme/api').waitFor();
    assert.equal((await fixture.testEnv.runCli(api, 'check')).code, 0);
  });

  it('shows a run in the Inbox, the badge, the status bar and its page', async () => {
    await startRunFromPalette(window, 'Cut the release', 'Version 1.4, for Friday');
    await waitForInboxTitles(window, ['Cut the release']);
    await window.getStatusBarItems().getByText('Your turn: 1').waitFor();
    await waitForPageText(window, 'Version 1.4, for Friday');
  });

  it('passes the response to the next step, and to another repository only through `repository:`', async () => {
    const files = {
      '.automations/cut-the-release.md': buildStepFile('title: Cut the web release'),
      '.automations/announce-it.md': buildStepFile(
        'title: Announce the web\ntriggers:\n  - finished: cut-the-release',
      ),
      '.automations/bump.md': buildStepFile(
        'title: Bump the client\ntriggers:\n  - finished: cut-the-release\n    repository: acme/api',
      ),
    };
    await fixture.testEnv.runCliJson(
      fixture.testEnv.createRepository('web', { origin: 'https://example.com/acme/web', files }),
      'list',
    );
    await submitResponse(window, 'Tagged **v1.4.0**');
    await waitUntil(async () => assert.equal(await window.getBadgeCount(), 2));
    const inbox = await fixture.testEnv.runCliJson(api, 'inbox');
    assert.deepEqual(inbox.map(({ title }) => title).toSorted(), ['Announce it', 'Bump the client']);

    await openInboxRow(window, 'Announce it');
    await waitForPageText(window, 'Tagged v1.4.0');
    await waitForPageText(window, 'developer@example.com');
    const { previous } = await fixture.testEnv.runCliJson(
      api,
      'show',
      inbox.find(({ title }) => title === 'Announce it').id,
    );
    assert.equal(previous.summary, 'Tagged **v1.4.0**');
    assert.equal(previous.answeredBy.via, 'editor');
  });

  it('lists the runs that a rerun affects, and reruns with the current definition', async () => {
    api.write(
      '.automations/cut-the-release.md',
      buildStepFile('title: Cut the release', 'Use the new script.'),
    );
    await runCommandOnItem(window, 'Rerun', 'Cut the release');
    assert.match(await window.clickDialogButton('Rerun'), /will run again.*Announce it.*will be stopped/s);
    await waitForInboxTitles(window, ['Cut the release']);
    await waitForPageText(window, 'Use the new script.');
    await waitForPageText(window, 'Version 1.4, for Friday');
  });

  it('stops a run from its page, rejects a later submit and starts no successor', async () => {
    const runsBefore = await listRuns();
    await window.getWebview().getByRole('button', { name: 'Stop' }).click();
    await confirmStop(window, 'Postponed');
    await waitForInboxTitles(window, []);
    await waitForPageText(window, 'Postponed');
    assert.equal(await window.getWebview().getByRole('button', { name: 'Submit' }).count(), 0);
    assert.equal((await fixture.testEnv.runCli(api, 'submit', runsBefore[0].id, '-m', 'Late')).code, 3);
    assert.equal((await listRuns()).length, runsBefore.length);
    await window.getStatusBarItems().waitFor({ state: 'hidden' });
  });

  it('pauses and resumes an automation', async () => {
    await runCommandOnItem(window, 'Pause Automation', 'Announce it');
    await window.getRow('Automations', /Announce it.*paused/).waitFor();
    const { id } = await fixture.testEnv.runCliJson(api, 'run', 'cut-the-release');
    await fixture.testEnv.runCliJson(api, 'submit', id);
    await waitForInboxTitles(window, ['Bump the client']);
    await runCommandOnItem(window, 'Resume Automation', 'Announce it');
    await window.getRow('Automations', /Announce it.*paused/).waitFor({ state: 'hidden' });
    await window.clickRowAction(window.getRow('Inbox', 'Bump the client'), 'Stop Run', getStopDialog(window));
    await confirmStop(window);
    await waitForInboxTitles(window, []);
  });

  it("keeps a waiting run's instructions across an edit, a deletion, a reload and a runner crash", async () => {
    await startRunFromPalette(window, 'Cut the release', 'Version 1.5');
    await waitForPageText(window, 'Version 1.5');
    api.write('.automations/cut-the-release.md', buildStepFile('title: Cut the release', 'Something else.'));
    await runCommandOnItem(window, 'Delete Automation', 'Cut the release');
    assert.match(await window.clickDialogButton('Delete'), /1 open run can still be answered/);
    await window.getRow('Automations', /cut-the-release.*deleted/).waitFor();
    await fixture.testEnv.killRunner();
    await window.reload();
    await waitForInboxTitles(window, ['Cut the release']);
    await openInboxRow(window, 'Cut the release');
    await waitForPageText(window, 'Use the new script.');
  });

  it('runs the CLI in the integrated terminal and updates the open page', async () => {
    const [{ id }] = await fixture.testEnv.runCliJson(api, 'inbox');
    await fixture.testEnv.killRunner();
    assert.match(await window.runInTerminal('yourturn inbox'), /Cut the release/);
    assert.match(
      await window.runInTerminal('command -v yourturn | tail -c 32'),
      /yourturn.yourturn\/bin\/yourturn/,
    );
    await window.runInTerminal(
      `PATH="$(dirname "$(command -v yourturn)")" yourturn submit ${id} -m "From the shell"`,
    );
    await waitForPageText(window, 'From the shell');
    await window.getRow('Inbox', 'Announce it').waitFor();
  });

  it('creates an automation that references an existing runbook', async () => {
    api.write('docs/cut.md', readFileSync(RUNBOOK_PATH));
    await window.openFile('docs/cut.md');
    await runExtensionCommand(window, 'New Automation from This Document');
    await window.submitInputBox('Release Quillmap', 'Enter a title for the step');
    await window.getTab('release-quillmap.md').waitFor();
    assert.match(api.read('.automations/release-quillmap.md'), /^instructions: docs\/cut\.md$/m);
    await startRunFromPalette(window, 'Release Quillmap');
    await waitForPageText(window, 'Known Blockers');
  });
});
