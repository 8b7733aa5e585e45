import * as vscode from 'vscode';
import type { App, Command } from '../../app.ts';
import { formatAutomationTitle, quoteTitle } from '../../../presentation/format.ts';
import {
  type SavedAutomation,
  listSavedAutomations,
  matchesTarget,
  pickAutomation,
  toAutomationParams,
} from '../../prompts/automation.ts';
import { cancelWithMessage, confirmAction } from '../../prompts/quick-input.ts';

const NOT_SERVING_HINT = ' It accepts requests only while a window is open or “yourturn serve” is running.';

async function resolveWebhookAutomation(app: App, target: unknown, title: string): Promise<SavedAutomation> {
  const automations = (await listSavedAutomations(app)).filter(({ triggerKinds }) =>
    triggerKinds.includes('webhook'),
  );
  if (automations.length === 0)
    cancelWithMessage('No automation has a webhook trigger.', {
      title: 'Add Trigger',
      command: 'yourturn.addTrigger',
    });
  return (
    automations.find((automation) => matchesTarget(automation, target)) ??
    pickAutomation(title, 'Select an automation', automations)
  );
}

/** Copies `text` and shows `message`. Never displays `text`, which may be a secret. */
export async function copyToClipboard(text: string, message: string): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  void vscode.window.showInformationMessage(message);
}

export const copyWebhookUrl: Command = async (app, target) => {
  const automation = await resolveWebhookAutomation(app, target, 'Copy Webhook URL');
  const { url, serving } = await app.runner.call('webhooks/get', toAutomationParams(automation));
  await copyToClipboard(
    url,
    `Copied the webhook URL of ${quoteTitle(formatAutomationTitle(automation))}.${serving ? '' : NOT_SERVING_HINT}`,
  );
};

export const copyWebhookSecret: Command = async (app, target) => {
  const automation = await resolveWebhookAutomation(app, target, 'Copy Webhook Secret');
  const { secret } = await app.runner.call('webhooks/get', toAutomationParams(automation));
  await copyToClipboard(
    secret,
    `Copied the webhook secret of ${quoteTitle(formatAutomationTitle(automation))}.`,
  );
};

export const rotateWebhookSecret: Command = async (app, target) => {
  const automation = await resolveWebhookAutomation(app, target, 'Rotate Webhook Secret');
  await confirmAction(
    `Rotate the webhook secret of ${quoteTitle(formatAutomationTitle(automation))}?`,
    'The old secret stops working immediately, so all senders must be updated. The URL does not change.',
    'Rotate',
  );
  const { secret } = await app.runner.call('webhooks/get', {
    ...toAutomationParams(automation),
    rotate: true,
  });
  await copyToClipboard(secret, 'Copied the new secret.');
};
