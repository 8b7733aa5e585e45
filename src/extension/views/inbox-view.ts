import type * as vscode from 'vscode';
import { formatCount } from '../../definition/count.ts';
import type { StepKind } from '../../definition/step-kinds.ts';
import { setContext } from '../common/disposable.ts';
import { KIND_STYLES, isAssignedToOthers } from '../../presentation/item-presentation.ts';
import type { InboxModel } from '../inbox-model.ts';
import type { RunnerClient } from '../runner-client.ts';
import { BaseTreeView } from './base-tree-view.ts';
import { createLoadMoreItem, createRunItem } from './tree-items.ts';
import type { InboxNode } from './tree-nodes.ts';

/** VS Code rebuilds every row on each change, and an unattended schedule can create 10,000 runs. */
const PAGE_SIZE = 1000;

export class InboxView extends BaseTreeView<InboxNode> {
  private readonly inbox: InboxModel;
  private readonly runner: RunnerClient;
  private kind: StepKind | undefined;
  private rowLimit = PAGE_SIZE;
  private nodes: InboxNode[] = [];
  private renderedJson = '[]';

  constructor(inbox: InboxModel, runner: RunnerClient) {
    super('yourturn.inbox');
    this.inbox = inbox;
    this.runner = runner;
    this.register(inbox.onDidChange(() => this.update()));
  }

  setFilter(kind: StepKind | undefined): void {
    this.kind = kind;
    setContext('inboxFiltered', kind !== undefined);
    this.update();
  }

  showNewerRuns(): void {
    this.rowLimit += PAGE_SIZE;
    this.update();
  }

  getChildren(node?: InboxNode): InboxNode[] {
    return node ? [] : this.nodes;
  }

  protected createTreeItem(node: InboxNode): vscode.TreeItem {
    return node.type === 'run'
      ? createRunItem(node.run, true)
      : createLoadMoreItem('Show newer runs', 'showNewerRuns', node);
  }

  private update(): void {
    const { tree, kind, inbox, runner } = this;
    const rows = inbox.rows.filter((run) => kind === undefined || run.by === kind);
    tree.description = kind && `${KIND_STYLES[kind].label}: ${rows.length} of ${inbox.rows.length}`;
    tree.message = runner.errorMessage ?? inbox.offlineMessage;
    const assigneeText = rows.some(isAssignedToOthers) ? 'you and your team' : 'you';
    tree.badge =
      rows.length > 0
        ? { value: rows.length, tooltip: `${formatCount(rows.length, 'run')} for ${assigneeText}` }
        : undefined;
    const nodes = rows.slice(0, this.rowLimit).map((run): InboxNode => ({ type: 'run', run }));
    if (rows.length > this.rowLimit) nodes.push({ type: 'newer' });
    // A refresh invalidates the target of an open context menu, so skip it when nothing changed.
    const nodesJson = JSON.stringify(nodes);
    if (nodesJson === this.renderedJson) return;
    this.renderedJson = nodesJson;
    this.nodes = nodes;
    this.refresh();
  }
}
