import * as vscode from 'vscode';
import type { Command } from '../../app.ts';
import { quoteTitle } from '../../../presentation/format.ts';
import { resolveAutomation, toAutomationParams } from '../../prompts/automation.ts';
import { cancelWithMessage, confirmAction, pickValue } from '../../prompts/quick-input.ts';
import { isNode } from '../../views/tree-nodes.ts';

export const openAutomationFile: Command = async (app, target) => {
  const { file } = await resolveAutomation(app, target, 'edit', 'Open Automation File');
  await vscode.window.showTextDocument(vscode.Uri.file(file));
};

export const forgetRepository: Command = async ({ runner }, target) => {
  // A repository that is open in this window would be registered again immediately.
  const otherRepositories = (await runner.getOverview()).repositories.filter(({ current }) => !current);
  if (otherRepositories.length === 0)
    cancelWithMessage('All registered repositories are open in this window.');
  const choices = otherRepositories.map((repository) => ({
    label: repository.label,
    description: repository.path ?? 'directory not found',
    value: repository,
  }));
  const { id, label } =
    otherRepositories.find((repository) => isNode(target, 'group') && repository.id === target.scope) ??
    (await pickValue('Forget Repository', 'Select a repository', choices));
  const detail = 'Its triggers are disabled until it is opened again. Its files and run history are kept.';
  await confirmAction(`Forget ${quoteTitle(label)}?`, detail, 'Forget');
  await runner.call('repositories/forget', { repository: id });
};

export const createSetPausedCommand =
  (paused: boolean): Command =>
  async (app, target) => {
    const automation = await resolveAutomation(
      app,
      target,
      paused ? 'pause' : 'resume',
      paused ? 'Pause' : 'Resume',
    );
    await app.runner.call('automations/pause', { ...toAutomationParams(automation), paused });
  };
