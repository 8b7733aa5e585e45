import * as vscode from 'vscode';
import { convertTitleToName } from '../../../definition/names.ts';
import { STEP_TRAITS, isAgentStep } from '../../../definition/step-kinds.ts';
import type { Command } from '../../app.ts';
import { saveIfDirty } from '../../common/documents.ts';
import { formatAutomationTitle, joinWithDot, quoteTitle } from '../../../presentation/format.ts';
import { formatTimeAgo } from '../../../presentation/time.ts';
import { listSavedAutomations, toAutomationParams } from '../../prompts/automation.ts';
import {
  cancelWithMessage,
  createRequiredValidator,
  pickValue,
  promptForText,
} from '../../prompts/quick-input.ts';
import { resolveRun } from '../../prompts/run.ts';

export const saveCase: Command = async (app, target) => {
  const title = 'Save as Case';
  const run = await resolveRun(app, target, {
    title,
    filter: ({ by, state }) => STEP_TRAITS[by].runsAgent && state === 'done',
    emptyMessage: 'No agent has finished a run yet.',
  });
  const enteredName = await promptForText({
    title,
    prompt: 'Enter a name for the case',
    value: convertTitleToName(run.title),
    validate: createRequiredValidator('a name'),
  });
  const { name } = await app.runner.call('cases/save', { id: run.id, name: enteredName });
  void vscode.window.showInformationMessage(
    `Saved case ${quoteTitle(name)}. Use Replay Case to run it again.`,
  );
};

export const replayCase: Command = async (app) => {
  const agentAutomations = (await listSavedAutomations(app)).filter(isAgentStep);
  const choices = await Promise.all(
    agentAutomations.map(async (automation) =>
      (await app.runner.call('cases/list', toAutomationParams(automation))).map(({ name, savedAt }) => ({
        label: name,
        description: joinWithDot(
          formatAutomationTitle(automation),
          automation.repository,
          `saved ${formatTimeAgo(savedAt, Date.now())}`,
        ),
        value: { automation, name },
      })),
    ),
  );
  if (choices.flat().length === 0)
    cancelWithMessage('There are no cases yet. Save one from an agent’s finished run.');
  const { automation, name } = await pickValue('Replay Case', 'Select a case', choices.flat());
  await saveIfDirty(automation.file);
  app.pages.open((await app.runner.call('cases/replay', { ...toAutomationParams(automation), name })).id);
};
