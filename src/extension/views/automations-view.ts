import type * as vscode from 'vscode';
import { getErrorMessage } from '../../core/errors.ts';
import { getAutomationKey } from '../../definition/catalog.ts';
import type { AutomationView, RunRow } from '../../protocol/views.ts';
import { coalesceCalls } from '../../ui/controllers/coalesce.ts';
import { setContext } from '../common/disposable.ts';
import { joinWithDot, quoteTitle } from '../../presentation/format.ts';
import type { RunnerClient } from '../runner-client.ts';
import { BaseTreeView } from './base-tree-view.ts';
import { type AutomationFilter, groupAutomations } from './group-automations.ts';
import {
  createAutomationItem,
  createGroupItem,
  createLoadMoreItem,
  createNoticeItem,
  createProblemItem,
  createRunItem,
  createUnallowedItem,
} from './tree-items.ts';
import type { TreeNode } from './tree-nodes.ts';

const PAGE_SIZE = 20;
const COOLDOWN_MS = 250;

/** Loads data only on request from VS Code, so a hidden view or a collapsed automation makes no queries. */
export class AutomationsView extends BaseTreeView<TreeNode> {
  private readonly runner: RunnerClient;
  private readonly pageCounts = new Map<string, number>();
  private currentFilter: AutomationFilter = {};

  constructor(runner: RunnerClient) {
    super('yourturn.automations');
    this.runner = runner;
    const scheduleRefresh = coalesceCalls(() => this.refresh(), COOLDOWN_MS);
    this.register(runner.onDidChange(scheduleRefresh));
    for (const event of ['runs/changed', 'automations/changed'] as const) {
      this.register(runner.on(event, () => void scheduleRefresh()));
    }
  }

  get filter(): AutomationFilter {
    return this.currentFilter;
  }

  set filter(filter: AutomationFilter) {
    this.currentFilter = filter;
    this.tree.description = joinWithDot(filter.by, filter.state, filter.text && quoteTitle(filter.text));
    setContext('automationsFiltered', this.tree.description !== '');
    this.refresh();
  }

  showOlderRuns(automation: AutomationView): void {
    this.pageCounts.set(getAutomationKey(automation), this.getPageCount(automation) + 1);
    this.refresh();
  }

  async getChildren(node?: TreeNode): Promise<TreeNode[]> {
    try {
      if (!node) return groupAutomations(await this.runner.getOverview(), this.filter);
      if (node.type === 'group') {
        const nodes = node.automations.map((automation): TreeNode => ({ type: 'automation', automation }));
        const text = nodes.length > 0 ? 'Edits take effect on push' : 'Nothing has been pushed yet';
        return node.repository?.team ? [{ type: 'note', text }, ...nodes] : nodes;
      }
      if (node.type !== 'automation') return [];
      const { automation } = node;
      const problems: TreeNode[] = [
        ...automation.problems.map((problem) => ({ type: 'problem' as const, problem })),
        ...automation.notices.map((text) => ({ type: 'notice' as const, text, automation })),
        ...(automation.unallowed ? [{ type: 'unallowed' as const, automation }] : []),
      ];
      const runs = await this.loadRunNodes(automation);
      return problems.length + runs.length > 0
        ? [...problems, ...runs]
        : [{ type: 'note', text: this.getEmptyMessage() }];
    } catch (error) {
      return [{ type: 'note', text: getErrorMessage(error) }];
    }
  }

  protected createTreeItem(node: TreeNode): vscode.TreeItem {
    if (node.type === 'group') return createGroupItem(node, Boolean(this.tree.description));
    if (node.type === 'automation') return createAutomationItem(node.automation);
    if (node.type === 'problem') return createProblemItem(node.problem);
    if (node.type === 'notice') return createNoticeItem(node.text, node.automation);
    if (node.type === 'unallowed') return createUnallowedItem(node);
    if (node.type === 'run') return createRunItem(node.run, false);
    if (node.type === 'note') return { label: '', description: node.text, tooltip: node.text };
    return createLoadMoreItem('Show older runs', 'showOlderRuns', node);
  }

  private getPageCount(automation: AutomationView): number {
    return this.pageCounts.get(getAutomationKey(automation)) ?? 1;
  }

  private getEmptyMessage(): string {
    if (this.runner.mode === 'untrusted') return 'Trust this workspace to see runs';
    return this.runner.errorMessage ?? 'No runs yet';
  }

  private async loadRunNodes(automation: AutomationView): Promise<TreeNode[]> {
    if (this.runner.mode !== 'up') return [];
    const { name, scope } = automation;
    const runs: RunRow[] = [];
    let hasMore = true;
    for (let page = 0; hasMore && page < this.getPageCount(automation); page++) {
      const before = runs.at(-1)?.id;
      const rows = await this.runner.call('runs/list', {
        automation: name,
        scope,
        before,
        limit: PAGE_SIZE + 1,
      });
      runs.push(...rows.slice(0, PAGE_SIZE));
      hasMore = rows.length > PAGE_SIZE;
    }
    const nodes = runs.map((run): TreeNode => ({ type: 'run', run }));
    return hasMore ? [...nodes, { type: 'older', automation }] : nodes;
  }
}
