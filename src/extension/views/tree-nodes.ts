import type { AutomationView, Problem, RepositoryView, RunRow } from '../../protocol/views.ts';
import type { WithRole } from '../runner-client.ts';

// Tree nodes are plain data. Menus pass them to commands as the argument.

export interface RunNode {
  type: 'run';
  run: RunRow;
}

export interface AutomationNode {
  type: 'automation';
  automation: AutomationView;
}

export interface GroupNode {
  type: 'group';
  scope: string;
  label: string;
  /** Absent for the personal automations. */
  repository: WithRole<RepositoryView> | undefined;
  automations: AutomationView[];
}

export type InboxNode = RunNode | { type: 'newer' };

export type TreeNode =
  | RunNode
  | AutomationNode
  | GroupNode
  | { type: 'problem'; problem: Problem }
  | { type: 'unallowed'; automation: AutomationView }
  | { type: 'notice'; text: string; automation: AutomationView }
  | { type: 'older'; automation: AutomationView }
  | { type: 'note'; text: string };

export function isNode<T extends TreeNode['type']>(
  target: unknown,
  type: T,
): target is Extract<TreeNode, { type: T }> {
  return typeof target === 'object' && target !== null && 'type' in target && target.type === type;
}

/** Builds the `contextValue` that the `when` clauses in package.json match to offer `commands` on an item. */
export const buildContextValue = (commands: readonly string[]): string => `yourturn: ${commands.join(' ')}`;
