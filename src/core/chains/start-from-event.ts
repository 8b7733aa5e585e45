import { isAssigned } from '../../definition/assignees.ts';
import type { AutomationFile } from '../../definition/catalog.ts';
import { selectCheckout, toPredecessor } from '../../definition/graph/chain-graph.ts';
import { LIMITS } from '../../definition/limits.ts';
import { isSchedule } from '../../definition/schedule.ts';
import { isProcessStep } from '../../definition/step-kinds.ts';
import type { Json, Trigger } from '../../definition/types.ts';
import { buildRecordQuery } from '../engine/store-query.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import type { Run } from '../run.ts';
import { RULE_ACTOR, endRun } from '../runs/lifecycle.ts';
import {
  buildRun,
  createChain,
  evaluateTriggerConditions,
  getStartQueries,
  isPaused,
  startRun,
} from '../runs/start-run.ts';
import { getUnassignedReviewReason } from '../team/permissions.ts';

/** An event and the triggers of one automation that match it. */
export interface TriggerEventCommand {
  entry: AutomationFile;
  triggers: Trigger[];
  event: Json;
  /** A short description of the event, for the timeline. */
  detail: string;
  /** The user's identity in that checkout. */
  user: string;
  /** The checkout in which the event occurred. Defaults to the automation's checkout. */
  checkout?: string;
  /** The ids of the runs that were executing in that checkout and may have caused the event. */
  causedBy?: string[];
}

export type TriggerResult =
  { run: Run } | { ignored: 'paused' | 'not-assigned' | 'condition' | 'overlap' | 'full' };

type ScheduleEvent = { scheduledAt: string; missed: number };

/**
 * Merges a schedule occurrence of a command or agent into its pending run, if any, so that runs do not accumulate.
 */
function mergeScheduleEvent(work: UnitOfWork, entry: AutomationFile, event: Json): Run | undefined {
  const run = work
    .listOpenRuns(entry)
    .find(
      ({ id, chain, state, input }) =>
        id === chain && state !== 'running' && (input.event as ScheduleEvent | undefined)?.scheduledAt,
    );
  if (!run) return undefined;
  if (run.version !== entry.version) {
    endRun(work, run, 'stopped', RULE_ACTOR, 'Replaced by a run of the newer version.');
    return undefined;
  }
  const [previousEvent, latestEvent] = [run.input.event, event] as [ScheduleEvent, ScheduleEvent];
  const missed = Math.max(previousEvent.missed, 1) + Math.max(latestEvent.missed, 1);
  work.updateRun(run, { input: { ...run.input, event: { ...latestEvent, missed } } });
  work.updateChain(run, { input: run.input });
  // Record only the first merge. A schedule with an interval of seconds would otherwise flood a held run's timeline.
  if (missed === 2)
    work.appendTimelineEntry(run, 'merged', null, 'Later scheduled occurrences are merged into this run.');
  return run;
}

/**
 * Starts a chain unless the automation is paused, not assigned to `user`, filtered out, overlapping or at its run
 * limit.
 */
export function startChainFromEvent(
  work: UnitOfWork,
  { entry, triggers, event, detail, user, checkout, causedBy = [] }: TriggerEventCommand,
): TriggerResult {
  const { catalog } = work;
  const { definition } = entry;
  work.prefetch(getStartQueries(entry));
  if (isPaused(work, entry)) return { ignored: 'paused' };
  if (definition && !catalog.team && !isAssigned(definition, user)) return { ignored: 'not-assigned' };

  const step = toPredecessor(catalog, entry);
  const run = buildRun(work, {
    step,
    entry,
    checkout: selectCheckout(catalog, step.repository, [checkout ?? entry.checkout]),
    input: { event },
  });
  const conditionResult = definition ? evaluateTriggerConditions(work, run, triggers) : true;
  if (conditionResult === false) return { ignored: 'condition' };

  const mergedRun =
    definition && isProcessStep(definition) && triggers.some(isSchedule)
      ? mergeScheduleEvent(work, entry, event)
      : undefined;
  if (mergedRun) return { run: mergedRun };

  const overlap = definition?.overlap ?? 'keep';
  const overlappingRuns =
    overlap === 'keep' ? [] : work.listOpenRuns(entry).filter(({ parents }) => parents.length === 0);
  if (overlap === 'skip' && overlappingRuns.length > 0) return { ignored: 'overlap' };
  work.prefetch(overlappingRuns.map(({ id }) => buildRecordQuery('draft', id)));
  for (const overlappingRun of overlappingRuns.filter(({ id }) => !work.getRecord('draft', id))) {
    endRun(work, overlappingRun, 'stopped', RULE_ACTOR, `Replaced by the newer run ${run.id}.`);
  }
  if (work.countOpenRuns(entry) >= LIMITS.openRuns) return { ignored: 'full' };

  createChain(work, run, entry, null, causedBy);
  return {
    run: startRun(work, run, entry, {
      actor: null,
      detail,
      error: conditionResult === true ? getUnassignedReviewReason(catalog, entry) : conditionResult.error,
    }),
  };
}
