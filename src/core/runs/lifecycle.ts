import { getAutomationKey } from '../../definition/catalog.ts';
import { validateFields } from '../../definition/fields.ts';
import type { Definition, FieldValues } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { notifyRunEvent } from '../notifications/enqueue-notifications.ts';
import type { Actor, Run, RunState } from '../run.ts';
import { getRunFields } from './validation.ts';

/** Validates the declared fields in `output`. Undeclared fields pass through unchanged. */
export function validateOutputFields(
  run: Run,
  definition: Definition | undefined,
  output: FieldValues,
): { fields: FieldValues; errors: Record<string, string> } {
  const declaredFields = getRunFields(run, definition);
  const declaredEntries = Object.entries(output).filter(([name]) =>
    declaredFields.some((field) => field.name === name),
  );
  const { values, errors } = validateFields(declaredFields, Object.fromEntries(declaredEntries));
  return { fields: { ...output, ...values }, errors };
}

/** Ends a command or agent run. The run fails if `error` is defined or a declared field is invalid. */
export function completeProcessRun(work: UnitOfWork, run: Run, error?: string): void {
  const { fields, errors } = validateOutputFields(run, work.getDefinition(run), run.fields);
  const reasons = Object.entries(errors).map(([name, reason]) => `${name}: ${reason}`);
  const reason =
    error ??
    (reasons.length > 0 ? `Declared output fields are missing or invalid. ${reasons.join(' ')}` : undefined);
  work.updateRun(run, { fields });
  endRunAndQueueSuccessors(work, run, reason === undefined ? 'done' : 'failed', null, reason);
}

export const RULE_ACTOR: Actor = { kind: 'rule', name: 'rule' };

type Timers = Pick<Run, 'remindAt' | 'snoozedUntil' | 'actAt'>;

/** Updates the given `timers` and recomputes `wakeAt`. A snooze suppresses reminders but not the deadline. */
export function setTimers(work: UnitOfWork, run: Run, timers: Partial<Timers>): void {
  work.updateRun(run, timers);
  const earliest = Math.min(run.snoozedUntil ?? run.remindAt ?? Infinity, run.actAt ?? Infinity);
  work.updateRun(run, { wakeAt: earliest === Infinity ? null : earliest });
}

/** Ends `run` without starting successors. */
export function endRun(
  work: UnitOfWork,
  run: Run,
  state: RunState,
  actor: Actor | null,
  reason: string | null = null,
): void {
  const wasUnallowed = run.hold === 'unallowed';
  const timers = { snoozedUntil: null, remindAt: null, actAt: null, wakeAt: null };
  work.updateRun(run, {
    state,
    reason,
    endedAt: work.now,
    inInbox: state === 'failed' || run.withholds,
    hold: null,
    ...timers,
  });
  work.appendTimelineEntry(run, run.outcome ?? state, actor, reason ?? run.note);
  if (run.ask ?? run.agent) work.endedAgentRuns.push(run);
  if (state === 'failed') work.addAlert('failed', run);
  // Stopping a run whose version was never allowed must not create a held notification.
  if (!wasUnallowed) notifyRunEvent(work, run, state);
}

/** Ends `run` and queues it for `startSuccessorRuns`, unless it is an ask or a replay. */
export function endRunAndQueueSuccessors(
  work: UnitOfWork,
  run: Run,
  state: 'done' | 'failed' | 'not-selected',
  actor: Actor | null,
  reason: string | null = null,
): void {
  endRun(work, run, state, actor, reason);
  if (!run.ask && run.replay === null) work.finishedRuns.push(run);
}

/**
 * Filters `laterRuns` (oldest first) to the descendants of `run`, plus the runs matching `isExtraDescendant` and
 * their descendants.
 */
export function filterDescendants(
  run: Run,
  laterRuns: Run[],
  isExtraDescendant?: (run: Run) => boolean,
): Run[] {
  const descendantIds = new Set([run.id]);
  return laterRuns.filter((candidate) => {
    const isDescendant =
      candidate.parents.some((parent) => descendantIds.has(parent)) ||
      isExtraDescendant?.(candidate) === true;
    if (isDescendant) descendantIds.add(candidate.id);
    return isDescendant;
  });
}

/** Lists the non-superseded descendants of `run`, oldest first. */
export const listDescendants = (work: UnitOfWork, run: Run): Run[] =>
  filterDescendants(run, work.listRunsAfter(run.chain, run.seq));

/** Marks `run` and its descendants as superseded. Each replacement's round increases by `roundIncrement`. */
export function supersedeRun(
  work: UnitOfWork,
  run: Run,
  actor: Actor,
  reason: string,
  roundIncrement: 0 | 1,
): void {
  const redo = { ...work.getChain(run).redo };
  for (const supersededRun of [run, ...listDescendants(work, run)]) {
    if (supersededRun.endedAt === null)
      endRun(work, supersededRun, 'stopped', actor, `Superseded: ${reason}.`);
    work.updateRun(supersededRun, { superseded: true, inInbox: false });
    work.appendTimelineEntry(supersededRun, 'superseded', actor, reason);
    redo[getAutomationKey(supersededRun)] = {
      id: supersededRun.id,
      round: supersededRun.round + roundIncrement,
    };
  }
  work.updateChain(run, { redo });
}
