import { type EventEmitter, on } from 'node:events';
import { buildRunQuery } from '../../core/engine/store-query.ts';
import { requireSingleRun } from '../../core/engine/unit-of-work.ts';
import { type Actor, type Run, isRunOpen } from '../../core/run.ts';
import { canRead } from '../../core/team/permissions.ts';
import { loadRuns } from '../../store/queries.ts';
import { type RequestContext, getCheckoutActor } from './request-context.ts';

/** Emits each changed run, with its id as the event name. */
export type RunEmitter = EventEmitter<Record<string, [Run]>>;

/** Finds a run by id or id prefix. For a team member, runs of other projects are reported as not found. */
export async function findRun(
  { engine, catalogProvider, client: { member }, run }: RequestContext,
  id: string,
): Promise<Run> {
  if (run?.id === id) return run;
  const runs = await engine.database.read((session) => loadRuns(session, buildRunQuery(id)));
  return requireSingleRun(
    id,
    member === undefined
      ? runs
      : runs.filter((candidate) => canRead(catalogProvider.cachedCatalog, candidate, member)),
  );
}

/** Resolves to the run when it ends, or to its current state when `timeoutSignal` aborts. */
export async function waitForRunEnd(
  context: RequestContext,
  changedRuns: RunEmitter,
  prefix: string,
  timeoutSignal?: AbortSignal,
): Promise<Run> {
  const { id } = await findRun(context, prefix);
  const signal = AbortSignal.any([
    context.client.disconnectSignal,
    ...(timeoutSignal ? [timeoutSignal] : []),
  ]);
  const changes = signal.aborted
    ? undefined
    : (on(changedRuns, id, { signal }) as AsyncIterableIterator<[Run]>);
  // Reload after subscribing, in case the run ended in between.
  let run = await findRun({ ...context, run: undefined }, id);
  try {
    while (changes && isRunOpen(run)) [run] = (await changes.next()).value as [Run];
  } catch (error) {
    if (!timeoutSignal?.aborted) throw error;
  } finally {
    await changes?.return?.();
  }
  return run;
}

export async function getRunActor(context: RequestContext, id: string): Promise<Actor> {
  return getCheckoutActor(context, (await findRun(context, id)).checkout);
}
