import path from 'node:path';
import * as vscode from 'vscode';
import { getPersonalDirectory } from '../../workspace/paths.ts';
import type { App } from '../app.ts';
import { getAutomationsDirectory, getWorkspaceRoots, isSameFile } from '../common/workspace-paths.ts';
import { type Choice, pickValue } from './quick-input.ts';

/** The location of an existing or new automation file. */
export interface AutomationLocation {
  directory: string;
  /** The label of the repository that the automation belongs to. */
  repository: string | null;
}

export async function pickLocation({ runner }: App, title: string): Promise<AutomationLocation> {
  const personalLocation = { directory: getPersonalDirectory(runner.home), repository: null };
  const roots = getWorkspaceRoots();
  if (roots.length === 0) return personalLocation;
  const { repositories } = await runner.getOverview();
  const projectChoices = roots.map((root): Choice<AutomationLocation> => {
    const label =
      repositories.find((repository) => repository.path !== null && isSameFile(repository.path, root))
        ?.label ?? path.basename(root);
    const value = { directory: getAutomationsDirectory(root), repository: label };
    return {
      label,
      description: 'in .automations, committed with the code',
      iconPath: new vscode.ThemeIcon('repo'),
      value,
    };
  });
  return pickValue(title, 'Select a location', [
    ...projectChoices,
    {
      label: 'Personal',
      description: 'only for you, in all workspaces',
      iconPath: new vscode.ThemeIcon('home'),
      value: personalLocation,
    },
  ]);
}
