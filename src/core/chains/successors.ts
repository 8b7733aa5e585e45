import { type AutomationFile, type Catalog, PERSONAL, getAutomationKey } from '../../definition/catalog.ts';
import {
  type ChainTrigger,
  type CheckoutIds,
  type Predecessor,
  getSuccessors,
  selectCheckout,
  toPredecessor,
} from '../../definition/graph/chain-graph.ts';
import { buildRecordQuery } from '../engine/store-query.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { ASKS_SCOPE, type Run } from '../run.ts';

/** A step resolved against the current catalog. `entry` is undefined if its file is missing. */
export interface ResolvedStep {
  step: Predecessor;
  entry: AutomationFile | undefined;
  checkout: string | null;
}

/** A step that can start when a run ends. */
export interface SuccessorStep extends ResolvedStep {
  /** The triggers that reference the run's step. For a missing or invalid file, they come from the chain's plan. */
  triggers: ChainTrigger[];
}

export const getRunCheckouts = (work: UnitOfWork, run: Run): CheckoutIds => [
  run.checkout,
  work.getChain(run).checkout,
];

export function resolveStep(catalog: Catalog, step: Predecessor, checkouts: CheckoutIds): ResolvedStep {
  const checkout = selectCheckout(catalog, step.repository, checkouts);
  const entry =
    step.scope === ASKS_SCOPE
      ? undefined
      : step.scope === PERSONAL
        ? catalog.findEntry(null, step.name)
        : checkout === null
          ? undefined
          : catalog.findEntry(checkout, step.name);
  return { step: entry ? toPredecessor(catalog, entry) : step, entry, checkout };
}

/** Returns the current successors of `run`, plus the planned successors whose file is now missing or invalid. */
export function getSuccessorSteps(work: UnitOfWork, run: Run, on: 'finished' | 'failed'): SuccessorStep[] {
  const { catalog } = work;
  const chain = work.getChain(run);
  const checkouts = getRunCheckouts(work, run);
  const successors = new Map<string, SuccessorStep>();
  const addSuccessor = (resolvedStep: ResolvedStep, triggers: ChainTrigger[]): void => {
    const matchingTriggers = triggers.filter(({ kind }) => (kind === 'failed') === (on === 'failed'));
    if (matchingTriggers.length > 0 && !successors.has(getAutomationKey(resolvedStep.step)))
      successors.set(getAutomationKey(resolvedStep.step), { triggers: matchingTriggers, ...resolvedStep });
  };

  for (const { entry, triggers } of getSuccessors(catalog, run, checkouts))
    addSuccessor(resolveStep(catalog, toPredecessor(catalog, entry), checkouts), triggers);

  const plannedSteps = (work.getRecord('plan', chain.plan)?.[getAutomationKey(run)] ?? []).filter(
    (step) => !successors.has(getAutomationKey(step)),
  );
  work.prefetch(plannedSteps.map((step) => buildRecordQuery('automation', getAutomationKey(step))));
  for (const { on: kinds, joins, ...step } of plannedSteps) {
    const resolvedStep = resolveStep(catalog, step, checkouts);
    const wasRemoved =
      (work.getRecord('automation', getAutomationKey(step))?.removedAt ?? -1) >= chain.createdAt;
    // A valid file that is no longer a successor of this step was changed intentionally.
    if (resolvedStep.entry ? resolvedStep.entry.definition : wasRemoved) continue;
    addSuccessor(resolvedStep, [
      ...kinds.map((kind) => ({ kind, automation: run.name })),
      ...joins.map((automations) => ({ kind: 'finished-all' as const, automations })),
    ]);
  }
  return [...successors.values()];
}
