import * as vscode from 'vscode';
import { AppError } from '../../../core/errors.ts';
import type { FieldValue } from '../../../definition/types.ts';
import type { Command } from '../../app.ts';
import { saveIfDirty } from '../../common/documents.ts';
import { escapeNotificationText, formatAutomationTitle, quoteTitle } from '../../../presentation/format.ts';
import { resolveAutomation, toAutomationParams } from '../../prompts/automation.ts';
import { promptForField } from '../../prompts/field.ts';
import { promptForText } from '../../prompts/quick-input.ts';

export const previewRunPage: Command = async (app, target) => {
  const automation = await resolveAutomation(app, target, 'runNow', 'Preview Run Page');
  await saveIfDirty(automation.file);
  await app.pages.showPreview(automation);
};

export const runAutomation: Command = async (app, target) => {
  const selected = await resolveAutomation(app, target, 'runNow', 'Run Now');
  await saveIfDirty(selected.file);
  const automation = await resolveAutomation(app, vscode.Uri.file(selected.file), 'runNow', 'Run Now');
  const error =
    automation.state === 'broken' && automation.problems.find((problem) => problem.severity === 'error');
  if (error) throw new AppError('invalid', `${error.file}:${error.line}: ${error.message}`);
  // Not awaited: the warning does not prevent the run, so the prompts continue.
  if (automation.needsOthers)
    void vscode.window.showWarningMessage(escapeNotificationText(automation.needsOthers));

  const stepCount = automation.inputs.length + 1;
  const formatTitle = (step: number) =>
    `Run ${quoteTitle(formatAutomationTitle(automation))}${stepCount > 1 ? ` (${step}/${stepCount})` : ''}`;
  const inputs = new Map<string, FieldValue>();
  for (const field of automation.inputs)
    inputs.set(field.name, await promptForField(formatTitle(inputs.size + 1), field));
  const context = await promptForText({
    title: formatTitle(stepCount),
    prompt: 'Context (optional)',
    placeHolder: 'What is this run about?',
  });

  const run = await app.runner.call('runs/start', {
    ...toAutomationParams(automation),
    context: context.trim() === '' ? undefined : context,
    inputs: Object.fromEntries(inputs),
  });
  app.pages.open(run.id);
};
