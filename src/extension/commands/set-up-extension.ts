import * as vscode from 'vscode';
import type { Command } from '../app.ts';
import { buildMcpSetups } from '../integrations/mcp-setup.ts';
import { pickValue } from '../prompts/quick-input.ts';

export const showWalkthrough: Command = async ({ extensionId }) => {
  const openWalkthrough = () =>
    vscode.commands.executeCommand('workbench.action.openWalkthrough', `${extensionId}#start`);
  // VS Code registers extension walkthroughs only while it opens the first one, and that call shows its built-in one.
  await openWalkthrough();
  await openWalkthrough();
};

export const setUpMcp: Command = async ({ cliDirectory }) => {
  const setups = buildMcpSetups(cliDirectory, process.env.YOURTURN_HOME, process.platform);
  const { text, instructions } = await pickValue(
    'Set Up MCP for Other Agents',
    'Select the agent to configure',
    setups.map((setup) => ({ label: setup.label, detail: setup.text, value: setup })),
  );
  await vscode.env.clipboard.writeText(text);
  void vscode.window.showInformationMessage(`Copied the MCP configuration. ${instructions}`);
};
