import * as vscode from 'vscode';
import type { Confirm } from '../../ui/controllers/platform.ts';
import { escapeNotificationText } from '../../presentation/format.ts';

// Each prompt throws CancellationError when dismissed, so that commands need no cancellation checks.

function requireAnswer<T>(answer: T | undefined): T {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}

export interface Choice<T> extends vscode.QuickPickItem {
  value: T;
}

export function escapeChoice<T>(choice: Choice<T>): Choice<T> {
  const { label, description, detail } = choice;
  return {
    ...choice,
    label: escapeNotificationText(label),
    description: description && escapeNotificationText(description),
    detail: detail && escapeNotificationText(detail),
  };
}

/** Prepends a separator named `label` to `choices`, unless `choices` is empty. */
export const prependSeparator = <T>(label: string, choices: Choice<T>[]): Choice<T>[] =>
  choices[0]
    ? [{ label, kind: vscode.QuickPickItemKind.Separator, value: choices[0].value }, ...choices]
    : [];

export async function pickValue<T>(title: string, placeHolder: string, choices: Choice<T>[]): Promise<T> {
  const options = { title, placeHolder, matchOnDescription: true, ignoreFocusOut: true };
  return requireAnswer(await vscode.window.showQuickPick(choices.map(escapeChoice), options)).value;
}

export interface InputOptions {
  title: string;
  prompt: string;
  placeHolder?: string;
  value?: string;
  password?: boolean;
  /** Called on every keystroke. A string is a validation error; `hint` is informational. */
  validate?: (text: string) => string | { hint: string } | undefined;
}

export async function promptForText({ validate, prompt, ...options }: InputOptions): Promise<string> {
  const validateInput = (text: string) => {
    const result = validate?.(text);
    if (typeof result !== 'object') return result && escapeNotificationText(result);
    return { message: escapeNotificationText(result.hint), severity: vscode.InputBoxValidationSeverity.Info };
  };
  return requireAnswer(
    await vscode.window.showInputBox({
      ...options,
      prompt: escapeNotificationText(prompt),
      validateInput,
      ignoreFocusOut: true,
    }),
  );
}

export const createRequiredValidator =
  (valueName: string) =>
  (text: string): string | undefined =>
    text.trim() === '' ? `Enter ${valueName}.` : undefined;

/** Shows `quickPick` until `getAcceptedValue` returns a value other than undefined, then disposes it. */
export async function waitUntilAccepted<T>(
  quickPick: vscode.QuickPick<vscode.QuickPickItem>,
  getAcceptedValue: () => T | undefined,
): Promise<T> {
  const answer = await new Promise<T | undefined>((resolve) => {
    quickPick.onDidAccept(() => {
      const value = getAcceptedValue();
      if (value !== undefined) resolve(value);
    });
    quickPick.onDidHide(() => resolve(undefined));
    quickPick.show();
  });
  quickPick.dispose();
  return requireAnswer(answer);
}

export const showConfirmation: Confirm = async ({ question, detail, button }) =>
  (await vscode.window.showWarningMessage(question, { modal: true, detail }, button)) !== undefined;

export async function confirmAction(question: string, detail: string, button: string): Promise<void> {
  if (!(await showConfirmation({ question, detail, button }))) throw new vscode.CancellationError();
}

/** Shows `message` and cancels the command. For commands that have no applicable target. */
export function cancelWithMessage(message: string, action?: { title: string; command: string }): never {
  void vscode.window
    .showInformationMessage(message, ...(action ? [action] : []))
    .then((choice) => choice && vscode.commands.executeCommand(choice.command));
  throw new vscode.CancellationError();
}

export async function promptForTitle(title: string, value?: string): Promise<string> {
  const options = { title, value, prompt: 'Enter a title for the step', placeHolder: 'Sign off the release' };
  return (await promptForText({ ...options, validate: createRequiredValidator('a title') })).trim();
}
