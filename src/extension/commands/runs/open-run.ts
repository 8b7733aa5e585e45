import * as vscode from 'vscode';
import type { Command } from '../../app.ts';
import { formatAutomationTitle, quoteTitle } from '../../../presentation/format.ts';
import { isAssignedToOthers, isSnoozed } from '../../../presentation/item-presentation.ts';
import { buildRunLink } from '../../integrations/uri-handler.ts';
import { resolveAutomation } from '../../prompts/automation.ts';
import { cancelWithMessage } from '../../prompts/quick-input.ts';
import { getTargetRunId, listCandidateRuns, pickRun, resolveRun } from '../../prompts/run.ts';

export const copyRunLink: Command = async (app, target) => {
  const { id } = await resolveRun(app, target, {
    title: 'Copy Link to Run',
    emptyMessage: 'There are no runs yet.',
  });
  await vscode.env.clipboard.writeText(buildRunLink(app.extensionId, id));
};

/** Opens the Inbox run after the active one, wrapping around at the end. */
export const openNextRun: Command = async (app) => {
  const inbox = app.runner.mode === 'dormant' ? [] : await app.runner.call('runs/inbox', {});
  const rows = inbox.filter((run) => !isAssignedToOthers(run));
  const startIndex = rows.findIndex(({ id }) => id === app.pages.activeRun) + 1;
  const nextRun = [...rows.slice(startIndex), ...rows.slice(0, startIndex)].find(
    (run) => !isSnoozed(run, Date.now()),
  );
  if (!nextRun)
    cancelWithMessage(rows.length > 0 ? 'All waiting runs are snoozed.' : 'Nothing is waiting for you.');
  app.pages.open(nextRun.id);
};

export const openRun: Command = async (app, target) => {
  // A run in the Inbox is known to exist, so its page opens without a request to the runner.
  const inboxRun = app.inbox.rows.find((run) => run.id === getTargetRunId(target));
  const { id } =
    inboxRun ??
    (await resolveRun(app, target, { title: 'Open Run', emptyMessage: 'There are no runs yet.' }));
  app.pages.open(id);
};

export const openWaitingRun: Command = async (app, target) => {
  const title = 'Open Waiting Run';
  const automation = await resolveAutomation(app, target, 'edit', title);
  const runs = await listCandidateRuns(app, {
    title,
    filter: (run) =>
      run.endedAt === null && run.scope === automation.scope && run.automation === automation.name,
    emptyMessage: `${quoteTitle(formatAutomationTitle(automation))} has no open run.`,
  });
  const [first] = runs;
  app.pages.open((first && runs.length === 1 ? first : await pickRun(title, runs)).id);
};
