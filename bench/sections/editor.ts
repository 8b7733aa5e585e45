import { readFileSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { type EditorWindow, startEditor } from '../../test/support/editor.ts';
import {
  TWO_STEP_CHAIN,
  buildStepFile,
  buildSuccessorFile,
  createProject,
} from '../../test/support/scenario.ts';
import type { TestEnvironment, TestRepository } from '../../test/support/test-environment.ts';
import { startRuns } from '../chain.ts';
import { type BenchmarkSection, type Measurement, collectSamples, toMedianMeasurement } from '../measure.ts';
import { fillStore } from '../store.ts';
import { type ExpectedElement, createStopwatch } from './editor-stopwatch.ts';

const WAITING_RUN_COUNT = 1000;
const STEP_COUNT = 300;
const FILE_COUNT = 100;
const LOG_LINE_COUNT = 100_000;
const PAINT_TARGET_MS = 300;
const RUNBOOK_BYTES = { 'Runbook A': 60_000, 'Runbook B': 60_000, 'Long A': 600_000, 'Long B': 600_000 };

const buildRunbookSection = (index: number) => `## Step ${index}

Check the **dashboards** of [region ${index}](https://example.com/${index}), then tell the channel about \`<version>\`.

- [ ] Drain pool ${index}
- [ ] Roll out to pool ${index}

| Check | Owner | Limit |
| --- | --- | --- |
| Errors | On call | ${index}% |

\`\`\`sh
kubectl rollout status deployment/pool-${index} --timeout 5m
\`\`\`

`;

function buildRunbook(title: string, bytes: number): string {
  let text = `# ${title}\n\n`;
  for (let index = 1; text.length < bytes; index++) text += buildRunbookSection(index);
  return text;
}

/** Creates a repository with a large input for each feature, a long history and a full Inbox. */
async function createLargeProject(testEnv: TestEnvironment) {
  const runbooks = Object.entries(RUNBOOK_BYTES).map(([title, bytes]) => [
    title.replace(' ', '-'),
    buildRunbook(title, bytes),
  ]);
  // Each step has up to two successors, so the chain is both deep and wide.
  const steps = Array.from({ length: STEP_COUNT }, (_, index) => [
    `stage-${index}`,
    index === 0 ? 'Begin.' : buildSuccessorFile(`stage-${Math.floor(index / 1.5)}`),
  ]);
  const repo = createProject(testEnv, 'app', {
    ...TWO_STEP_CHAIN,
    ...Object.fromEntries([...runbooks, ...steps]),
    print: buildStepFile(`by: command\nrun: seq -f '%090.0f passed' ${LOG_LINE_COUNT}; exit 1`),
    edit: buildStepFile(
      `by: agent\nchanges: branch\nrun: for at in $(seq ${FILE_COUNT}); do echo $at > file-$at; done`,
    ),
    judge: buildStepFile('by: reviewer\ntriggers:\n  - finished: edit'),
  });
  const connection = testEnv.connect(repo);
  const startRun = (automation: string) => connection.call('runs/start', { automation, cwd: repo.path });
  await fillStore(connection, repo);
  await connection.call('preferences/set', { muted: true });
  await testEnv.runCliJson(repo, 'allow');
  for (const name of ['print', 'edit']) await connection.call('runs/wait', { id: (await startRun(name)).id });
  for (const name of [...runbooks.map(([runbookName]) => runbookName!), 'stage-0']) await startRun(name);
  const { length } = await connection.call('runs/inbox', {});
  await startRuns(connection, repo.path, 'prepare', WAITING_RUN_COUNT - length);
  return repo;
}

/** Latency from each keystroke to the next frame. */
async function measureTyping(window: EditorWindow): Promise<number[]> {
  const response = window.getWebview().getByRole('textbox', { name: 'Response' });
  const frame = (await (await response.elementHandle())!.ownerFrame())!;
  await frame.evaluate(`window.delays = [];
    addEventListener('keydown', ({ timeStamp }) => requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp))), true)`);
  await response.pressSequentially('Rolled out to every pool without errors.', { delay: 60 });
  return frame.evaluate('delays');
}

function readActivationTimes(dataDir: string): number[] {
  const logs = readdirSync(dataDir, { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('Your Turn.log'),
  );
  return logs.flatMap(
    (file) =>
      /Activated in ([\d.]+)/
        .exec(readFileSync(path.join(dataDir, file), 'utf8'))
        ?.slice(1)
        .map(Number) ?? [],
  );
}

type Stopwatch = Awaited<ReturnType<typeof createStopwatch>>;

/** Latency from the click that shows the side bar to the frames with each view's rows. */
async function measureViews(window: EditorWindow, measureClick: Stopwatch): Promise<number[]> {
  await window.openActivity('Explorer');
  const rows = '.sidebar .monaco-list-row';
  return measureClick(() => window.getActivityBarItem().click(), [rows, 'due in'], [rows, 'After edit']);
}

/** Uses 10 × `WAITING_RUN_COUNT` runs. Stale rows render first, so the measurement ends at the changed row. */
async function measureLargeInbox(
  testEnv: TestEnvironment,
  repo: TestRepository,
  window: EditorWindow,
  measureClick: Stopwatch,
): Promise<Measurement> {
  const connection = testEnv.connect(repo);
  await startRuns(connection, repo.path, 'prepare', 9 * WAITING_RUN_COUNT);
  const { id } = (await connection.call('runs/inbox', {})).find(({ state }) => state === 'waiting')!;
  await closeTabs(window);
  let hours = 1;
  const samples = await collectSamples(3, async () => {
    await window.openActivity('Explorer');
    await connection.call('runs/snooze', { id, forMs: ++hours * 3_600_000 });
    await window.page.waitForTimeout(3000);
    const changedRow: ExpectedElement = ['.sidebar .monaco-list-row', `snoozed for ${hours}h`];
    return (await measureClick(() => window.getActivityBarItem().click(), changedRow))[0]!;
  });
  return toMedianMeasurement(
    `Inbox of ${(10 * WAITING_RUN_COUNT).toLocaleString('en')}, shown after a change`,
    samples,
  );
}

const closeTabs = (window: EditorWindow) => window.runCommand('View: Close All Editors');

async function measurePages(window: EditorWindow, measureClick: Stopwatch): Promise<Measurement[]> {
  let iteration = 0;
  /** Latency to the first screen of text and to the last chunk. */
  async function measureRunbook(kind: string, isNewTab: boolean): Promise<number[]> {
    if (isNewTab) await closeTabs(window);
    await window.openActivity();
    const title = `${kind} ${'AB'[iteration++ % 2]}`;
    return measureClick(
      () => window.getRow('Inbox', title).click(),
      ['.instructions h1', title],
      ['.instructions .chunk + .chunk:last-child > *'],
    );
  }
  async function measureBaseline(): Promise<number[]> {
    await closeTabs(window);
    await window.openActivity('Explorer');
    return measureClick(() => window.getRow('Floor', 'Empty page').click(), ['h1', 'One line']);
  }
  /** Like `collectSamples`, for a `takeSample` that returns several values. */
  async function collectSampleSeries(
    count: number,
    takeSample: () => Promise<number[]>,
  ): Promise<number[][]> {
    const results: number[][] = [];
    await collectSamples(count, async () => results.push(await takeSample()));
    return results[0]!.map((_, index) => results.slice(-count).map((samples) => samples[index]!));
  }

  await window.openActivity('Explorer');
  await window.getView('Floor').locator('.pane-header').click();
  // Baseline and page samples are interleaved, so that both see the same load.
  const [baseline, newTab, newTabFull] = await collectSampleSeries(5, async () => [
    ...(await measureBaseline()),
    ...(await measureRunbook('Runbook', true)),
  ]);
  const [reusedTab, reusedTabFull] = await collectSampleSeries(5, () => measureRunbook('Runbook', false));
  const [large, largeFull] = await collectSampleSeries(3, () => measureRunbook('Long', true));
  return [
    toMedianMeasurement('Floor: click to one painted line in a new tab, by an empty extension', baseline!),
    toMedianMeasurement('Click to painted page, 60 KB, in a new tab', newTab!, PAINT_TARGET_MS),
    toMedianMeasurement('Click to all of the page, 60 KB, in a new tab', newTabFull!),
    toMedianMeasurement('Click to painted page, 60 KB, in the open tab', reusedTab!, PAINT_TARGET_MS),
    toMedianMeasurement('Click to all of the page, 60 KB, in the open tab', reusedTabFull!),
    toMedianMeasurement('Click to painted page, 600 KB, in a new tab', large!),
    toMedianMeasurement('Click to all of the page, 600 KB, in a new tab', largeFull!, 10 * PAINT_TARGET_MS),
    toMedianMeasurement('Keystroke to frame, 600 KB', await measureTyping(window)),
  ];
}

async function measureFeatures(window: EditorWindow, measureClick: Stopwatch): Promise<Measurement[]> {
  const page = window.getWebview();
  const getInboxRow = (title: string) => window.getRow('Inbox', title);
  const measureAction = async (
    name: string,
    setUp: () => Promise<unknown>,
    action: () => Promise<unknown>,
    expectedElement: ExpectedElement,
  ) =>
    toMedianMeasurement(
      name,
      await collectSamples(3, async () => (await setUp(), (await measureClick(action, expectedElement))[0]!)),
    );
  let iteration = 0;
  const openSmallPage = async () => {
    // Skips the row that was just answered, which may still be rendered.
    await window
      .getRows('Inbox', 'prepare')
      .nth(iteration++ % 6)
      .click();
    await page.getByRole('button', { name: 'Submit' }).waitFor();
  };
  await closeTabs(window);
  return [
    await measureAction(
      'Submit to the next run shown',
      openSmallPage,
      () => page.getByRole('button', { name: 'Submit' }).click(),
      ['.section .rows', 'publish'],
    ),
    await measureAction(
      `Click to the end of a log of ${LOG_LINE_COUNT / 10_000} MB`,
      openSmallPage,
      () => getInboxRow('print').click(),
      ['.log-open', `${LOG_LINE_COUNT} passed`],
    ),
    await measureAction(
      `Open Diff, ${FILE_COUNT} files`,
      async () => {
        await closeTabs(window);
        await getInboxRow('judge').click();
        await page.getByRole('button', { name: 'Open Diff' }).waitFor();
      },
      () => page.getByRole('button', { name: 'Open Diff' }).click(),
      ['.multiDiffEditor .view-line'],
    ),
    await measureAction(
      `Run Now's list of ${STEP_COUNT} automations`,
      () => window.page.keyboard.press('Escape'),
      () => window.runCommand('Your Turn: Run Now'),
      ['.quick-input-list .label-description', 'stage-1'],
    ),
    await measureAction(
      'Show Insights, in a new tab',
      () => closeTabs(window),
      () => window.runCommand('Your Turn: Show Insights'),
      ['.insights table'],
    ),
    await measureAction(
      `Show Chain, ${STEP_COUNT} steps, in a new tab`,
      () => closeTabs(window),
      async () => {
        await window.runCommand('Your Turn: Show Chain');
        await window.getQuickInput('Select a chain').locator('input[type=text]').fill('stage-0');
        await window.selectQuickPickItem('stage-0');
      },
      ['.drawing .step'],
    ),
  ];
}

/** Runs in code-server, with the browser using software rendering on the same cores. */
export const benchmarkEditor: BenchmarkSection = async (testEnv) => {
  const repo = await createLargeProject(testEnv);
  const editor = await startEditor({
    home: testEnv.home,
    env: { GIT_CONFIG_GLOBAL: testEnv.env.GIT_CONFIG_GLOBAL },
  });
  try {
    const baselineExtensionUri =
      editor.url.replace('http:', 'vscode-remote:') + path.join(import.meta.dirname, 'editor-floor');
    const window = await editor.open(repo.path, {
      payload: [['extensionDevelopmentPath', baselineExtensionUri]],
    });
    const measureClick = await createStopwatch(window);
    await window
      .getStatusBarItems()
      .getByText(/1,?000/)
      .waitFor();
    await window.page.waitForTimeout(3000);
    const inboxLabel = `Inbox of ${WAITING_RUN_COUNT.toLocaleString('en')}, 100,000 ended`;
    const [inboxMs, bothViewsMs] = await measureViews(window, measureClick);
    const repeatSamples = await collectSamples(5, async () => (await measureViews(window, measureClick))[0]!);
    return [
      { name: '`activate`', value: readActivationTimes(editor.dataDir)[0]!, unit: 'ms', atMost: 50 },
      { name: `${inboxLabel}, first showing`, value: inboxMs!, unit: 'ms', atMost: 200 },
      { name: `The same, with ${STEP_COUNT} automations beneath it`, value: bothViewsMs!, unit: 'ms' },
      toMedianMeasurement(`${inboxLabel}, shown again`, repeatSamples, 200),
      ...(await measurePages(window, measureClick)),
      ...(await measureFeatures(window, measureClick)),
      await measureLargeInbox(testEnv, repo, window, measureClick),
    ];
  } finally {
    await editor.close();
  }
};
