import * as vscode from 'vscode';
import { getErrorMessage } from '../../../core/errors.ts';
import { formatCount } from '../../../definition/count.ts';
import type { DeliveryView } from '../../../protocol/methods/hooks.ts';
import type { Command } from '../../app.ts';
import { escapeNotificationText, joinWithDot } from '../../../presentation/format.ts';
import { formatFutureTime, formatTimeAgo } from '../../../presentation/time.ts';
import { DELIVERY_STYLES } from '../../../presentation/item-presentation.ts';
import {
  type Choice,
  cancelWithMessage,
  escapeChoice,
  waitUntilAccepted,
} from '../../prompts/quick-input.ts';
import { toThemeIcon } from '../../views/tree-items.ts';

export const createSetMutedCommand =
  (muted: boolean): Command =>
  ({ runner }) =>
    runner.call('preferences/set', { muted });

const MAX_LISTED_DELIVERIES = 200;

function toDeliveryChoice(delivery: DeliveryView): Choice<DeliveryView> {
  const { channel, target, automation, event, state, attempts, createdAt, nextAttemptAt } = delivery;
  const now = Date.now();
  const canRetry = state === 'failed' || (state === 'pending' && attempts.length > 0);
  return escapeChoice({
    label: `${channel} to ${target}`,
    description: joinWithDot(state, `${automation} ${event}`, formatTimeAgo(createdAt, now)),
    detail: joinWithDot(
      state === 'held' ? 'Held until this version is allowed' : formatCount(attempts.length, 'attempt'),
      attempts.at(-1)?.detail,
      canRetry && nextAttemptAt && `next at ${formatFutureTime(nextAttemptAt, now)}`,
    ),
    iconPath: toThemeIcon(DELIVERY_STYLES[state]),
    buttons: canRetry ? [{ iconPath: new vscode.ThemeIcon('debug-restart'), tooltip: 'Retry Now' }] : [],
    value: delivery,
  });
}

export const showDeliveries: Command = async (app) => {
  const { runner } = app;
  const loadChoices = async () =>
    (await runner.call('deliveries/list', { limit: MAX_LISTED_DELIVERIES })).map(toDeliveryChoice);
  const items = runner.mode === 'dormant' ? [] : await loadChoices();
  if (items.length === 0) cancelWithMessage('No notification has been sent yet.');
  const quickPick = vscode.window.createQuickPick<Choice<DeliveryView>>();
  const showWarning = (error: unknown) =>
    void vscode.window.showWarningMessage(escapeNotificationText(getErrorMessage(error)));
  quickPick.title = 'Delivery Log';
  quickPick.placeholder = 'Newest first. Select a delivery to see all attempts on its run page';
  quickPick.matchOnDescription = quickPick.matchOnDetail = quickPick.keepScrollPosition = true;
  quickPick.items = items;
  quickPick.onDidTriggerItemButton(({ item }) =>
    runner.call('deliveries/retry', { delivery: item.value.id }).catch(showWarning),
  );
  const listener = runner.on(
    'deliveries/changed',
    () => void loadChoices().then((choices) => (quickPick.items = choices), showWarning),
  );
  try {
    app.pages.open(await waitUntilAccepted(quickPick, () => quickPick.selectedItems[0]?.value.run));
  } finally {
    listener.dispose();
  }
};
