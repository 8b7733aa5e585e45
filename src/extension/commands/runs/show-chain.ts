import * as vscode from 'vscode';
import { PERSONAL } from '../../../definition/catalog.ts';
import type { Params } from '../../../protocol/methods.ts';
import type { App, Command } from '../../app.ts';
import {
  listSavedAutomations,
  matchesTarget,
  toAutomationChoice,
  toAutomationParams,
} from '../../prompts/automation.ts';
import { type Choice, cancelWithMessage, pickValue, prependSeparator } from '../../prompts/quick-input.ts';
import { getTargetRunId, toRunChoice } from '../../prompts/run.ts';

type ChainParams = Params<'chains/get'>;

const MAX_RECENT_RUNS = 50;

/** Lists each chain once, represented by its active run, else its Inbox run, else its newest run. */
async function listRecentChains({ runner, inbox, pages }: App): Promise<Choice<ChainParams>[]> {
  if (runner.mode === 'dormant') return [];
  const runs = [...inbox.rows, ...(await runner.call('runs/list', { limit: MAX_RECENT_RUNS }))].toSorted(
    (a, b) => Number(b.id === pages.activeRun) - Number(a.id === pages.activeRun),
  );
  const chains = new Map<string, Choice<ChainParams>>();
  for (const run of runs)
    if (!chains.has(run.chain)) chains.set(run.chain, { ...toRunChoice(run), value: { id: run.chain } });
  return [...chains.values()];
}

async function resolveChainParams(app: App, target: unknown): Promise<ChainParams> {
  const id = getTargetRunId(target);
  if (id !== undefined) return { id: (await app.runner.call('runs/get', { id })).chain };
  const automations = await listSavedAutomations(app);
  const targetAutomation = automations.find((automation) => matchesTarget(automation, target));
  if (targetAutomation) return toAutomationParams(targetAutomation);
  const scopeChoices = [
    ...new Map(automations.map((automation) => [automation.scope, automation])).values(),
  ].map(({ scope, repository }) => ({
    label: scope === PERSONAL ? 'All personal automations' : `All automations of ${repository}`,
    iconPath: new vscode.ThemeIcon('type-hierarchy-sub'),
    value: { scope },
  }));
  const choices = [
    ...prependSeparator('chains', await listRecentChains(app)),
    ...prependSeparator<ChainParams>('automations', [
      ...scopeChoices,
      ...automations.map((automation) => ({
        ...toAutomationChoice(automation),
        value: toAutomationParams(automation),
      })),
    ]),
  ];
  if (choices.length === 0)
    cancelWithMessage('There are no automations yet.', { title: 'New Automation', command: 'yourturn.new' });
  return pickValue('Show Chain', 'Select a chain or automation', choices);
}

export const showChain: Command = async (app, target) =>
  app.charts.open('chain', JSON.stringify(await resolveChainParams(app, target)));
