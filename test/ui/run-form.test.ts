import assert from 'node:assert/strict';
import path from 'node:path';
import { readFileContent } from '../../src/extension/page/page-files.ts';
import { waitUntil } from '../support/test-environment.ts';
import {
  FIELDS_FRONT_MATTER,
  PIXEL_PNG_BASE64,
  formatCodeBlock,
  getResponseBox,
  useRunPage,
  waitForResponseValue,
} from './support/run-page.ts';

describe('run page: drafts and submission', function () {
  const fixture = useRunPage(this);
  const { ui, startRun, startAndOpenRun, getDraft, waitForRunEnd } = fixture;

  it('submits a response and shows the next step before and after it starts', async () => {
    fixture.repo.write(
      '.automations/after.md',
      '---\ntitle: Afterwards\ntriggers:\n  - finished: first\n---\nGo on.',
    );
    const { run, view, page } = await startAndOpenRun('Do it.', {
      name: 'first',
      context: 'for the demo',
      frontMatter:
        'inputs:\n  env: { label: Environment, default: staging }\nfields:\n  buildId: { label: Build number, default: b-7 }',
    });
    await page.getByText('for the demo').waitFor();
    assert.match(await page.getByRole('region', { name: 'Input' }).innerText(), /Environment\s+staging/);
    await page.getByText('Submit starts: Afterwards').waitFor();
    await getResponseBox(view).fill(`**Built**\n\n${formatCodeBlock('ls')}`);
    await view.getButton('Preview').click();
    await page.locator('.preview strong', { hasText: 'Built' }).waitFor();
    await view.getButton('Submit').click();
    await page.getByRole('region', { name: 'Result' }).getByRole('button', { name: 'Afterwards' }).click();
    await waitUntil(async () => (await page.locator('h1').innerText()) === 'Afterwards');
    assert.match(
      await page.getByRole('region', { name: 'Input' }).innerText(),
      /by \S+ in the editor[^]*Built[^]*Build number\s+b-7/,
    );
    assert.equal(await view.getButton('Run in Terminal').count(), 0);
    assert.equal(await getDraft(run), null);
  });

  it('keeps a draft per run across another run and a reload', async () => {
    const { run, view, page } = await startAndOpenRun('- [ ] One', {
      frontMatter: 'fields:\n  size: { label: Size, type: number }',
    });
    await page.getByRole('checkbox', { name: 'One' }).check();
    await page.getByLabel('Size').fill('not a number');
    await getResponseBox(view).pressSequentially('half a thought');
    await view.showRun((await startRun('Another')).id);
    await waitForResponseValue(view, '');
    await view.showRun(run.id);
    await waitForResponseValue(view, 'half a thought');
    await view.reload();
    await waitForResponseValue(view, 'half a thought');
    assert.equal(await page.getByLabel('Size').inputValue(), 'not a number');
    assert.ok(await page.getByRole('checkbox', { name: 'One' }).isChecked());
  });

  it('syncs a draft between two windows and keeps it when another client submits', async () => {
    const { run, view, page } = await startAndOpenRun('Do it.');
    const otherView = await ui.openRun(fixture.repo, run.id);
    await getResponseBox(otherView).fill('from the other window');
    await waitForResponseValue(view, 'from the other window');
    await otherView.close();
    await ui.testEnv.runCliJson(fixture.repo, 'submit', run.id, '-m', 'from a terminal');
    await page.getByRole('region', { name: 'Result' }).getByText('from a terminal').waitFor();
    await page.getByRole('region', { name: 'Your draft' }).getByText('from the other window').waitFor();
    assert.equal(await view.getButton('Submit').count(), 0);
  });

  it('keeps a draft typed while the runner is unresponsive, across a reload', async () => {
    const { run, view, page } = await startAndOpenRun('Do it.');
    await ui.testEnv.killRunner('SIGSTOP');
    try {
      await getResponseBox(view).pressSequentially('typed in the dark');
      await page.getByText('The draft is saved locally').waitFor();
      await view.reload();
    } finally {
      await ui.testEnv.killRunner('SIGKILL');
    }
    await waitForResponseValue(view, 'typed in the dark');
    await waitUntil(async () => (await getDraft(run))?.response === 'typed in the dark');
  });

  it('submits the latest input, and ignores Ctrl+Enter during IME composition', async () => {
    const { run, view } = await startAndOpenRun('Do it.');
    const typeAndSubmit = (text, isComposing) =>
      getResponseBox(view).evaluate(
        (textArea, eventInit) => {
          textArea.value = eventInit.text;
          textArea.dispatchEvent(new InputEvent('input', { bubbles: true }));
          textArea.dispatchEvent(
            new KeyboardEvent('keydown', { key: 'Enter', ctrlKey: true, bubbles: true, ...eventInit }),
          );
        },
        { text, isComposing },
      );
    await typeAndSubmit('にほ', true);
    await waitUntil(async () => (await getDraft(run))?.response === 'にほ');
    await typeAndSubmit('日本語  \n\tend ', false);
    assert.equal((await waitForRunEnd(run)).summary, '日本語  \n\tend ');
  });

  it('rejects a response over 1 MiB and keeps the draft', async () => {
    const { run, view, page } = await startAndOpenRun('Do it.');
    const text = `${'x'.repeat(1023)}\n`.repeat(1025);
    await getResponseBox(view).evaluate((textArea, value) => {
      textArea.value = value;
      textArea.dispatchEvent(new InputEvent('input', { bubbles: true }));
    }, text);
    await view.getButton('Submit').click();
    await page.getByRole('alert').getByText('1 MiB').waitFor();
    assert.ok((await getDraft(run)).response === text);
  });

  it('shows field errors inline, confirms open tasks once, and offers the previous answer on rerun', async () => {
    const { run, view, page } = await startAndOpenRun('- [x] Ready\n- [ ] Set\n- [ ] Go', {
      frontMatter: FIELDS_FRONT_MATTER,
    });
    await page.getByRole('checkbox', { name: 'Set' }).check();
    await page.getByText('2 of 3 tasks').waitFor();
    await page.getByLabel('Connector ID').fill('wrong');
    await getResponseBox(view).fill('Configured.');
    await page.getByText('Connector ID must match').waitFor();
    await getResponseBox(view).press('Control+Enter');
    await page.getByText('Verified is required').waitFor();
    await page.locator('[aria-invalid=true]:focus').fill('conn-1');
    await page.getByLabel('Notes').fill('a\nb');
    for (const name of ['No', 'production', 'ap', 'eu']) await page.getByLabel(name, { exact: true }).check();
    await page.getByLabel('Team').selectOption('f');
    await page.getByLabel('Ticket').fill('https://example.com/1');
    await page.getByLabel('Day').fill('2027-03-01');
    await getResponseBox(view).press('Control+Enter');
    await page.getByText('1 task is still open').waitFor();
    await getResponseBox(view).press('Control+Enter');
    const { fields, ticks, summary } = await waitForRunEnd(run);
    assert.deepEqual([summary, ticks], ['Configured.', ['ready', 'set']]);
    assert.deepEqual(fields, {
      connector: 'conn-1',
      notes: 'a\nb',
      replicas: 2,
      verified: false,
      stage: 'production',
      regions: ['eu', 'ap'],
      team: 'f',
      ticket: 'https://example.com/1',
      day: '2027-03-01',
    });

    await view.getButton('Rerun').click();
    assert.deepEqual(await view.waitForCall('executeCommand'), ['rerun', run.id]);
    await view.showRun((await fixture.runner.call('runs/rerun', { id: run.id })).id);
    await waitForResponseValue(view, '');
    await view.getButton('Copy into This Answer').click();
    await waitForResponseValue(view, 'Configured.');
    assert.equal(await page.getByLabel('Connector ID').inputValue(), 'conn-1');
  });

  it('attaches a pasted image and a picked file to the run', async () => {
    const { run, view, page } = await startAndOpenRun('Do it.');
    await getResponseBox(view).evaluate((textArea, base64) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(
        new File([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))], 'shot.png'),
      );
      textArea.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
    }, PIXEL_PNG_BASE64);
    await waitUntil(async () =>
      (await getResponseBox(view).inputValue()).startsWith('![shot.png](attachment:'),
    );
    view.platform.pickFiles = () => [path.join(fixture.repo.path, 'notes.md')];
    view.platform.readFile = readFileContent;
    await view.getButton('Attach').click();
    await waitUntil(async () => (await getResponseBox(view).inputValue()).includes('[notes.md](attachment:'));
    await view.getButton('Submit').click();
    await waitForRunEnd(run);
    await waitUntil(() => page.getByAltText('shot.png').evaluate((image) => image.naturalWidth === 1));
    await page.getByRole('link', { name: 'notes.md' }).click();
    const [, { name, base64 }] = await view.waitForCall('openAttachment');
    assert.deepEqual([name, atob(base64)], ['notes.md', fixture.repo.read('notes.md')]);
  });
});
