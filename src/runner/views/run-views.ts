import type { ChainStatus } from '../../core/chains/chain-status.ts';
import { type Run, type RunSummary, pickResult } from '../../core/run.ts';
import { getRepositoryLabel, toIsoString } from '../../core/runs/expression-context.ts';
import { getEligibleAnswerers } from '../../core/team/permissions.ts';
import type { Catalog } from '../../definition/catalog.ts';
import { interpolateText } from '../../markdown/placeholders.ts';
import type { ChainStatusView, RunRow, RunView } from '../../protocol/views.ts';
import type { CatalogProvider } from '../catalog-provider.ts';
import type { Engine } from '../engine/engine.ts';

interface RunViewDependencies {
  engine: Pick<Engine, 'getDefinition'>;
  catalogProvider: Pick<CatalogProvider, 'cachedCatalog'>;
}

export function toRunRow(catalog: Catalog, run: RunSummary): RunRow {
  return {
    id: run.id,
    automation: run.name,
    scope: run.scope,
    repository: getRepositoryLabel(catalog, run.repository),
    title: run.title,
    by: run.by,
    state: run.state,
    chain: run.chain,
    round: run.round,
    superseded: run.superseded,
    answeredBy: run.answeredBy,
    assignees: getEligibleAnswerers(catalog, run) ?? [],
    holder: run.holder,
    team: catalog.team && { projects: [run.repository ?? '', ...run.carries] },
    outcome: run.outcome,
    reason: run.reason,
    createdAt: new Date(run.createdAt).toISOString(),
    endedAt: toIsoString(run.endedAt),
    dueAt: toIsoString(run.dueAt),
    snoozedUntil: toIsoString(run.snoozedUntil),
  };
}

export function toRunRows(
  { catalogProvider }: Pick<RunViewDependencies, 'catalogProvider'>,
  runs: RunSummary[],
): RunRow[] {
  const catalog = catalogProvider.cachedCatalog;
  return runs.map((run) => toRunRow(catalog, run));
}

export async function toRunView(
  { engine, catalogProvider }: RunViewDependencies,
  run: Run,
): Promise<RunView> {
  const definition = await engine.getDefinition(run.version);
  return Object.assign(toRunRow(catalogProvider.cachedCatalog, run), pickResult(run), {
    instructions: run.ask?.text ?? interpolateText(definition?.body ?? '', run.values),
    ask: run.ask,
    tasks: run.agent?.tasks ?? [],
    replay: run.replay,
    input: run.input,
    previous: run.previous,
    review: run.review,
    destination: run.destination,
    supersedes: run.supersedes,
    ticks: run.ticks,
  });
}

export function toChainStatusView({ status, reason, blocked }: ChainStatus): ChainStatusView {
  return {
    status,
    reason,
    blocked: blocked.map(({ join: { step }, reason: blockReason }) => ({
      automation: step.name,
      scope: step.scope,
      why: blockReason,
    })),
  };
}
