import { isSameUser } from '../../definition/assignees.ts';
import {
  type AutomationFile,
  type AutomationRef,
  type Catalog,
  type Role,
  getAutomationKey,
} from '../../definition/catalog.ts';
import { getDescendantSteps } from '../../definition/graph/chain-graph.ts';
import { isReviewStep } from '../../definition/step-kinds.ts';
import { formatList } from '../../definition/suggest.ts';
import type { Definition } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import type { Actor, Run, RunSummary } from '../run.ts';

export const getRole = ({ team }: Catalog, project: string | null, name: string): Role | undefined =>
  team?.roles.get(project ?? '')?.get(name.toLowerCase());

/** True if `name` is a member of every project whose data `run` may contain. */
export const canRead = (
  catalog: Catalog,
  run: Pick<RunSummary, 'repository' | 'carries'>,
  name: string,
): boolean =>
  [run.repository, ...run.carries].every((project) => getRole(catalog, project, name) !== undefined);

/**
 * Returns the users who can answer a run, or undefined for anyone. Falls back to the admins if every assignee has
 * left the team.
 */
export function getEligibleAnswerers(
  catalog: Catalog,
  { repository, assignees, holder }: RunSummary,
): string[] | undefined {
  if (assignees.length === 0) return undefined;
  const roles = catalog.team?.roles.get(repository ?? '');
  if (!roles) return assignees;
  const currentAssignees = assignees.filter((name) => roles.has(name.toLowerCase()));
  const eligibleNames =
    currentAssignees.length > 0
      ? currentAssignees
      : [...roles.keys()].filter((name) => roles.get(name) === 'admin');
  return holder !== null && roles.has(holder) ? [...new Set([...eligibleNames, holder])] : eligibleNames;
}

/** Returns the reason that `name` cannot answer the waiting `run`, or undefined if they can. */
export function getAnswerDenialReason(
  work: UnitOfWork,
  run: Run,
  definition: Definition,
  { name }: Pick<Actor, 'name'>,
): string | undefined {
  if (work.catalog.team && !canRead(work.catalog, run, name))
    return `${name} is not a member of this project.`;
  const answerers = getEligibleAnswerers(work.catalog, run);
  if (answerers && !answerers.some((answerer) => isSameUser(answerer, name))) {
    return `Only ${formatList(answerers, 'or') || 'an admin'} can answer this, and you are ${name}.`;
  }
  if (definition.selfApproval) return undefined;
  const reviewedResults = run.previous?.lanes ?? (run.previous ? [run.previous] : []);
  const involvedActors = [
    work.getChain(run).startedBy,
    ...reviewedResults.map(({ answeredBy }) => answeredBy),
  ];
  return involvedActors.some((actor) => actor?.kind === 'person' && isSameUser(actor.name, name))
    ? 'Someone else must answer this run because you started its chain or completed the previous step.'
    : undefined;
}

/** True if `name` can stop or pause `step`. On a team server, only its creator and the admins can. */
export function canManage(
  { catalog }: Pick<UnitOfWork, 'catalog'>,
  step: AutomationRef & { repository?: string | null },
  { name }: Pick<Actor, 'name'>,
): boolean {
  const role = getRole(catalog, step.repository ?? step.scope, name);
  return (
    !catalog.team ||
    role === 'admin' ||
    (role !== undefined && isSameUser(catalog.team.creators.get(getAutomationKey(step)), name))
  );
}

export function checkCanManage(
  work: UnitOfWork,
  step: AutomationRef & { repository?: string | null },
  actor: Actor,
  action: string,
): void {
  if (!canManage(work, step, actor))
    throw new AppError('forbidden', `Only the creator of "${step.name}" or an admin can ${action}.`);
}

/**
 * On a team server, returns an error message if the chain has a review with no assignees, which nobody could answer.
 */
export function getUnassignedReviewReason(catalog: Catalog, firstStep: AutomationFile): string | undefined {
  if (!catalog.team) return undefined;
  const steps = [firstStep, ...getDescendantSteps(catalog, firstStep)].filter(
    ({ scope }) => scope === firstStep.scope,
  );
  const unassignedReview = steps.find(
    ({ definition }) => definition && isReviewStep(definition) && definition.assignees.length === 0,
  );
  return (
    unassignedReview &&
    `Cannot start the chain: review "${unassignedReview.name}" has no assignees. Add assignees and push again.`
  );
}
