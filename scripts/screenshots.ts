import { cpSync, mkdirSync } from 'node:fs';
import { startEditor } from '../test/support/editor.ts';
import { createTestEnvironment } from '../test/support/test-environment.ts';

// Captures the screenshots for the docs: the packaged extension in a clean editor, with the examples open.

const OUTPUT_DIRECTORY = 'docs/images';

async function main(): Promise<void> {
  const testEnv = createTestEnvironment();
  const repo = testEnv.createRepository('site', { origin: 'https://example.com/acme/site' });
  cpSync('examples', repo.path, { recursive: true });
  repo.runGit('add', '--all');
  repo.runGit('commit', '--message', 'Add the examples');
  const runner = testEnv.connect(repo);
  const startRun = async (automation: string, inputs = {}) =>
    (await runner.call('runs/start', { cwd: repo.path, automation, inputs })).id;
  const submitRun = async (id: string, response: string, fields = {}) =>
    (await runner.call('runs/submit', { id, response, fields })).started;
  await runner.call('preferences/set', { muted: true });
  await testEnv.runCliJson(repo, 'allow');

  const [notes] = await submitRun(
    await startRun('plan-release', { version: '1.4.0' }),
    'Exports are twice as fast.',
  );
  await submitRun(
    notes!.id,
    'The notes are in `CHANGELOG.md`, and committed. **No upgrade step** this time.',
    {
      headline: 'Exports in half the time',
    },
  );
  await startRun('review-dependencies');
  let draftId = await startRun('draft-post');
  for (const text of ['Exports are faster.', 'A typical export now takes half as long.']) {
    const lanes = await submitRun(draftId, text, { headline: 'Faster exports' });
    await runner.call('runs/wait', { id: lanes.find(({ by }) => by === 'command')!.id });
    const [review] = await submitRun(
      lanes.find(({ by }) => by === 'person')!.id,
      'It matches the benchmark.',
    );
    if (review!.round === 1)
      draftId = (await runner.call('runs/sendBack', { id: review!.id, note: 'Say how much faster.' }))
        .started[0]!.id;
  }

  const editor = await startEditor({
    home: testEnv.home,
    env: { GIT_CONFIG_GLOBAL: testEnv.env.GIT_CONFIG_GLOBAL },
  });
  try {
    const window = await editor.open(repo.path);
    const page = window.getWebview();
    async function captureScreenshot(name: string): Promise<void> {
      await window.page.mouse.move(1100, 15);
      await window.page.waitForTimeout(1500);
      await window.page.screenshot({ path: `${OUTPUT_DIRECTORY}/${name}.png` });
    }
    mkdirSync(OUTPUT_DIRECTORY, { recursive: true });
    await window.openActivity();
    await window.getRow('Inbox', 'Tag 1.4.0').click();
    await page.getByRole('button', { name: 'Submit' }).waitFor();
    await captureScreenshot('run-page');

    await window.setTheme('light');
    await window.getRow('Inbox', 'Review the post').click();
    await page.getByText('Sent back 1/3').waitFor();
    await captureScreenshot('review');

    await page.getByRole('button', { name: 'Show Chain' }).click();
    await window.getTab('Chain:').waitFor();
    await page.getByRole('button', { name: 'Fit' }).click();
    await captureScreenshot('chain');
  } finally {
    await editor.close();
    await testEnv.close();
  }
}

await main();
