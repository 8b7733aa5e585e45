import * as vscode from 'vscode';
import { Disposable } from '../common/disposable.ts';
import { formatRunTooltip } from './tree-items.ts';
import type { InboxNode, TreeNode } from './tree-nodes.ts';

const AGE_REFRESH_INTERVAL_MS = 60_000;

/** A tree view that refreshes its relative times while it is visible. */
export abstract class BaseTreeView<Node extends TreeNode | InboxNode>
  extends Disposable
  implements vscode.TreeDataProvider<Node>
{
  private readonly changeEmitter = this.register(new vscode.EventEmitter<undefined>());
  readonly onDidChangeTreeData = this.changeEmitter.event;
  protected readonly tree: vscode.TreeView<Node>;
  private ageRefreshTimer: NodeJS.Timeout | undefined;

  constructor(id: string) {
    super();
    this.tree = this.register(vscode.window.createTreeView<Node>(id, { treeDataProvider: this }));
    this.register({ dispose: () => clearTimeout(this.ageRefreshTimer) });
  }

  abstract getChildren(node?: Node): vscode.ProviderResult<Node[]>;
  protected abstract createTreeItem(node: Node): vscode.TreeItem;

  getTreeItem(node: Node): vscode.TreeItem {
    // VS Code requests no items while the view is hidden, so the timer is not restarted.
    if (node.type === 'run')
      this.ageRefreshTimer ??= setTimeout(() => this.refresh(), AGE_REFRESH_INTERVAL_MS);
    return this.createTreeItem(node);
  }

  resolveTreeItem(item: vscode.TreeItem, node: Node): vscode.TreeItem {
    if (node.type === 'run') item.tooltip = formatRunTooltip(node.run);
    return item;
  }

  protected refresh(): void {
    clearTimeout(this.ageRefreshTimer);
    this.ageRefreshTimer = undefined;
    this.changeEmitter.fire(undefined);
  }
}
