import { ACTION_TIMEOUT_MS, type EditorWindow } from '../../test/support/editor-window.ts';

/** A selector, and text that one of its matches must contain. */
export type ExpectedElement = [selector: string, text?: string];

/** Observes the window and each webview with a MutationObserver. Polling would distort the measurement. */
const OBSERVER_SCRIPT = `(function observeFrame(frame) {
  const { document } = frame;
  const isRendered = ([selector, text = '']) =>
    [...document.querySelectorAll(selector)].some((element) => element.textContent.includes(text));
  function checkNextElement() {
    const [next] = window.awaited ?? [];
    if (!next || !clickedAt || !isRendered(next.expected)) return;
    awaited.shift();
    const reportElapsed = () => next.resolve(Date.now() - clickedAt);
    frame.requestAnimationFrame(() => scheduler.postTask(reportElapsed, { priority: 'user-blocking' }));
  }
  new MutationObserver(checkNextElement).observe(document, { subtree: true, childList: true, characterData: true });
  document.addEventListener('mousedown', () => (window.clickedAt = Date.now()), true);
  document.addEventListener('load', ({ target }) => target.contentWindow && observeFrame(target.contentWindow), true);
})(window)`;

/** Returns a function that measures click-to-paint latency using the window's clock. */
export async function createStopwatch({ page }: EditorWindow) {
  await page.evaluate(OBSERVER_SCRIPT);

  /**
   * Milliseconds from the last click in `action` to the painted frame with each of `expectedElements`, which appear
   * in order.
   */
  return async function measureClick(
    action: () => Promise<unknown>,
    ...expectedElements: ExpectedElement[]
  ): Promise<number[]> {
    await page.waitForTimeout(400);
    await page.evaluate(`window.clickedAt = 0, window.awaited = [];
      window.times = Promise.all(${JSON.stringify(expectedElements)}.map((expected) => new Promise((resolve, reject) => {
        awaited.push({ expected, resolve });
        setTimeout(() => reject(new Error('Timed out waiting for element: ' + expected)), ${ACTION_TIMEOUT_MS});
      }))), 0`);
    await action();
    return page.evaluate('times');
  };
}
