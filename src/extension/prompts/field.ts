import * as vscode from 'vscode';
import { validateFields } from '../../definition/fields.ts';
import type { Field, FieldValue } from '../../definition/types.ts';
import { escapeNotificationText, joinWithDot } from '../../presentation/format.ts';
import { type Choice, escapeChoice, pickValue, promptForText, waitUntilAccepted } from './quick-input.ts';

type FieldPrompt = (title: string, field: Field) => Promise<FieldValue>;

const getFieldError = (field: Field, value: FieldValue): string | undefined =>
  Object.values(validateFields([field], { [field.name]: value }).errors)[0];

const formatFieldPrompt = ({ label, required, description }: Field): string =>
  escapeNotificationText(joinWithDot(required ? label : `${label} (optional)`, description));

const PLACEHOLDERS: Partial<Record<Field['type'], string>> = {
  number: 'A number',
  url: 'https://…',
  date: 'YYYY-MM-DD',
};

const promptForLine: FieldPrompt = (title, field) =>
  promptForText({
    title,
    prompt: formatFieldPrompt(field),
    placeHolder: PLACEHOLDERS[field.type],
    value: field.default?.toString(),
    validate: (text) => getFieldError(field, text),
  });

/** An input box is single-line, so multiline text is entered in an editor. */
const promptForMultilineText: FieldPrompt = async (title, field) => {
  const useEditor = await pickValue(title, formatFieldPrompt(field), [
    { label: 'Enter a single line', value: false },
    { label: 'Open an editor', value: true },
  ]);
  if (!useEditor) return promptForLine(title, field);
  const document = await vscode.workspace.openTextDocument({
    language: 'markdown',
    content: field.default?.toString(),
  });
  await vscode.window.showTextDocument(document);
  // Unlike a toast, a quick pick stays visible while the user types in the editor.
  let errorMessage: string | undefined;
  do {
    const prompt = errorMessage ?? `Write ${field.label} in the editor below, then continue`;
    await pickValue(title, escapeNotificationText(prompt), [{ label: 'Continue', value: true }]);
    errorMessage = getFieldError(field, document.getText());
  } while (errorMessage !== undefined);
  const text = document.getText();
  await vscode.window.showTextDocument(document);
  await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
  return text;
};

function pickOneValue(title: string, field: Field, choices: Choice<FieldValue>[]): Promise<FieldValue> {
  const getDefaultRank = ({ value }: Choice<FieldValue>) => Number(value === field.default);
  const emptyChoices = field.required ? [] : [{ label: 'Leave empty', value: '' }];
  return pickValue(title, formatFieldPrompt(field), [
    ...choices.toSorted((a, b) => getDefaultRank(b) - getDefaultRank(a)),
    ...emptyChoices,
  ]);
}

function pickMultipleValues(title: string, field: Field, choices: Choice<string>[]): Promise<FieldValue> {
  const quickPick = vscode.window.createQuickPick<Choice<string>>();
  Object.assign(quickPick, {
    title,
    placeholder: formatFieldPrompt(field),
    canSelectMany: true,
    ignoreFocusOut: true,
  });
  quickPick.items = choices.map(escapeChoice);
  quickPick.selectedItems = quickPick.items.filter(({ value }) => [field.default].flat().includes(value));
  return waitUntilAccepted(quickPick, () => {
    const values = quickPick.selectedItems.map(({ value }) => value);
    const errorMessage = getFieldError(field, values);
    if (errorMessage === undefined) return values;
    quickPick.title = escapeNotificationText(errorMessage);
    return undefined;
  });
}

const PROMPTS_BY_TYPE: Record<Field['type'], FieldPrompt> = {
  text: promptForLine,
  number: promptForLine,
  url: promptForLine,
  date: promptForLine,
  multiline: promptForMultilineText,
  boolean: (title, field) =>
    pickOneValue(title, field, [
      { label: 'Yes', value: true },
      { label: 'No', value: false },
    ]),
  choice(title, field) {
    const choices = (field.options ?? []).map((label) => ({ label, value: label }));
    return (field.multiple ? pickMultipleValues : pickOneValue)(title, field, choices);
  },
};

export const promptForField: FieldPrompt = (title, field) => PROMPTS_BY_TYPE[field.type](title, field);
