import assert from 'node:assert/strict';
import { globSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { waitUntil } from '../support/test-environment.ts';
import { openInboxRow, submitResponse, useEditor } from './helpers.ts';

const formatCodeBlock = (code, language = 'sh') => `\`\`\`${language}\n${code}\n\`\`\``;

// Only what needs the editor. test/ui covers the page's content and its controller.
describe('run page in the editor', function () {
  const fixture = useEditor(this);
  let repo, window, runner, page;
  let stepCount = 0;

  before(async () => {
    repo = fixture.testEnv.createRepository('app', { files: { 'notes.md': 'one\ntwo\nthree\nfour\n' } });
    runner = fixture.testEnv.connect(repo);
    window = await fixture.editor.open(repo.path);
    await window.openActivity();
    page = window.getWebview();
  });

  function startRun(body, frontMatter = '') {
    const automation = `step-${++stepCount}`;
    repo.write(
      `.automations/${automation}.md`,
      `---\ntitle: Step ${stepCount}.\n${frontMatter}\n---\n${body}`,
    );
    return runner.call('runs/start', { cwd: repo.path, automation });
  }

  async function openInboxRun(run) {
    await openInboxRow(window, run.title);
    await page.getByText(`Run ${run.id}`, { exact: true }).waitFor();
    return run;
  }

  const startAndOpenRun = async (body) => openInboxRun(await startRun(body));
  const getButton = (name) => page.getByRole('button', { name, exact: true });
  const getResponseBox = () => page.getByRole('textbox', { name: /^(Note|Response)/ });
  const waitForResponseValue = (text) =>
    waitUntil(async () => assert.equal(await getResponseBox().inputValue(), text));
  const getDraft = async ({ id }) => (await runner.call('runs/page', { id })).draft;

  it('submits a response and reruns it in the same tab', async () => {
    const run = await startAndOpenRun('Do it.');
    await submitResponse(window, 'Built');
    assert.equal((await runner.call('runs/wait', { id: run.id })).summary, 'Built');
    await getButton('Rerun').click();
    await window.clickDialogButton('Rerun');
    await waitForResponseValue('');
    assert.equal(await window.getTab('Step').count(), 1);
  });

  it('blocks inline scripts and network requests with its CSP', async () => {
    await startAndOpenRun('Do it.');
    const violatedDirectives = await page.locator('body').evaluate(
      (body, url) =>
        new Promise((resolve) => {
          const directives = [];
          document.addEventListener('securitypolicyviolation', ({ effectiveDirective }) => {
            if (directives.push(effectiveDirective) === 2) resolve(directives);
          });
          body.append(Object.assign(document.createElement('script'), { textContent: 'void 0' }));
          new Image().src = url;
        }),
      `${fixture.editor.url}/favicon.ico`,
    );
    assert.deepEqual(new Set(violatedDirectives), new Set(['img-src', 'script-src-elem']));
  });

  it('opens a branch in the diff editor, and confirms a rejection in a dialog', async () => {
    repo.runGit('switch', '--create', 'work');
    repo.write('notes.md', 'branched\n');
    repo.runGit('commit', '--all', '--message=Work');
    repo.runGit('switch', 'main');
    repo.write(
      '.automations/judge.md',
      `---\ntitle: Judge\nby: reviewer\ntriggers:\n  - finished: step-${stepCount + 1}\n---\nLook.`,
    );
    const { id } = await startRun('', `by: command\nrun: |\n  echo '{"branch":"work"}' > "$YOURTURN_OUTPUT"`);
    await runner.call('runs/allow', { id });
    await openInboxRow(window, 'Judge');
    await getButton('Open Diff').click();
    await window.page.locator('.multiDiffEditor').getByText('branched').waitFor();
    await window.getTab('Judge').click();
    await getResponseBox().fill('Wrong.');
    await getButton('Reject').click();
    assert.match(await window.clickDialogButton('Reject'), /closes the chain/);
    await page
      .getByRole('region', { name: 'Result' })
      .getByText(/Rejected by/)
      .waitFor();
  });

  it('copies a code block, runs it in the terminal and offers its output', async () => {
    const command = '# Count\ncd .automations\n\necho "$((6 * 7)) <name>"';
    await startAndOpenRun(formatCodeBlock(command));
    await getButton('Copy').click();
    await waitUntil(async () =>
      assert.equal(await window.page.evaluate('navigator.clipboard.readText()'), command),
    );
    await getButton('Run in Terminal').click();
    await window.submitInputBox('apples', 'Enter a value for <name>');
    await getButton('Add Output to Response').click();
    await waitForResponseValue(
      `${formatCodeBlock('$ # Count\n> cd .automations\n> \n> echo "$((6 * 7)) apples"\n42 apples', 'console')}\n\n`,
    );
    await window.runCommand('View: Toggle Panel Visibility');
  });

  it('opens a file link at its line range, adds the selection, and attaches a picked file', async () => {
    await startAndOpenRun('[Notes](../notes.md#L2-L3)');
    await page.getByRole('link', { name: 'Notes' }).click();
    await window.getStatusBarItems('editor.selection').getByText('Ln 3').waitFor();
    await getButton('Add Selection').click();
    await waitForResponseValue(
      `[notes.md:2-3](/notes.md#L2-L3)\n\n${formatCodeBlock('two\nthree', 'markdown')}\n\n`,
    );

    repo.write('report.txt', 'attached text');
    await getButton('Attach').click();
    await window.selectQuickPickItem('report.txt');
    await waitUntil(async () => (await getResponseBox().inputValue()).includes('[report.txt](attachment:'));
    await getButton('Submit').click();
    await page.getByRole('link', { name: 'report.txt' }).click();
    await window.page.locator('.view-line', { hasText: /attached\stext/ }).waitFor();
  });

  it('keeps a draft across a tab switch, another run and closing', async () => {
    await window.closeAllEditors();
    const run = await startAndOpenRun('Do it.');
    await getResponseBox().pressSequentially('half a thought');
    await startAndOpenRun('Another');
    await waitForResponseValue('');
    await window.getTab(run.title).click();
    await waitForResponseValue('half a thought');
    await getResponseBox().pressSequentially('!');
    // Uses the Command Palette: a synthetic key event can close the tab before the keystroke leaves its frame.
    await window.runCommand('View: Close All Editors');
    await window.getTab(run.title).waitFor({ state: 'detached' });
    await openInboxRun(run);
    await waitForResponseValue('half a thought!');
  });

  it('restores a diagram, a reused tab and a draft that the runner has not saved, after a reload', async () => {
    const firstRun = await startAndOpenRun('First');
    await window.selectContextMenuItem(window.getRow('Inbox', firstRun.title), 'Show Chain');
    await page.locator('.step').waitFor();
    const run = await startAndOpenRun('Second');
    assert.equal(await window.getTab(new RegExp(`^${firstRun.title}`)).count(), 0);
    await fixture.testEnv.killRunner('SIGSTOP');
    try {
      await getResponseBox().fill('typed offline');
      const backupPattern = path.join(
        fixture.editor.dataDir,
        'User/globalStorage/*/unsaved-drafts',
        `${run.id}.json`,
      );
      await waitUntil(() => assert.match(readFileSync(globSync(backupPattern)[0], 'utf8'), /typed offline/));
      await window.reload();
    } finally {
      await fixture.testEnv.killRunner('SIGKILL');
    }
    await waitForResponseValue('typed offline');
    await waitUntil(async () => (await getDraft(run))?.response === 'typed offline');
    await window.getTab('Chain:').click();
    await page.locator('.step', { hasText: firstRun.title }).waitFor();
  });
});
