import { createHash } from 'node:crypto';
import { type AutomationFile, type Catalog, getAutomationKey } from '../../definition/catalog.ts';
import { getDescendantSteps, getSuccessors, toPredecessor } from '../../definition/graph/chain-graph.ts';
import type { Plan } from '../records.ts';

function buildPlan(catalog: Catalog, firstStep: AutomationFile, checkout: string | null): Plan {
  const steps = [firstStep, ...getDescendantSteps(catalog, firstStep, [checkout])];
  return Object.fromEntries(
    steps.map((step) => [
      getAutomationKey(step),
      getSuccessors(catalog, toPredecessor(catalog, step), [checkout]).map(({ entry, triggers }) => ({
        ...toPredecessor(catalog, entry),
        on: triggers.flatMap(({ kind }) => (kind === 'finished-all' ? [] : kind)),
        joins: triggers.flatMap((trigger) => (trigger.kind === 'finished-all' ? [trigger.automations] : [])),
      })),
    ]),
  );
}

const PLAN_CACHE = new WeakMap<Catalog, Map<string, { hash: string; plan: Plan }>>();

/** Returns the current successor graph of `firstStep` and its hash. Chains with the same plan share one record. */
export function getPlan(
  catalog: Catalog,
  firstStep: AutomationFile,
  checkout: string | null,
): { hash: string; plan: Plan } {
  const plans = PLAN_CACHE.get(catalog) ?? new Map<string, { hash: string; plan: Plan }>();
  PLAN_CACHE.set(catalog, plans);
  const key = `${checkout}/${firstStep.path}`;
  const cached = plans.get(key);
  if (cached) return cached;
  const plan = buildPlan(catalog, firstStep, checkout);
  const hashedPlan = {
    hash: createHash('sha256').update(JSON.stringify(plan)).digest('hex').slice(0, 32),
    plan,
  };
  plans.set(key, hashedPlan);
  return hashedPlan;
}
