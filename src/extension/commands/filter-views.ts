import * as vscode from 'vscode';
import { formatCount } from '../../definition/count.ts';
import type { AutomationView } from '../../protocol/views.ts';
import type { Command } from '../app.ts';
import { AUTOMATION_STATES } from '../../presentation/item-presentation.ts';
import { type Choice, pickValue, promptForText } from '../prompts/quick-input.ts';
import { buildKindChoices } from '../prompts/step-kind.ts';
import type { AutomationFilter } from '../views/group-automations.ts';
import { toThemeIcon } from '../views/tree-items.ts';

export const filterInbox: Command = async ({ inbox, inboxView }) => {
  const countedKindChoices = buildKindChoices().map((choice) => ({
    ...choice,
    description: formatCount(inbox.rows.filter(({ by }) => by === choice.value).length, 'run'),
  }));
  const allKindsChoice = {
    label: 'All kinds',
    description: formatCount(inbox.rows.length, 'run'),
    iconPath: new vscode.ThemeIcon('inbox'),
    value: undefined,
  };
  inboxView.setFilter(
    await pickValue('Filter Inbox', 'Select a step kind', [allKindsChoice, ...countedKindChoices]),
  );
  await vscode.commands.executeCommand('yourturn.inbox.focus');
};

export const filterAutomations: Command = async ({ automationsView: view }) => {
  const stateChoices = Object.entries(AUTOMATION_STATES).map(
    ([state, { label, style = { icon: 'play' } }]) => ({
      label,
      iconPath: toThemeIcon(style),
      value: { state: state as AutomationView['state'] },
    }),
  );
  const choices: Choice<AutomationFilter>[] = [
    { label: 'All', iconPath: new vscode.ThemeIcon('list-flat'), value: {} },
    ...buildKindChoices().map(({ label, iconPath, value }) => ({ label, iconPath, value: { by: value } })),
    ...stateChoices,
  ];
  view.filter = {
    text: view.filter.text,
    ...(await pickValue('Filter Automations', 'Select a kind or state', choices)),
  };
  await vscode.commands.executeCommand('yourturn.automations.focus');
};

export const searchAutomations: Command = async ({ automationsView: view }) => {
  const prompt = 'Search by title, name, repository or trigger';
  const text = await promptForText({ title: 'Search Automations', prompt, value: view.filter.text });
  view.filter = { ...view.filter, text: text.trim() };
  await vscode.commands.executeCommand('yourturn.automations.focus');
};
