import * as vscode from 'vscode';
import { normalizeTeamUrl } from '../../../client/team-url.ts';
import { getErrorMessage } from '../../../core/errors.ts';
import { formatCount } from '../../../definition/count.ts';
import type { Command } from '../../app.ts';
import { saveIfDirty } from '../../common/documents.ts';
import { escapeNotificationText, joinWithDot } from '../../../presentation/format.ts';
import { listSavedAutomations } from '../../prompts/automation.ts';
import {
  cancelWithMessage,
  confirmAction,
  createRequiredValidator,
  pickValue,
  promptForText,
} from '../../prompts/quick-input.ts';
import { isNode } from '../../views/tree-nodes.ts';

const showMessage = (message: string): void =>
  void vscode.window.showInformationMessage(escapeNotificationText(message));

function validateServerUrl(text: string): string | undefined {
  try {
    return createRequiredValidator('the server URL')(text) ?? void normalizeTeamUrl(text);
  } catch (error) {
    return getErrorMessage(error);
  }
}

export const connectToTeamServer: Command = async ({ runner, inbox }) => {
  const title = 'Connect to Team Server';
  const enteredUrl = await promptForText({
    title,
    prompt: 'Enter the team server URL',
    placeHolder: 'https://yourturn.example.com',
    // Prefills an offline server, because reconnecting is how a revoked token is replaced.
    value: inbox.teams.find(({ offline }) => offline !== null)?.url,
    validate: validateServerUrl,
  });
  const url = normalizeTeamUrl(enteredUrl);
  const token = await promptForText({
    title,
    prompt: `Enter your token for ${url}. It is stored in a file that only you can read.`,
    password: true,
    validate: createRequiredValidator('the token'),
  });
  const { member, projects } = await runner.call('teams/connect', { url, token });
  const labels = projects.map(({ label }) => label).join(', ');
  showMessage(
    `Connected as ${member}. ${labels ? `Your projects: ${labels}.` : 'You are not a member of any project yet.'}`,
  );
};

export const disconnectFromTeamServer: Command = async ({ runner }) => {
  const teams = await runner.call('teams/list', {});
  const [first] = teams;
  if (!first) cancelWithMessage('You are not connected to a team server.');
  const choices = teams.map((team) => ({ label: team.url, description: team.member, value: team }));
  const { url } =
    teams.length === 1 ? first : await pickValue('Disconnect from Team Server', 'Select a server', choices);
  await confirmAction(
    `Disconnect from ${url}?`,
    "Team runs stay on the server and are removed from your Inbox. Automations in the team's repositories run on this machine again. You need your token to reconnect.",
    'Disconnect',
  );
  await runner.call('teams/disconnect', { url });
};

export const pushAutomations: Command = async (app, target) => {
  const { repositories } = await app.runner.getOverview();
  const choices = repositories.flatMap(({ id, label, path, team, role }) =>
    role === 'admin' && path !== null && (!isNode(target, 'group') || target.scope === id)
      ? { label, description: joinWithDot(path, team), value: { id, label, path, team } }
      : [],
  );
  const [first] = choices;
  if (!first) cancelWithMessage('You are not an admin of a team project that is checked out here.');
  const { id, label, path, team } =
    choices.length === 1 ? first.value : await pickValue('Push Automations', 'Select a repository', choices);
  await confirmAction(
    `Push the automations of ${label}?`,
    `The files in ${path} replace those on ${team}, for the whole team. This also allows their commands, agents and notifications.`,
    'Push',
  );
  for (const { file, scope } of await listSavedAutomations(app)) if (scope === id) await saveIfDirty(file);
  const { pushed, removed } = await app.runner.call('teams/push', { cwd: path });
  const removedText = removed.length > 0 ? ` Removed: ${removed.join(', ')}.` : '';
  showMessage(`Pushed ${formatCount(pushed.length, 'automation')} of ${label}.${removedText}`);
};
