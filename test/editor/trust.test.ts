import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import type { EditorWindow } from '../support/editor.ts';
import type { TestRepository } from '../support/test-environment.ts';
import { buildStepFile, runExtensionCommand, useEditor } from './helpers.ts';

async function grantTrust(window: EditorWindow) {
  await window.getView('Inbox').getByRole('button', { name: 'Manage Workspace Trust' }).click();
  const trustEditor = window.page.locator('.workspace-trust-editor');
  await trustEditor
    .getByRole('button', { name: /^Trust/ })
    .first()
    .click();
}

describe('untrusted workspace', function () {
  const fixture = useEditor(this, { trust: false });
  let window: EditorWindow;
  let repo: TestRepository;
  const getCodeLens = (hasText: string) => window.page.locator('.codelens-decoration a:visible', { hasText });

  it('lists automations read-only, shows the trust notice and starts no runner', async () => {
    const files = {
      '.automations/tick.md': buildStepFile('title: Tick\ntriggers:\n  - every: 1s'),
      '.automations/touch.md': buildStepFile(
        'title: Touch\nby: command\nrun: touch ran\ntriggers:\n  - every: 1s',
      ),
    };
    repo = fixture.testEnv.createRepository('untrusted', { files });
    window = await fixture.editor.open(repo.path);
    await window.openActivity();
    await window.getView('Inbox').getByText('This workspace is not trusted').waitFor();
    await window.getRow('Automations', /Touch.*command/).waitFor();
    await window.clickRowAction(
      window.getRow('Automations', /Tick.*Every 1s/),
      'Open Automation File',
      window.getTab('tick.md'),
    );
    repo.write('.automations/later.md', buildStepFile('title: Added later'));
    await window.getRow('Automations', 'Added later').waitFor();
    await runExtensionCommand(window, 'Run Now');
    await window.getToasts('not trusted').waitFor();
    assert.equal(existsSync(fixture.testEnv.home), false);
    assert.equal(existsSync(`${repo.path}/ran`), false);
  });

  it('does not register the workspace with an existing runner', async () => {
    const connection = fixture.testEnv.connect();
    await connection.call('runner/status', {});
    await runExtensionCommand(window, 'Refresh');
    await window.reload();
    await window.getRow('Automations', 'Tick').waitFor();
    assert.deepEqual(await connection.call('repositories/list', {}), []);
  });

  it('shows CodeLenses without run counts in a personal file', async () => {
    const { testEnv } = fixture;
    testEnv.personal.write('mine.md', buildStepFile('title: Mine'));
    // Started from another repository, because the CLI would register the untrusted one.
    await testEnv.runCliJson(testEnv.createRepository('api'), 'run', 'mine');
    await window.closeAllEditors();
    await runExtensionCommand(window, 'Refresh');
    await window.clickRowAction(
      window.getRow('Automations', 'Mine'),
      'Open Automation File',
      window.getTab('mine.md'),
    );
    await getCodeLens('Run Now').waitFor();
    assert.equal(await getCodeLens('waiting').count(), 0);
  });

  it('starts triggers when trust is granted, and still holds the command', async () => {
    await grantTrust(window);
    await window.getRow('Inbox', 'Tick').waitFor();
    await window.getRow('Inbox', /Touch.*held/).waitFor();
    assert.equal(existsSync(`${repo.path}/ran`), false);
    await window.getStatusBarItems().getByText('Your turn').waitFor();
  });

  it('adds run counts to the CodeLenses once trust is granted', async () => {
    await window.getRow('Inbox', 'Mine').waitFor();
    await getCodeLens('1 waiting').waitFor();
  });
});
