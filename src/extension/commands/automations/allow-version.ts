import type { AutomationView } from '../../../protocol/views.ts';
import type { App, Command } from '../../app.ts';
import { formatAutomationTitle, quoteTitle } from '../../../presentation/format.ts';
import { getInboxActions } from '../../../presentation/item-presentation.ts';
import {
  type SavedAutomation,
  listSavedAutomations,
  matchesTarget,
  toAutomationChoice,
  toAutomationParams,
} from '../../prompts/automation.ts';
import { type Choice, cancelWithMessage, pickValue } from '../../prompts/quick-input.ts';
import { getTargetRunId, toRunChoice } from '../../prompts/run.ts';
import { isNode } from '../../views/tree-nodes.ts';

async function openAllowPage({ runner, pages }: App, automation: AutomationView): Promise<void> {
  const [trustRequest] = await runner.call('automations/unallowed', toAutomationParams(automation));
  if (!trustRequest)
    cancelWithMessage(`${quoteTitle(formatAutomationTitle(automation))} is already allowed.`);
  await pages.showAllowPage(automation, trustRequest);
}

/** Only opens a page, so that the user sees the content next to the Allow button. */
export const reviewAndAllow: Command = async (app, target) => {
  const id = getTargetRunId(target);
  if (id !== undefined) return app.pages.open(id);
  if (isNode(target, 'automation') || isNode(target, 'unallowed'))
    return openAllowPage(app, target.automation);
  const allAutomations = await listSavedAutomations(app);
  const targetAutomation = allAutomations.find((automation) => matchesTarget(automation, target));
  if (targetAutomation) return openAllowPage(app, targetAutomation);
  await app.inbox.refresh();
  const runs = app.inbox.rows.filter((run) => getInboxActions(run).includes('allow'));
  const automations = allAutomations.filter(({ unallowed }) => unallowed);
  const choices: Choice<string | SavedAutomation>[] = [
    ...runs.map((run) => ({ ...toRunChoice(run), value: run.id })),
    ...automations.map(toAutomationChoice),
  ];
  if (choices.length === 0) cancelWithMessage('No runs or automations need to be allowed.');
  const selection = await pickValue('Review and Allow', 'Select a run or automation', choices);
  return typeof selection === 'string' ? app.pages.open(selection) : openAllowPage(app, selection);
};
