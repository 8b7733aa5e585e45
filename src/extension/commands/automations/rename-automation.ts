import path from 'node:path';
import * as vscode from 'vscode';
import { getErrorMessage } from '../../../core/errors.ts';
import { requireUnusedAutomationPath } from '../../../workspace/automation-files.ts';
import type { Command } from '../../app.ts';
import { findFileTabs, saveIfDirty } from '../../common/documents.ts';
import { escapeNotificationText, formatAutomationTitle, quoteTitle } from '../../../presentation/format.ts';
import { listSavedAutomations, resolveAutomation, toAutomationParams } from '../../prompts/automation.ts';
import { promptForText } from '../../prompts/quick-input.ts';

export const renameAutomation: Command = async (app, target) => {
  const automation = await resolveAutomation(app, target, 'rename', 'Rename');
  const validateName = (name: string) => {
    try {
      return void requireUnusedAutomationPath(path.dirname(automation.file), name.trim(), automation.file);
    } catch (error) {
      return getErrorMessage(error);
    }
  };
  const prompt =
    'Enter the new file name. The run history is kept, and references in other steps are updated.';
  const newName = (
    await promptForText({
      title: `Rename ${quoteTitle(formatAutomationTitle(automation))}`,
      prompt,
      value: automation.name,
      validate: validateName,
    })
  ).trim();
  if (newName === automation.name) return;

  // The rename may rewrite any automation file on disk, which would conflict with unsaved edits.
  for (const { file } of await listSavedAutomations(app)) await saveIfDirty(file);
  const tabs = findFileTabs(automation.file);
  const { file, updated } = await app.runner.call('automations/rename', {
    ...toAutomationParams(automation),
    to: newName,
  });
  await vscode.window.tabGroups.close(tabs);
  if (tabs.length > 0) await vscode.window.showTextDocument(vscode.Uri.file(file), { preview: false });
  const otherFileNames = updated
    .filter((updatedFile) => updatedFile !== file)
    .map((updatedFile) => path.basename(updatedFile));
  if (otherFileNames.length > 0)
    void vscode.window.showInformationMessage(
      escapeNotificationText(`Renamed to ${newName}. Updated references in ${otherFileNames.join(', ')}.`),
    );
};
