import { computeChainStatus } from '../../core/chains/chain-status.ts';
import { resolveStep } from '../../core/chains/successors.ts';
import type { RunSummary } from '../../core/run.ts';
import { getRepositoryLabel } from '../../core/runs/expression-context.ts';
import { computeRunStatistics } from '../../core/runs/insights.ts';
import { resolveCurrentStep } from '../../core/runs/rerun-step.ts';
import {
  type AutomationFile,
  type AutomationRef,
  type Catalog,
  PERSONAL,
  getAutomationKey,
} from '../../definition/catalog.ts';
import { describeTrigger } from '../../definition/describe.ts';
import {
  type CheckoutIds,
  findReachableNodes,
  getDescendantSteps,
  getPredecessors,
  getSuccessorEntries,
  getSuccessors,
  isChainTrigger,
  selectCheckout,
  toPredecessor,
} from '../../definition/graph/chain-graph.ts';
import { findEarlierStep, findLaterStep } from '../../definition/graph/step-references.ts';
import type { chainMethods } from '../../protocol/methods/chains.ts';
import type { ChainStep, ChainView, Insight } from '../../protocol/views.ts';
import { listNamesWithRuns, listRuns } from '../../store/lists.ts';
import { listRecords } from '../../store/records.ts';
import { aggregateRuns } from '../../store/run-statistics.ts';
import { toChainStatusView, toRunRow } from '../views/run-views.ts';
import { findAutomation, findAutomationRef, resolveSearchScopes } from './find-automation.ts';
import { findRun } from './find-run.ts';
import type { Handlers, RequestContext } from './request-context.ts';

const MAX_GRAPH_RUNS = 5000;
const DAY_MS = 24 * 3_600_000;

function getOutgoingEdges(
  catalog: Catalog,
  entry: AutomationFile,
  checkouts: CheckoutIds,
): ChainView['edges'] {
  const from = getAutomationKey(entry);
  const { destinations = [], sendBack } = entry.definition ?? {};
  const destinationEdges = destinations.flatMap(({ label, to }) => {
    const step = findLaterStep(catalog, entry, to);
    return step ? { from, to: getAutomationKey(step), kind: 'destination' as const, label } : [];
  });
  const triggerEdges = getSuccessors(catalog, toPredecessor(catalog, entry), checkouts).flatMap(
    ({ entry: successor, triggers }) =>
      triggers.map(({ kind, if: label = null }) => ({
        from,
        to: getAutomationKey(successor),
        kind: kind === 'finished-all' ? ('join' as const) : kind,
        label,
      })),
  );
  const target =
    sendBack && sendBack.to !== undefined ? findEarlierStep(catalog, entry, sendBack.to) : undefined;
  return [
    ...destinationEdges,
    ...triggerEdges.filter(
      ({ to, kind }) => kind !== 'finished' || !destinationEdges.some((edge) => edge.to === to),
    ),
    ...(target ? [{ from, to: getAutomationKey(target), kind: 'send-back' as const, label: null }] : []),
  ];
}

async function buildChainGraph(
  context: RequestContext,
  entries: AutomationFile[],
  checkouts: CheckoutIds,
  runs: RunSummary[],
): Promise<Pick<ChainView, 'steps' | 'edges'>> {
  const catalog = context.catalogProvider.cachedCatalog;
  const states = await context.engine.database.read((session) => listRecords(session, 'automation'));
  const pausedKeys = new Set(states.filter(({ value }) => value.paused).map(({ owner }) => owner));
  const steps = new Map<string, ChainStep>();
  const addStep = (
    step: AutomationRef & Pick<AutomationFile, 'title' | 'by'>,
    repository: string | null,
    entry?: AutomationFile,
  ): ChainStep => {
    const key = getAutomationKey(step);
    const chainStep = steps.get(key) ?? {
      key,
      automation: step.name,
      scope: step.scope,
      repository: getRepositoryLabel(catalog, repository),
      title: step.title,
      by: step.by,
      file: entry?.path ?? null,
      isPaused: pausedKeys.has(key),
      isBroken: entry !== undefined && !entry.definition,
      assignees: entry?.definition?.assignees ?? [],
      starts: entry?.triggers.filter((trigger) => !isChainTrigger(trigger)).map(describeTrigger) ?? [],
      runs: [],
    };
    steps.set(key, chainStep);
    return chainStep;
  };
  for (const entry of entries) addStep(entry, toPredecessor(catalog, entry).repository, entry);
  for (const run of runs) addStep(run, run.repository).runs.push(toRunRow(catalog, run));
  return {
    steps: [...steps.values()],
    edges: entries
      .flatMap((entry) => getOutgoingEdges(catalog, entry, checkouts))
      .filter(({ to }) => steps.has(to)),
  };
}

export const chainHandlers: Handlers<typeof chainMethods> = {
  async 'chains/get'(context, { id, automation, ...location }) {
    const { engine, catalogProvider } = context;
    if (id === undefined) {
      const searchScopes = await resolveSearchScopes(context, location);
      const selected =
        automation === undefined ? undefined : await findAutomation(context, { automation, ...location });
      const catalog = catalogProvider.cachedCatalog;
      const rootEntries = selected
        ? [selected]
        : searchScopes.flatMap(({ checkout }) => catalog.listEntries(checkout));
      const checkouts = rootEntries.slice(0, 1).map(({ checkout }) => checkout);
      const getNeighbors = (entry: AutomationFile): AutomationFile[] => [
        ...getPredecessors(catalog, entry),
        ...getSuccessorEntries(catalog, entry, checkouts),
      ];
      return {
        chain: null,
        standing: null,
        ...(await buildChainGraph(
          context,
          [...new Set([...rootEntries, ...findReachableNodes(rootEntries, getNeighbors)])],
          checkouts,
          [],
        )),
      };
    }
    const firstRun = await findRun(context, (await findRun(context, id)).chain);
    const { chain } = firstRun;
    const [runs, chainStatus] = await engine.database.read(
      async (session) =>
        [
          await listRuns(session, { chain, limit: MAX_GRAPH_RUNS }),
          await engine.executeQuery(session, computeChainStatus, { chain }),
        ] as const,
    );
    const catalog = catalogProvider.cachedCatalog;
    const checkouts = [resolveCurrentStep(catalog, firstRun).checkout];
    const entries = new Set<AutomationFile>();
    for (const run of runs.toReversed()) {
      const { entry } = resolveStep(catalog, run, checkouts);
      if (entry && !entries.has(entry))
        for (const step of [entry, ...getDescendantSteps(catalog, entry, checkouts)]) entries.add(step);
    }
    return {
      chain,
      standing: toChainStatusView(chainStatus),
      ...(await buildChainGraph(context, [...entries], checkouts, runs.toReversed())),
    };
  },

  async 'insights/get'(context, { automation, days, ...location }) {
    const { engine, catalogProvider } = context;
    const selected =
      automation === undefined ? undefined : await findAutomationRef(context, { automation, ...location });
    const searchScopes =
      (location.cwd ?? location.scope) === undefined
        ? undefined
        : await resolveSearchScopes(context, location);
    const catalog = catalogProvider.cachedCatalog;
    const scopes = searchScopes?.map(({ scope }) => scope) ?? [
      ...catalog.repositories.map(({ id }) => id),
      PERSONAL,
    ];
    const since = days === undefined ? 0 : Math.floor(Date.now() - days * DAY_MS);
    return engine.database.read(async (session) => {
      const insights: Insight[] = [];
      for (const scope of selected ? [selected.scope] : scopes) {
        const checkout = selectCheckout(catalog, scope, context.client.checkouts);
        for (const name of selected ? [selected.name] : await listNamesWithRuns(session, scope)) {
          const statistics = computeRunStatistics(await aggregateRuns(session, { scope, name, since }));
          const entry = catalog.findEntry(checkout, name);
          const by = entry?.scope === scope ? entry.by : null;
          if (statistics.runs > 0)
            insights.push({
              automation: name,
              scope,
              repository: getRepositoryLabel(catalog, scope),
              by,
              ...statistics,
            });
        }
      }
      return insights;
    });
  },
};
