import assert from 'node:assert/strict';
import axe from 'axe-core';
import type { View } from './harness.ts';

const NARROW_VIEWPORT = { width: 400, height: 800 };

/** Asserts that axe finds no serious violation in any theme, and that the page fits a 400 px viewport. */
export async function checkAccessibilityAndLayout(view: View, screenshotName: string): Promise<void> {
  const { page } = view;
  await page.evaluate(`(() => { ${axe.source} })()`);
  for (const theme of ['light', 'high-contrast', 'dark'] as const) {
    await view.setTheme(theme);
    await view.saveScreenshot(`${screenshotName} ${theme}`);
    const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ['violations'] }));
    const seriousViolations = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
    assert.deepEqual(
      seriousViolations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${theme} ${id}: ${node.html} ${node.failureSummary}`),
      ),
      [],
    );
  }
  const viewportSize = page.viewportSize();
  await page.setViewportSize(NARROW_VIEWPORT);
  await view.saveScreenshot(`${screenshotName} narrow`);
  assert.deepEqual(
    await page.evaluate(() => [
      innerWidth,
      document.documentElement.scrollWidth <= innerWidth,
      document.body.scrollWidth <= document.body.clientWidth,
    ]),
    [NARROW_VIEWPORT.width, true, true],
  );
  await page.setViewportSize(viewportSize);
}
