import * as vscode from 'vscode';
import { formatCount } from '../../../definition/count.ts';
import type { Command } from '../../app.ts';
import { findFileTabs, saveIfDirty } from '../../common/documents.ts';
import { formatAutomationTitle, quoteTitle } from '../../../presentation/format.ts';
import { resolveAutomation, toAutomationParams } from '../../prompts/automation.ts';
import { confirmAction } from '../../prompts/quick-input.ts';

export const deleteAutomation: Command = async (app, target) => {
  const automation = await resolveAutomation(app, target, 'delete', 'Delete');
  const { title, file, openRuns } = automation;
  // A remote machine has no trash.
  const useTrash = vscode.env.remoteName === undefined;
  const deletionText = useTrash ? 'will be moved to the trash' : 'will be permanently deleted';
  const openRunsText =
    openRuns > 0 ? `, and its ${formatCount(openRuns, 'open run')} can still be answered` : '';
  await confirmAction(
    `Delete ${quoteTitle(formatAutomationTitle({ title }))}?`,
    `${file} ${deletionText}. Its run history is kept${openRunsText}.`,
    'Delete',
  );

  await saveIfDirty(file);
  await vscode.window.tabGroups.close(findFileTabs(file));
  await app.runner.call('automations/delete', { ...toAutomationParams(automation), keepFile: useTrash });
  if (useTrash) await vscode.workspace.fs.delete(vscode.Uri.file(file), { useTrash });
};
