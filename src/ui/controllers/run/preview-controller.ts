import { getErrorMessage } from '../../../core/errors.ts';
import type { Params } from '../../../protocol/methods.ts';
import type { RunPage } from '../../../protocol/views.ts';
import type { contentRequests } from '../../messages/run.ts';
import { coalesceCalls } from '../coalesce.ts';
import { PageChannel, type PagePort, type RequestHandlers, combineDisposables } from '../page-channel.ts';
import type { ContentPlatform, Disposable, RunnerConnection } from '../platform.ts';
import { createContentHandlers } from './content.ts';
import { createInitialDraft } from './draft-saver.ts';

const COOLDOWN_MS = 100;

/** Shows a read-only preview of the run page of an automation. Links still open. */
export function startPreviewController(
  params: Params<'automations/preview'>,
  port: PagePort,
  runner: RunnerConnection,
  platform: ContentPlatform,
): Disposable & { refresh: () => void } {
  let page: RunPage | undefined;
  const setWarning = (message: string | null) => channel.emit('warning', { source: 'runner', message });
  const reportError = (error: unknown) => setWarning(getErrorMessage(error));
  const loadPreview = coalesceCalls(async () => {
    const preview = await runner.call('automations/preview', params);
    ({ page } = preview);
    channel.emit('draft', createInitialDraft(page));
    channel.emit('preview', preview);
    setWarning(null);
  }, COOLDOWN_MS);
  const refresh = () => void loadPreview().catch(reportError);

  const contentHandlers = createContentHandlers(runner, platform, () => {
    if (!page) throw new Error('The preview has not loaded.');
    return page.paths;
  });
  const handlers: RequestHandlers<keyof typeof contentRequests> = {
    ...contentHandlers,
    // A preview has no action bar to show the error in.
    openLink: (link) => Promise.resolve(contentHandlers.openLink(link)).catch(reportError),
    runBlock: () => ({ status: 'Code blocks do not run in a preview.' }),
  };
  const channel: PageChannel = new PageChannel(port, { onReady: refresh, getHandlers: () => handlers });
  return {
    refresh,
    ...combineDisposables(
      channel,
      runner.on('automations/changed', refresh),
      runner.on('runs/changed', refresh),
    ),
  };
}
