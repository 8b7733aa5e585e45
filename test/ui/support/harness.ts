/**
 * Component tests: the real pages and controllers in one headless Chromium, with a real runner and no editor.
 *
 *   describe('…', function () {
 *     const ui = useUi(this);                      // `ui.testEnv` is created before the suite's own hooks
 *     it('…', async () => {
 *       const view = await ui.openRun(repo, id);   // or openPreview, openAllow, openChain, openInsights
 *       await view.getButton('Open Diff').click(); // `view.page` is the Playwright page
 *       const [title, changes] = await view.waitForCall('openDiff');
 *     });
 *   });
 *
 * Platform calls (src/ui/controllers/platform.ts) are recorded. To give one a result, assign `view.platform[name]`.
 * By default `confirm` accepts, and linked files, images and draft backups use the extension's own code.
 * `view.showRun(id)` reuses the page for another run. Views close after each test, which fails on an uncaught error.
 */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { build } from 'esbuild';
import { type Page, chromium } from 'playwright-core';
import { findChromium } from '../../../scripts/lib/programs.mjs';
import { resolveLinkedFile } from '../../../src/extension/page/file-links.ts';
import { createDraftBackup, fetchImage, readFileContent } from '../../../src/extension/page/page-files.ts';
import { type TestEnvironment, createTestEnvironment, waitUntil } from '../../support/test-environment.ts';

export type View = Awaited<ReturnType<typeof openView>>;
export type Theme = 'light' | 'dark' | 'high-contrast';
type WorkingDirectory = { path: string };

const SUITE_TIMEOUT_MS = 120_000;
const ACTION_TIMEOUT_MS = 30_000;
const NOTIFICATIONS = [
  'runs/changed',
  'automations/changed',
  'deliveries/changed',
  'drafts/changed',
] as const;
const SCREENSHOT_DIRECTORY = path.resolve(import.meta.dirname, '../../../test-results');
const HTML = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Your Turn</title>
<link rel="stylesheet" href="/themes.css"><link rel="stylesheet" href="/test-host.css">
<body class="vscode-dark"><div id="root"></div><script src="/test-host.js"></script>`;

const callHandlers = new WeakMap<Page, (name: string, args: unknown[]) => Promise<unknown>>();

async function startBrowser() {
  const [browser, { outputFiles }] = await Promise.all([
    chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu'] }),
    build({
      entryPoints: [path.join(import.meta.dirname, 'test-host.ts')],
      bundle: true,
      minify: true,
      write: false,
      outdir: 'out',
      jsx: 'automatic',
      jsxImportSource: 'preact',
      loader: { '.ttf': 'file' },
    }),
  ]);
  const files = new Map<string, string | Uint8Array>([
    ['/', HTML],
    ['/themes.css', readFileSync(path.join(import.meta.dirname, 'themes.css'))],
    ...outputFiles.map((file) => [`/${path.basename(file.path)}`, file.contents] as const),
  ]);
  const server = createServer(({ url = '' }, response) => {
    response.setHeader('cache-control', 'max-age=3600');
    if (url.endsWith('.css')) response.setHeader('content-type', 'text/css');
    response.end(files.get(url.replace(/\?.*/, '')));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const context = await browser.newContext({ viewport: { width: 1050, height: 800 } });
  context.setDefaultTimeout(ACTION_TIMEOUT_MS);
  await context.exposeBinding(
    'invokeHarness',
    ({ page }, name, args) => callHandlers.get(page)?.(name, args) ?? {},
  );
  // Reused between tests, because a new page starts a renderer process.
  const idlePages: Page[] = [];
  return { browser, context, idlePages, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/` };
}

let browserPromise: ReturnType<typeof startBrowser> | undefined;
after(async () => {
  await (await browserPromise)?.browser.close();
  browserPromise = undefined;
});

async function saveScreenshot(page: Page, name: string): Promise<void> {
  await page.screenshot({
    path: path.join(SCREENSHOT_DIRECTORY, `ui-${name.replace(/\W+/g, '-').slice(-120)}.png`),
  });
}

async function openView(
  testEnv: TestEnvironment,
  directory: WorkingDirectory,
  kind: string,
  subject?: unknown,
) {
  const { context, idlePages, url } = await (browserPromise ??= startBrowser());
  const page = idlePages.pop() ?? (await context.newPage());
  const connection = testEnv.connect(directory, { via: 'editor', watch: {} });
  const backup = createDraftBackup(path.join(testEnv.root, 'storage'));
  const calls: { name: string; args: unknown[] }[] = [];
  const errors: Error[] = [];
  const platform: Record<string, (...args) => unknown> = {
    callRunner: (method, params) => connection.call(method, params),
    confirm: () => true,
    fetchImage,
    openLinkedFile: async (link, paths) => {
      await resolveLinkedFile(link, paths);
    },
    readLinkedFile: async (link, paths) => readFileContent((await resolveLinkedFile(link, paths)).file),
    readBackup: (runId) => backup.read(runId),
    writeBackup: (runId, draft) => backup.write(runId, draft),
    removeBackup: (runId) => backup.remove(runId),
  };
  page.on('pageerror', (error) => errors.push(error));
  callHandlers.set(page, async (name, args) => {
    if (name !== 'callRunner') calls.push({ name, args });
    try {
      return { result: await platform[name]?.(...args) };
    } catch (error) {
      return { error: { code: error.code, message: error.message, details: error.details } };
    }
  });
  // The page may be reloading or closed, in which case it does not need the notification.
  const notifyPage = (name, data) =>
    void page.evaluate((args) => globalThis.testHost?.notify(...args), [name, data]).catch(() => {});
  for (const name of NOTIFICATIONS) connection.on(name, (data) => notifyPage(name, data));
  connection.onState((state) => notifyPage('state', state));

  const startPage = () => page.evaluate((args) => globalThis.testHost.start(...args), [kind, subject]);
  if (page.url() !== url) await page.goto(url);
  await startPage();
  let isClosed = false;

  return {
    page,
    platform,
    errors,
    /** Restarts the page and its controller, as a window reload does. */
    reload: () => page.goto(url).then(startPage),
    getButton: (name: string) => page.getByRole('button', { name, exact: true }),
    getRegion: (name: string) => page.getByRole('region', { name, exact: true }),
    waitForAlert: (text: string | RegExp) => page.getByRole('alert').getByText(text).waitFor(),
    waitForText: (text: string | RegExp) =>
      waitUntil(async () => {
        const pageText = await page.locator('body').innerText();
        const isFound = typeof text === 'string' ? pageText.includes(text) : text.test(pageText);
        assert.ok(isFound, `Expected ${text} in the page text: ${pageText}`);
      }),
    /** Waits for a call of the platform method `name`, removes it from the record and returns its arguments. */
    async waitForCall(name: string) {
      const call = await waitUntil(() => calls.find((candidate) => candidate.name === name) ?? false);
      return calls.splice(calls.indexOf(call), 1)[0].args;
    },
    async showRun(id: string): Promise<void> {
      await page.evaluate((runId) => globalThis.testHost.showRun(runId), id);
      await page.getByText(`Run ${id}`, { exact: true }).waitFor();
    },
    setTheme: (theme: Theme) => page.evaluate((name) => (document.body.className = `vscode-${name}`), theme),
    saveScreenshot: (name: string) => saveScreenshot(page, name),
    async close(): Promise<void> {
      if (isClosed) return;
      isClosed = true;
      await page.goto(url);
      page.removeAllListeners('pageerror');
      callHandlers.delete(page);
      connection.close();
      idlePages.push(page);
    },
  };
}

/** Registers hooks that create a test environment for `suite` and close its views after each test. */
export function useUi(suite: Mocha.Suite) {
  const views: View[] = [];
  async function openPage(directory: WorkingDirectory, kind: string, subject?: unknown): Promise<View> {
    const view = await openView(ui.testEnv, directory, kind, subject);
    views.push(view);
    await view.page.locator('main > *').first().waitFor();
    return view;
  }
  const ui = {
    testEnv: undefined as TestEnvironment,
    openRun: (directory: WorkingDirectory, id: string) => openPage(directory, 'run', id),
    openPreview: (directory: WorkingDirectory, automation: string) =>
      openPage(directory, 'preview', { automation, cwd: directory.path }),
    openAllow: (directory: WorkingDirectory, subject: { automation: unknown; trustRequest: unknown }) =>
      openPage(directory, 'allow', subject),
    /** `params` are those of `chains/get`. */
    openChain: (directory: WorkingDirectory, params: object) => openPage(directory, 'chain', params),
    openInsights: (directory: WorkingDirectory) => openPage(directory, 'insights'),
  };

  suite.timeout(SUITE_TIMEOUT_MS);
  before(() => void (ui.testEnv = createTestEnvironment()));
  afterEach(async function () {
    const testViews = views.splice(0);
    for (const view of testViews) {
      if (this.currentTest?.state === 'failed') await view.saveScreenshot(`failed ${this.currentTest.title}`);
      await view.close();
    }
    assert.deepEqual(
      testViews.flatMap(({ errors }) => errors),
      [],
    );
  });
  after(() => ui.testEnv.close());
  return ui;
}
