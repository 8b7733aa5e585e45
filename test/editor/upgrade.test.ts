import assert from 'node:assert/strict';
import { installBuild } from '../support/builds.ts';
import { buildSuccessorFile, createProject } from '../support/scenario.ts';
import { waitUntil } from '../support/test-environment.ts';
import {
  buildStepFile,
  startRunFromPalette,
  useEditor,
  waitForInboxTitles,
  waitForPageText,
} from './helpers.ts';

describe('runner upgrade with an open window', function () {
  const fixture = useEditor(this);

  it('lets the running command finish, keeps the draft and reconnects to the new runner', async () => {
    const { testEnv, editor } = fixture;
    const repo = createProject(testEnv, 'app', {
      build: buildStepFile(
        'by: command\nrun: until [ -d go ]; do sleep 0.05; done; echo built >> count; cat count',
      ),
      ship: buildSuccessorFile('build', '# Ship it'),
      notes: '# Write the notes',
    });
    const window = await editor.open(repo.path);
    await window.openActivity();
    await startRunFromPalette(window, 'Write the notes');
    const responseBox = window.getWebview().getByRole('textbox', { name: 'Response' });
    await responseBox.fill('Begun before');
    await testEnv.runCliJson(repo, 'allow');
    const { id } = await testEnv.runCliJson(repo, 'run', 'build');
    await waitUntil(async () => (await testEnv.runCliJson(repo, 'show', id)).state === 'running');

    assert.notEqual((await installBuild(testEnv, repo, '99.0.0').runCliJson('status')).version, '99.0.0');
    repo.write('go/on', '');
    await waitUntil(async () => (await testEnv.runCliJson(repo, 'status')).version === '99.0.0');
    await waitForInboxTitles(window, ['Write the notes', 'Ship it']);
    assert.equal((await testEnv.runCliJson(repo, 'show', id)).summary, 'built');

    await responseBox.press('End');
    await responseBox.pressSequentially(', ended after');
    await window.getWebview().getByRole('button', { name: 'Submit' }).click();
    await waitForInboxTitles(window, ['Ship it']);
    await waitForPageText(window, 'Begun before, ended after');
  });
});
