import * as vscode from 'vscode';
import type { Command } from '../../app.ts';
import { quoteTitle } from '../../../presentation/format.ts';
import {
  confirmAction,
  createRequiredValidator,
  pickValue,
  promptForText,
} from '../../prompts/quick-input.ts';
import { copyToClipboard } from './manage-webhooks.ts';

const SET_SECRET_TITLE = 'Set Secret';

const promptForSecretName = async (): Promise<string> =>
  (
    await promptForText({
      title: SET_SECRET_TITLE,
      prompt:
        'Enter the secret name. Automations refer to it as secret:NAME. Email uses the secret named smtp',
      validate: (text) =>
        /^[\w.-]+$/.test(text.trim()) ? undefined : 'Use letters, digits, dots, dashes and underscores.',
    })
  ).trim();

export const setSecret: Command = async ({ runner }) => {
  const names = await runner.call('secrets/list', {});
  const choices = [
    { label: 'New secret…', iconPath: new vscode.ThemeIcon('add'), value: null },
    ...names.map((label) => ({ label, iconPath: new vscode.ThemeIcon('key'), value: label })),
  ];
  const name =
    (names.length > 0 && (await pickValue(SET_SECRET_TITLE, 'Select a secret', choices))) ||
    (await promptForSecretName());
  const exists = names.includes(name);
  const enteredValue = await promptForText({
    title: SET_SECRET_TITLE,
    prompt: `Enter the value of ${name}${exists ? '. Leave it empty to remove the secret' : ''}`,
    placeHolder: name === 'smtp' ? 'smtps://user:password@smtp.example.com' : undefined,
    password: true,
    validate: exists ? undefined : createRequiredValidator('a value'),
  });
  const value = enteredValue.trim() || undefined;
  if (value === undefined)
    await confirmAction(
      `Remove the secret ${quoteTitle(name)}?`,
      'Notifications that use it will fail.',
      'Remove',
    );
  await runner.call('secrets/set', { name, value });
  void vscode.window.showInformationMessage(
    `${value ? 'Stored' : 'Removed'} the secret ${quoteTitle(name)}.`,
  );
};

export const copySigningSecret: Command = async ({ runner }) => {
  const { secret } = await runner.call('secrets/signing', {});
  await copyToClipboard(secret, 'Copied the signing secret for outgoing webhooks.');
};
