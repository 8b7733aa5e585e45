import { type AutomationFile, getAutomationKey, normalizeName } from '../../definition/catalog.ts';
import {
  type Predecessor,
  findReachableNodes,
  getSuccessors,
  toPredecessor,
} from '../../definition/graph/chain-graph.ts';
import { findClosestMatch, formatList, formatSuggestion } from '../../definition/suggest.ts';
import type { Definition } from '../../definition/types.ts';
import { type ResolvedStep, type SuccessorStep, getRunCheckouts, resolveStep } from '../chains/successors.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import type { Run } from '../run.ts';
import { isPaused } from '../runs/start-run.ts';

/** Returns the steps reachable when `from` finishes, excluding paths through `review`. */
function findDownstreamSteps(work: UnitOfWork, review: Run, from: Predecessor): Set<AutomationFile> {
  const checkouts = getRunCheckouts(work, review);
  const getDirectSuccessors = (predecessor: Predecessor): AutomationFile[] =>
    getSuccessors(work.catalog, predecessor, checkouts)
      .filter(
        ({ entry, triggers }) =>
          getAutomationKey(entry) !== getAutomationKey(review) &&
          triggers.some(({ kind }) => kind !== 'failed'),
      )
      .map(({ entry }) => entry);
  const directSuccessors = getDirectSuccessors(from);
  return new Set([
    ...directSuccessors,
    ...findReachableNodes(directSuccessors, (entry) =>
      getDirectSuccessors(toPredecessor(work.catalog, entry)),
    ),
  ]);
}

export function resolveDestination(work: UnitOfWork, review: Run, name: string): ResolvedStep {
  const entry = [...findDownstreamSteps(work, review, review)].find(
    (candidate) => normalizeName(candidate.name) === normalizeName(name),
  );
  const step = entry
    ? toPredecessor(work.catalog, entry)
    : { scope: review.scope, repository: review.repository, name };
  return resolveStep(work.catalog, step, getRunCheckouts(work, review));
}

/**
 * Returns the step name of the destination whose name or label is `to`, or null if the review has no destinations.
 */
export function chooseDestination(
  work: UnitOfWork,
  review: Run,
  { destinations }: Definition,
  to: string | undefined,
): string | null {
  if (destinations.length === 0) {
    if (to === undefined) return null;
    throw new AppError('invalid', `"${review.name}" has no destinations to choose from.`);
  }
  const normalizedName = normalizeName(to ?? '');
  const chosen =
    destinations.find((destination) => normalizeName(destination.to) === normalizedName) ??
    destinations.find((destination) => normalizeName(destination.label) === normalizedName);
  if (!chosen) {
    const suggestion =
      to === undefined
        ? undefined
        : findClosestMatch(
            to,
            destinations.flatMap((destination) => [destination.label, destination.to]),
          );
    const choices = formatList(
      destinations.map((destination) => `${destination.label} (${destination.to})`),
      'or',
    );
    throw new AppError('invalid', `Choose a destination: ${choices}.${formatSuggestion(suggestion)}`);
  }
  if (isPaused(work, resolveDestination(work, review, chosen.to).step)) {
    throw new AppError('conflict', `"${chosen.to}" is paused. Resume it, or choose another destination.`);
  }
  return chosen.to;
}

/**
 * Partitions a review's successors for destination `chosen`. `notSelected` holds those that lead to `chosen`, or to a
 * destination that is not downstream of it. `unaffected` holds those unrelated to the choice, which start normally.
 */
export function partitionSuccessors(
  work: UnitOfWork,
  review: Run,
  chosen: ResolvedStep,
  successors: SuccessorStep[],
): { notSelected: SuccessorStep[]; unaffected: SuccessorStep[] } {
  const destinations = new Set(work.getDefinition(review)?.destinations.map(({ to }) => normalizeName(to)));
  const downstreamKeys = new Set([...findDownstreamSteps(work, review, chosen.step)].map(getAutomationKey));
  const isDestination = (step: Pick<Predecessor, 'name'>): boolean =>
    destinations.has(normalizeName(step.name));
  const isExcludedDestination = (step: Predecessor | AutomationFile): boolean =>
    isDestination(step) && !downstreamKeys.has(getAutomationKey(step));
  const otherSuccessors = successors.filter(
    ({ step }) => getAutomationKey(step) !== getAutomationKey(chosen.step),
  );
  const notSelected = otherSuccessors.filter(
    ({ step }) =>
      !downstreamKeys.has(getAutomationKey(step)) &&
      [step, ...findDownstreamSteps(work, review, step)].some(isExcludedDestination),
  );
  return {
    notSelected,
    unaffected: otherSuccessors.filter(
      (successor) => !notSelected.includes(successor) && !isDestination(successor.step),
    ),
  };
}
