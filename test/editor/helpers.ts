import assert from 'node:assert/strict';
import { supportsWindowPayload } from '../../scripts/lib/code-server.mjs';
import { ACTION_TIMEOUT_MS, ITEM_PICKER_PROMPT } from '../support/editor-window.ts';
import { EDITOR_TIMEOUT_MS, type Editor, type EditorWindow, startEditor } from '../support/editor.ts';
import { type TestEnvironment, createTestEnvironment, waitUntil } from '../support/test-environment.ts';

/** The built-in extensions that the tests depend on. The host suite runs with all of them. */
const BUILTIN_EXTENSIONS = [
  'theme-defaults',
  'markdown-basics',
  'yaml',
  'simple-browser',
  'github-authentication',
];

/** Shared by all suites of the process, because a first window takes several times as long as a later one. */
let sharedEditor: Editor | undefined;

after(async function () {
  this.timeout(EDITOR_TIMEOUT_MS);
  await sharedEditor?.close();
});

/**
 * Registers hooks that give `suite` a test environment and a clean editor profile. If `trust` is false, workspaces
 * open in Restricted Mode.
 */
export function useEditor(
  suite: Mocha.Suite,
  { trust = true, env }: { trust?: boolean; env?: Record<string, string> } = {},
) {
  const editors = new Map<TestEnvironment, Editor>();
  const listEditors = () => [...new Set(editors.values())];
  const getEditor = (): Editor => editors.get(fixture.testEnv)!;

  /** Returns the shared editor, or one for `testEnv` alone if a window cannot have its own environment. */
  async function prepareEditor(testEnv: TestEnvironment, windowEnv: NodeJS.ProcessEnv): Promise<Editor> {
    const editor = supportsWindowPayload()
      ? (sharedEditor ??= await startEditor({ builtinExtensions: BUILTIN_EXTENSIONS }))
      : await startEditor({ builtinExtensions: BUILTIN_EXTENSIONS, home: testEnv.home, env: windowEnv });
    const isInUse = listEditors().includes(editor);
    editors.set(testEnv, editor);
    if (!isInUse) await editor.resetProfile({ 'security.workspace.trust.enabled': !trust });
    return editor;
  }

  const fixture = {
    testEnv: undefined! as TestEnvironment,
    editor: {
      /** Opens a window that uses the home and git configuration of `testEnv`. */
      async open(workspacePath: string, testEnv: TestEnvironment = fixture.testEnv): Promise<EditorWindow> {
        const windowEnv = {
          YOURTURN_HOME: testEnv.home,
          GIT_CONFIG_GLOBAL: testEnv.env.GIT_CONFIG_GLOBAL,
          ...env,
        };
        const editor = editors.get(testEnv) ?? (await prepareEditor(testEnv, windowEnv));
        return editor.open(workspacePath, { env: windowEnv });
      },
      async closeWindows(): Promise<void> {
        for (const editor of listEditors()) await editor.closeWindows();
      },
      countProcesses: (pattern: RegExp): number => getEditor().countProcesses(pattern),
      get url(): string {
        return getEditor().url;
      },
      get dataDir(): string {
        return getEditor().dataDir;
      },
    },
  };

  suite.timeout(EDITOR_TIMEOUT_MS);
  before(() => {
    fixture.testEnv = createTestEnvironment();
  });
  afterEach(async function () {
    for (const editor of listEditors()) await editor.screenshotIfFailed(this.currentTest);
  });
  after(async () => {
    for (const editor of listEditors())
      await (editor === sharedEditor ? editor.closeWindows() : editor.close());
    await fixture.testEnv.close();
  });
  return fixture;
}

export { buildStepFile } from '../support/scenario.ts';

export const runExtensionCommand = (window: EditorWindow, command: string) =>
  window.runCommand(`Your Turn: ${command}`);

/** Runs `command` from the Command Palette and selects `item` in its automation or run picker. */
export async function runCommandOnItem(window: EditorWindow, command: string, item: string | RegExp) {
  await runExtensionCommand(window, command);
  await window.selectQuickPickItem(item, ITEM_PICKER_PROMPT);
}

export async function startRunFromPalette(window: EditorWindow, automation: string | RegExp, context = '') {
  await runCommandOnItem(window, 'Run Now', automation);
  await window.submitInputBox(context, 'Context (optional)');
}

/** Clicks the Inbox row that matches `row` and waits until the tab `title` is active. */
export const openInboxRow = (window: EditorWindow, title: string, row: string | RegExp = title) =>
  window.clickRow(window.getRow('Inbox', row), window.getActiveTab(title));

export const getStopDialog = (window: EditorWindow) => window.getQuickInput('Completed work is not undone');

export async function confirmStop(window: EditorWindow, reason = '', options: string[] = []) {
  const dialog = getStopDialog(window);
  await dialog.locator('.quick-input-box input').fill(reason);
  for (const option of options) await window.selectQuickPickItem(option);
  await dialog.getByRole('button', { name: 'OK' }).click();
}

export async function submitResponse(window: EditorWindow, response: string) {
  await window.getWebview().getByRole('textbox', { name: 'Response' }).fill(response);
  await window.getWebview().getByRole('button', { name: 'Submit' }).click();
}

export const waitForPageText = (window: EditorWindow, expected: string | RegExp) =>
  waitUntil(async () => {
    const pageText = await window.getWebview().locator('body').innerText({ timeout: 2000 });
    assert.ok(
      typeof expected === 'string' ? pageText.includes(expected) : expected.test(pageText),
      `Expected ${expected} in the page text: ${pageText}`,
    );
  }, ACTION_TIMEOUT_MS);

export const getRowLabels = (window: EditorWindow, view: string) =>
  window.getRows(view).locator('.label-name').allInnerTexts();

/** Waits until the Inbox rows equal `expectedTitles` and the badge shows their count. */
export const waitForInboxTitles = (window: EditorWindow, expectedTitles: string[]) =>
  waitUntil(async () => {
    assert.deepEqual(await getRowLabels(window, 'Inbox'), expectedTitles);
    assert.equal(await window.getBadgeCount(), expectedTitles.length);
  }, ACTION_TIMEOUT_MS);
