import * as vscode from 'vscode';
import { getAutomationKey } from '../../definition/catalog.ts';
import type { AutomationView } from '../../protocol/views.ts';
import { formatAutomationTitle, joinWithDot } from '../../presentation/format.ts';
import {
  AUTOMATION_STATES,
  type AutomationAction,
  getAutomationActions,
  getAutomationIconStyle,
} from '../../presentation/item-presentation.ts';
import { isSameFile } from '../common/workspace-paths.ts';
import type { RunnerClient } from '../runner-client.ts';
import { groupAutomations } from '../views/group-automations.ts';
import { toThemeIcon } from '../views/tree-items.ts';
import { isNode } from '../views/tree-nodes.ts';
import { type Choice, cancelWithMessage, pickValue, prependSeparator } from './quick-input.ts';

/** The part of `App` used here. Importing `App` would create a cycle through the run pages. */
type RunnerContext = { runner: RunnerClient };

export type SavedAutomation = AutomationView & { file: string };

/** Returns the RPC parameters that identify an automation. */
export const toAutomationParams = ({ name, scope }: AutomationView) => ({ automation: name, scope });

/** Lists the automations that have a file, in tree order. */
export async function listSavedAutomations({ runner }: RunnerContext): Promise<SavedAutomation[]> {
  return groupAutomations(await runner.getOverview())
    .flatMap((group) => group.automations)
    .filter((automation): automation is SavedAutomation => automation.file !== null);
}

export const toAutomationChoice = (automation: SavedAutomation): Choice<SavedAutomation> => ({
  label: formatAutomationTitle(automation),
  description: joinWithDot(
    automation.name,
    automation.repository ?? 'personal',
    automation.state !== 'active' && automation.state,
  ),
  iconPath: toThemeIcon(getAutomationIconStyle(automation)),
  value: automation,
});

/** The automation in the active editor is listed first. */
export function pickAutomation(
  title: string,
  placeholder: string,
  automations: SavedAutomation[],
  buildChoices = (others: SavedAutomation[]) => others.map(toAutomationChoice),
): Promise<SavedAutomation> {
  const activeUri = vscode.window.activeTextEditor?.document.uri;
  const activeAutomations = automations.filter(({ file }) => activeUri && isSameFile(file, activeUri.fsPath));
  const others = automations.filter((automation) => !activeAutomations.includes(automation));
  return pickValue(title, placeholder, [
    ...activeAutomations.map(toAutomationChoice),
    ...buildChoices(others),
  ]);
}

/** Lists automations without triggers first. The others lack their trigger's input when started manually. */
function buildRunNowChoices(automations: SavedAutomation[]): Choice<SavedAutomation>[] {
  const manual = automations.filter(({ triggerKinds }) => triggerKinds.length === 0);
  const triggered = automations.filter(({ triggerKinds }) => triggerKinds.length > 0);
  return [
    ...manual.map(toAutomationChoice),
    ...prependSeparator('with triggers', triggered.map(toAutomationChoice)),
  ];
}

export function matchesTarget(automation: SavedAutomation, target: unknown): boolean {
  if (isNode(target, 'automation'))
    return getAutomationKey(target.automation) === getAutomationKey(automation);
  return target instanceof vscode.Uri && isSameFile(target.fsPath, automation.file);
}

/**
 * Returns the current state of the automation in `target`. Prompts if there is none, as when its tree item was
 * removed.
 */
export async function resolveAutomation(
  app: RunnerContext,
  target: unknown,
  action: AutomationAction,
  title: string,
): Promise<SavedAutomation> {
  const automations = await listSavedAutomations(app);
  const targetAutomation = automations.find((automation) => matchesTarget(automation, target));
  if (targetAutomation) return targetAutomation;
  if (automations.length === 0)
    cancelWithMessage('There are no automations yet.', { title: 'New Automation', command: 'yourturn.new' });
  const candidates = automations.filter((automation) => getAutomationActions(automation).includes(action));
  if (candidates.length > 0)
    return pickAutomation(
      title,
      'Select an automation',
      candidates,
      action === 'runNow' ? buildRunNowChoices : undefined,
    );
  const states = [
    ...new Set(
      automations.map((automation) =>
        AUTOMATION_STATES[automation.state].actions.includes(action)
          ? 'managed by a team server (edit its file and push)'
          : automation.state,
      ),
    ),
  ].join(' or ');
  return cancelWithMessage(`${title} is not available: every automation is ${states}.`);
}
