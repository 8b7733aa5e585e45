import * as vscode from 'vscode';
import { Disposable } from '../common/disposable.ts';
import { escapeNotificationText, quoteTitle } from '../../presentation/format.ts';
import { isAssignedToOthers } from '../../presentation/item-presentation.ts';
import type { InboxModel } from '../inbox-model.ts';
import type { RunnerClient } from '../runner-client.ts';

const MAX_TOOLTIP_RUNS = 5;

/** Visible only while runs need the user or there is a connection error. */
export class InboxStatusBarItem extends Disposable {
  private readonly item = this.register(
    vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left),
  );

  constructor(inbox: InboxModel, runner: RunnerClient) {
    super();
    this.item.name = 'Your Turn';
    this.item.command = 'yourturn.inbox.focus';
    this.register(inbox.onDidChange(() => this.update(inbox, runner)));
  }

  private update(inbox: InboxModel, runner: RunnerClient): void {
    const { item } = this;
    const rows = inbox.rows.filter((run) => !isAssignedToOthers(run));
    const errorMessage = runner.errorMessage ?? inbox.offlineMessage;
    const warningText =
      runner.errorMessage === undefined ? '$(debug-disconnect) Your Turn: offline' : '$(warning) Your Turn';
    if (errorMessage === undefined && rows.length === 0) return item.hide();
    const tooltipLines = rows.slice(0, MAX_TOOLTIP_RUNS).map((run) => quoteTitle(run.title));
    if (rows.length > MAX_TOOLTIP_RUNS) tooltipLines.push(`and ${rows.length - MAX_TOOLTIP_RUNS} more`);
    item.text = errorMessage === undefined ? `$(inbox) Your turn: ${rows.length}` : warningText;
    item.tooltip =
      errorMessage === undefined ? tooltipLines.join('\n') : escapeNotificationText(errorMessage);
    item.backgroundColor =
      errorMessage === undefined ? undefined : new vscode.ThemeColor('statusBarItem.warningBackground');
    item.show();
  }
}
