import * as vscode from 'vscode';
import { isRunOpen } from '../../../core/run.ts';
import { normalizeName } from '../../../definition/catalog.ts';
import { formatCount } from '../../../definition/count.ts';
import type { RunRow } from '../../../protocol/views.ts';
import type { Command } from '../../app.ts';
import { quoteTitle } from '../../../presentation/format.ts';
import { KIND_STYLES, getInboxActions } from '../../../presentation/item-presentation.ts';
import { type Choice, cancelWithMessage, waitUntilAccepted } from '../../prompts/quick-input.ts';
import { resolveRun } from '../../prompts/run.ts';

export const dismissRun: Command = async (app, target) => {
  const { id } = await resolveRun(app, target, {
    title: 'Dismiss Failed Run',
    filter: (run) => getInboxActions(run).includes('dismiss'),
    emptyMessage: 'There are no failed runs in the Inbox.',
    inboxOnly: true,
  });
  await app.runner.call('runs/dismiss', { id });
};

/** Uses a single quick pick: its input is the reason, and its items are the two options. */
export const stopRun: Command = async (app, target) => {
  const filter = (run: RunRow) => isRunOpen(run) && run.team?.mayStop !== false;
  const run = await resolveRun(app, target, {
    title: 'Stop Run',
    filter,
    emptyMessage:
      app.inbox.teams.length > 0 ? 'There are no open runs that you can stop.' : 'There are no open runs.',
  });
  if (!isRunOpen(run)) cancelWithMessage(`${quoteTitle(run.title)} has already ended (${run.state}).`);
  const { automations } = await app.runner.getOverview();
  const automation = automations.find(
    (candidate) =>
      candidate.scope === run.scope && normalizeName(candidate.name) === normalizeName(run.automation),
  );
  const otherRunCount = (automation?.openRuns ?? 1) - 1;

  const options: Choice<'all' | 'pause'>[] = [];
  if (otherRunCount > 0)
    options.push({ label: `Also stop its ${formatCount(otherRunCount, 'other open run')}`, value: 'all' });
  if (automation?.state === 'active') {
    options.push({
      label: `Also pause ${quoteTitle(automation.name)}`,
      description: 'disables its triggers until you resume it',
      value: 'pause',
    });
  }
  const quickPick = vscode.window.createQuickPick<Choice<'all' | 'pause'>>();
  quickPick.title = `Stop ${quoteTitle(run.title, 36)}? Completed work is not undone.`;
  quickPick.placeholder = 'Reason (optional). Press Enter to stop the run or Escape to cancel.';
  quickPick.canSelectMany = true;
  quickPick.ignoreFocusOut = true;
  quickPick.items = options.map((option) => ({ ...option, alwaysShow: true }));
  quickPick.selectedItems = KIND_STYLES[run.by].unattended ? quickPick.items : [];

  const isSelected = (option: string) => quickPick.selectedItems.some(({ value }) => value === option);
  const answer = await waitUntilAccepted(quickPick, () => ({
    reason: quickPick.value.trim() || undefined,
    all: isSelected('all'),
    pause: isSelected('pause'),
  }));
  await app.runner.call('runs/stop', { id: run.id, ...answer });
};
