import assert from 'node:assert/strict';
import path from 'node:path';
import type { FrameLocator, Locator, Page } from 'playwright-core';
import { REPOSITORY_ROOT } from './editor-vsix.ts';
import { waitUntil } from './wait-until.ts';

/** Timeout for a single editor action. Only a failing test reaches it. */
export const ACTION_TIMEOUT_MS = 45_000;

type TextMatcher = string | RegExp;

const THEMES = {
  light: { name: 'Light Modern', className: 'vs' },
  dark: { name: 'Dark Modern', className: 'vs-dark' },
  'high-contrast': { name: 'Dark High Contrast', className: 'hc-black' },
};

export const ITEM_PICKER_PROMPT = /^Select (an automation|a run)$/;

/** Frequent workbench commands, bound to unused function keys because the Command Palette is slow. */
const FUNCTION_KEYS = {
  'workbench.action.quickOpen': 13,
  'workbench.action.closeQuickOpen': 14,
  'workbench.action.closeAllEditors': 15,
  'notifications.clearAll': 16,
};

/** The keybindings.json that `EditorWindow` requires. */
export const KEYBINDINGS = Object.entries(FUNCTION_KEYS).map(([command, number]) => ({
  key: `f${number}`,
  command,
}));

/** Polls at a fixed interval. `Locator.waitFor` backs off to 500 ms, which adds up over the steps of a prompt. */
const waitUntilVisible = (locator: Locator) =>
  waitUntil(
    async () => assert.ok(await locator.isVisible(), `Not visible: ${locator.toString()}`),
    ACTION_TIMEOUT_MS,
  );

/**
 * Finds and clicks `target` in one task of the page. A list reuses its row elements when it redraws, so a mouse click,
 * which spans several frames, can land on another item.
 */
async function clickListElement(target: Locator): Promise<void> {
  await waitUntil(
    async () => assert.ok(await target.count(), `Not found: ${target.toString()}`),
    ACTION_TIMEOUT_MS,
  );
  await target.dispatchEvent('click');
}

/** Page object for one editor window. Actions wait for their targets; methods that return a locator do not. */
export class EditorWindow {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
  }

  async waitUntilReady(): Promise<void> {
    await this.page.waitForFunction(`performance.getEntriesByName('code/didLoadExtensions').length > 0`);
    await this.page.locator('.statusbar-item').first().waitFor();
  }

  /**
   * Uses the reload command, which waits until the editor has saved its tabs. A browser reload loses the most recent
   * ones.
   */
  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent('load'), this.runCommand('Developer: Reload Window')]);
    await this.waitUntilReady();
  }

  async close(): Promise<void> {
    await this.page.close();
  }

  async closeAllEditors(): Promise<void> {
    await this.triggerKeybinding('workbench.action.closeAllEditors');
    await this.page.locator('.tabs-container .tab').first().waitFor({ state: 'detached' });
  }

  async clearNotifications(): Promise<void> {
    await this.triggerKeybinding('notifications.clearAll');
  }

  async closeQuickInput(): Promise<void> {
    if (!(await this.getQuickInput().isVisible())) return;
    await this.triggerKeybinding('workbench.action.closeQuickOpen');
  }

  /** Runs a palette command by its label, such as `Your Turn: Run Now`. A trailing ellipsis may be left out. */
  async runCommand(label: string): Promise<void> {
    await this.selectQuickOpenItem(`>${label}`, new RegExp(`^${RegExp.escape(label)}(\\.\\.\\.|…)?$`));
  }

  /** Opens `file`, a path relative to the workspace root. */
  async openFile(file: string): Promise<void> {
    await this.selectQuickOpenItem(file, path.basename(file));
    await waitUntilVisible(this.getActiveTab(path.basename(file)).first());
  }

  /**
   * The visible quick pick or input box. With `prompt`, matches only if its title, message or placeholder contains
   * it.
   */
  getQuickInput(prompt?: TextMatcher): Locator {
    const widget = this.page.locator('.quick-input-widget:visible');
    if (prompt === undefined) return widget;
    return widget.filter({ has: this.page.getByText(prompt).or(this.page.getByPlaceholder(prompt)) });
  }

  getQuickPickRows(text?: TextMatcher, prompt?: TextMatcher): Locator {
    return this.getQuickInput(prompt)
      .locator('.quick-input-list .monaco-list-row:visible')
      .filter({ hasText: text });
  }

  /** Selects the first quick pick item that matches `item`. */
  async selectQuickPickItem(item: TextMatcher, prompt?: TextMatcher): Promise<void> {
    await clickListElement(this.getQuickPickRows(item, prompt).first().locator('.label-name').first());
  }

  /**
   * Submits `text` in an input box. Pass `prompt` after another input box, or the earlier one may be submitted twice.
   */
  async submitInputBox(text: string, prompt?: TextMatcher): Promise<void> {
    const inputBox = this.getQuickInput(prompt)
      .filter({ hasNot: this.page.locator('.quick-input-list .monaco-list-row:visible') })
      .locator('.quick-input-box input');
    await waitUntilVisible(inputBox);
    await inputBox.fill(text);
    await inputBox.press('Enter');
  }

  getDialog(): Locator {
    return this.page.locator('.monaco-dialog-box');
  }

  /** Clicks `button` in the modal dialog and returns the dialog's text. */
  async clickDialogButton(button: TextMatcher): Promise<string> {
    const text = await this.getDialog().innerText();
    await this.getDialog().getByRole('button', { name: button, exact: true }).click();
    return text;
  }

  getActivityBarItem(name = 'Your Turn'): Locator {
    return this.page.locator('.activitybar').getByRole('tab', { name });
  }

  /** Shows an activity-bar entry's views. */
  async openActivity(name?: string): Promise<void> {
    const entry = this.getActivityBarItem(name);
    if ((await entry.getAttribute('aria-expanded')) !== 'true') await entry.click();
    await entry.and(this.page.locator('[aria-expanded=true]')).waitFor();
  }

  /** The badge count of the activity-bar item `name`, or 0 if it has no badge. */
  async getBadgeCount(name?: string): Promise<number> {
    const [text] = await this.getActivityBarItem(name).locator('.badge-content:visible').allInnerTexts();
    return Number(text ?? 0);
  }

  /** A side-bar view, by its title. */
  getView(title: TextMatcher): Locator {
    const header = this.page.locator('.pane-header .title', { hasText: title });
    return this.page.locator('.sidebar .pane').filter({ has: header });
  }

  getRows(view: TextMatcher, text?: TextMatcher): Locator {
    return this.getView(view).getByRole('treeitem').filter({ hasText: text });
  }

  getRow(view: TextMatcher, text: TextMatcher): Locator {
    return this.getRows(view, text).first();
  }

  async expandRow(row: Locator): Promise<void> {
    if ((await row.getAttribute('aria-expanded')) === 'false')
      await clickListElement(row.locator('.monaco-tl-twistie'));
  }

  /** Clicks `row` and waits until `expected`, the result of its command, is visible. */
  async clickRow(row: Locator, expected: Locator): Promise<void> {
    await this.clickTreeElement(row.locator('.label-name'), expected);
  }

  /** Clicks an inline action of `row` and waits until `expected`, the result of its command, is visible. */
  async clickRowAction(row: Locator, action: TextMatcher, expected: Locator): Promise<void> {
    await this.clickTreeElement(row.locator('.actions').getByLabel(action), expected);
  }

  /** Opens the context menu of `row` and focuses `item`. */
  async focusContextMenuItem(row: Locator, item: TextMatcher): Promise<void> {
    await row.dispatchEvent('contextmenu', { button: 2, clientX: 200, clientY: 200 });
    await this.page.getByRole('menuitem', { name: item }).first().hover();
  }

  async selectContextMenuItem(row: Locator, item: TextMatcher): Promise<void> {
    await this.focusContextMenuItem(row, item);
    // A menu briefly ignores clicks after it opens, but accepts keys.
    await this.page.keyboard.press('Enter');
  }

  getToasts(text?: TextMatcher): Locator {
    return this.page.locator('.notifications-toasts .notification-toast').filter({ hasText: text });
  }

  /** Status-bar items whose id contains `id`. An extension's item ids start with the extension id. */
  getStatusBarItems(id = 'yourturn'): Locator {
    return this.page.locator(`.statusbar-item[id*="${id}"]`);
  }

  getTab(title: TextMatcher): Locator {
    return this.page.locator('.tabs-container .tab').filter({ hasText: title });
  }

  getActiveTab(title: TextMatcher): Locator {
    return this.page.locator('.tabs-container .tab.active').filter({ hasText: title });
  }

  /** The content frame of the visible webview. */
  getWebview(): FrameLocator {
    return this.page.locator('iframe.webview.ready:visible').contentFrame().frameLocator('#active-frame');
  }

  /** Runs `commandLine` in the integrated terminal, waits for it to exit, and returns the terminal's text. */
  async runInTerminal(commandLine: string): Promise<string> {
    const screen = this.page.locator('.terminal-wrapper.active .xterm-rows:visible');
    if ((await screen.count()) === 0) await this.runCommand('Terminal: Create New Terminal');
    await screen.filter({ hasText: /\S/ }).waitFor();
    await this.page.locator('.terminal-wrapper.active .xterm-helper-textarea').focus();
    // The quotes keep the echoed command line from matching the end marker.
    const marker = Date.now().toString(36);
    await this.page.keyboard.insertText(`clear; ${commandLine}; echo "ended"-${marker}`);
    await this.page.keyboard.press('Enter');
    await screen.filter({ hasText: `ended-${marker}` }).waitFor();
    const text = (await screen.innerText()).replaceAll('\u00a0', ' ');
    return text.slice(0, text.indexOf(`ended-${marker}`)).trim();
  }

  async setTheme(theme: keyof typeof THEMES): Promise<void> {
    const { name, className } = THEMES[theme];
    await this.runCommand('Preferences: Color Theme');
    await this.getQuickInput(/Color Theme/)
      .locator('.quick-input-box input')
      .fill(name);
    await this.selectQuickPickItem(name);
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
  }

  /** Saves a screenshot in test-results/ and returns its path. */
  async saveScreenshot(name: string): Promise<string> {
    const file = path.join(REPOSITORY_ROOT, 'test-results', `${name.replace(/\W+/g, '-').slice(-120)}.png`);
    await this.page.screenshot({ path: file });
    return file;
  }

  /** Dispatches the key event directly, because a webview or terminal that has the focus could swallow a key press. */
  private async triggerKeybinding(command: keyof typeof FUNCTION_KEYS): Promise<void> {
    const number = FUNCTION_KEYS[command];
    await this.page.locator('.monaco-workbench').dispatchEvent('keydown', {
      code: `F${number}`,
      keyCode: 111 + number,
    });
  }

  /**
   * Clicks `target` in a tree row and waits for `expected`. While a tree refreshes, the editor still shows rows that
   * the extension host has disposed. It reports a click on one, and the click is then sent to the row's replacement.
   */
  private async clickTreeElement(target: Locator, expected: Locator): Promise<void> {
    const staleCommandToast = this.getToasts('Actual command not found');
    const fallbackPicker = this.getQuickInput(ITEM_PICKER_PROMPT);
    await clickListElement(target);
    await waitUntil(async () => {
      if (await expected.first().isVisible()) return true;
      if ((await staleCommandToast.or(fallbackPicker).count()) === 0) return false;
      await this.closeQuickInput();
      await this.clearNotifications();
      await clickListElement(target);
      return false;
    }, ACTION_TIMEOUT_MS);
  }

  /** Quick Open does not update its results, so this repeats the query until a new file or command is listed. */
  private async selectQuickOpenItem(query: string, label: TextMatcher): Promise<void> {
    const item = this.getQuickPickRows().locator('.label-name', { hasText: label }).first();
    const emptyResult = this.getQuickPickRows(/^No matching (results|commands)/);
    let queryTimeoutMs = 1000;
    await waitUntil(async () => {
      await this.closeQuickInput();
      await this.triggerKeybinding('workbench.action.quickOpen');
      await this.getQuickInput('Search files by name').locator('.quick-input-box input').fill(query);
      await waitUntil(() => item.or(emptyResult).first().isVisible(), (queryTimeoutMs *= 2));
      assert.ok(await item.isVisible(), `"${query}" not found in Quick Open.`);
    }, ACTION_TIMEOUT_MS);
    await clickListElement(item);
  }
}
