import * as vscode from 'vscode';
import { getErrorMessage } from '../../../core/errors.ts';
import type { RunRow } from '../../../protocol/views.ts';
import type { Command } from '../../app.ts';
import { coalesceCalls } from '../../../ui/controllers/coalesce.ts';
import { escapeNotificationText } from '../../../presentation/format.ts';
import {
  type Choice,
  cancelWithMessage,
  escapeChoice,
  waitUntilAccepted,
} from '../../prompts/quick-input.ts';
import { toRunChoice } from '../../prompts/run.ts';

const MAX_RESULTS = 50;
const COOLDOWN_MS = 100;

export const searchHistory: Command = async (app) => {
  if (app.runner.mode === 'dormant') cancelWithMessage('There are no runs yet.');
  const quickPick = vscode.window.createQuickPick<Choice<RunRow>>();
  quickPick.title = 'Search History';
  quickPick.placeholder = 'Search by title, context or response';
  const searchRuns = coalesceCalls(async () => {
    quickPick.busy = true;
    try {
      const runs = await app.runner.call('runs/list', {
        search: quickPick.value.trim() || undefined,
        limit: MAX_RESULTS,
      });
      // The runner matches text that the items do not show, so disable the quick pick's own filtering.
      quickPick.items = runs.map((run) => ({ ...escapeChoice(toRunChoice(run)), alwaysShow: true }));
      const resultSummary =
        runs.length === MAX_RESULTS ? `the newest ${MAX_RESULTS}` : `${runs.length} found`;
      quickPick.title = `Search History: ${resultSummary}`;
    } catch (error) {
      quickPick.title = escapeNotificationText(getErrorMessage(error));
    }
    quickPick.busy = false;
  }, COOLDOWN_MS);
  quickPick.onDidChangeValue(searchRuns);
  void searchRuns();
  const { id } = await waitUntilAccepted(quickPick, () => quickPick.selectedItems[0]?.value);
  app.pages.open(id);
};
