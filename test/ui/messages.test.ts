import assert from 'node:assert/strict';
import type { View } from './support/harness.ts';
import { getResponseBox, useRunPage, waitForResponseValue } from './support/run-page.ts';

const emitEvent = ({ page }: View, name: string, data: unknown) =>
  page.evaluate((message) => globalThis.testHost.port.postMessage(message), { type: 'event', name, data });

/** Posts a request as the page would, and returns the controller's reply. */
const sendRequest = ({ page }: View, request: object) =>
  page.evaluate(
    (message) =>
      new Promise((resolve) => {
        globalThis.testHost.host.onMessage((reply) => reply.id === message.id && resolve(reply));
        globalThis.testHost.host.postMessage(message);
      }),
    { type: 'request', id: crypto.randomUUID(), ...request },
  );

describe('page messages and the error boundary', function () {
  const fixture = useRunPage(this);
  const { ui, startRun, startAndOpenRun, getDraft } = fixture;
  const UNRENDERABLE_PAGE = { page: { run: null }, deliveries: [] };

  it('replies with an error to invalid parameters, an unknown request and another run', async () => {
    const { run, view } = await startAndOpenRun('Do it.');
    for (const [request, expectedMessage] of [
      [{ name: 'saveDraft', params: { draft: 1 } }, 'Invalid parameters for request "saveDraft".'],
      [{ name: 'toString', params: {} }, 'Request "toString" is not available on this page.'],
      [{ name: 'allowRun', params: {}, runId: 'other' }, 'Request "allowRun" is not available on this page.'],
      [{ name: 'runBlock', params: { block: 0 } }, 'Code block 0 is not runnable.'],
    ] as const) {
      const { type, message } = await sendRequest(view, { runId: run.id, ...request });
      assert.deepEqual([type, message], ['error', expectedMessage]);
    }
    assert.equal(await getDraft(run), null);
  });

  it('ignores an invalid event', async () => {
    const { view } = await startAndOpenRun('Do it.');
    await getResponseBox(view).fill('kept');
    await emitEvent(view, 'draft', { response: 1 });
    await emitEvent(view, 'warning', { source: 'runner', message: 'A later event' });
    await view.waitForAlert('A later event');
    assert.equal(await getResponseBox(view).inputValue(), 'kept');
  });

  it('shows a rendering error, and recovers with the draft on reload or for another run', async () => {
    const { view } = await startAndOpenRun('Do it.');
    await getResponseBox(view).fill('kept');
    await emitEvent(view, 'page', UNRENDERABLE_PAGE);
    await view.waitForAlert('Cannot display this page');
    await view.getButton('Reload Page').click();
    await waitForResponseValue(view, 'kept');

    await emitEvent(view, 'page', UNRENDERABLE_PAGE);
    await view.waitForAlert('Cannot display this page');
    await view.showRun((await startRun('Another')).id);
  });

  it('shows a rendering error on a chart, and recovers on reload', async () => {
    const view = await ui.openChain(fixture.repo, { id: (await startRun('Do it.')).chain });
    await emitEvent(view, 'diagram', { boxes: null });
    await view.waitForAlert('Cannot display this page');
    await view.getButton('Reload Page').click();
    await view.page.locator('.step').waitFor();
  });
});
