import { formatAutomationTitle } from '../../presentation/format.ts';
import type { AutomationView, TrustRequest } from '../../protocol/views.ts';
import type { allowRequests } from '../messages/run.ts';
import { PageChannel, type PagePort, type RequestHandlers } from './page-channel.ts';
import type { AllowPlatform, Disposable, RunnerConnection } from './platform.ts';

/** Shows one version of `automation`, and can allow only the displayed version. */
export function startAllowController(
  { automation, trustRequest }: { automation: AutomationView; trustRequest: TrustRequest },
  port: PagePort,
  runner: Pick<RunnerConnection, 'call'>,
  platform: AllowPlatform,
): Disposable {
  const params = { automation: automation.name, scope: automation.scope };
  const heading = { title: formatAutomationTitle(automation), location: automation.repository ?? 'Personal' };
  const emitVersion = () => channel.emit('version', { ...heading, trustRequest });
  const handlers: RequestHandlers<keyof typeof allowRequests> = {
    copyText: ({ text }) => platform.copyText(text),
    async allowVersion({ version }) {
      try {
        await runner.call('automations/allow', { ...params, version });
        platform.closePage();
      } catch (error) {
        // The usual cause is that the file has changed, so show the current version.
        [trustRequest = trustRequest] = await runner.call('automations/unallowed', params).catch(() => []);
        emitVersion();
        throw error;
      }
    },
  };
  const channel: PageChannel = new PageChannel(port, { onReady: emitVersion, getHandlers: () => handlers });
  return channel;
}
