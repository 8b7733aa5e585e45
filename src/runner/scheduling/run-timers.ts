import { buildRunQuery } from '../../core/engine/store-query.ts';
import { isAppError } from '../../core/errors.ts';
import { processRunTimers } from '../../core/runs/timers.ts';
import { isReviewStep } from '../../definition/step-kinds.ts';
import { listTimers } from '../../store/lists.ts';
import { clearTimer } from '../../store/mutations.ts';
import { loadRuns } from '../../store/queries.ts';
import type { CatalogProvider } from '../catalog-provider.ts';
import type { Engine } from '../engine/engine.ts';
import { resolveBranchTip } from '../execution/worktrees/branches.ts';
import { logError } from '../logger.ts';
import { ScheduledTask } from './scheduled-task.ts';

/** Starts the task that processes runs' stored timers when they are due. */
export function startTimers(
  engine: Pick<Engine, 'database' | 'execute' | 'onCommit'>,
  catalogProvider: Pick<CatalogProvider, 'cachedCatalog'>,
): ScheduledTask {
  const startedAt = Date.now();

  async function processTimer(id: string): Promise<void> {
    try {
      const [run] = await engine.database.read((session) => loadRuns(session, buildRunQuery(id)));
      const tip =
        run && isReviewStep(run) ? await resolveBranchTip(catalogProvider.cachedCatalog, run) : undefined;
      await engine.execute(processRunTimers, { id, upSince: startedAt, tip });
    } catch (error) {
      // A corrupt run must not block the others, so clear its timer. On a disk error that fails too, and the task
      // retries.
      if (!isAppError(error) || !error.message.includes(id)) throw error;
      logError(`Processing the timer of run ${id}`, error);
      await engine.database.write((session) => clearTimer(session, id));
    }
  }

  const task = new ScheduledTask('Processing run timers', async () => {
    for (;;) {
      const timers = await engine.database.read(listTimers);
      // A non-numeric `wakeAt` counts as due, so that the corrupt run is reported.
      const dueTimers = timers.filter(({ wakeAt }) => !(Number(wakeAt) > Date.now()));
      if (dueTimers.length === 0) return timers[0]?.wakeAt ?? null;
      await Promise.all(dueTimers.map(({ id }) => processTimer(id)));
    }
  });
  engine.onCommit(({ created, updated }) => {
    for (const { wakeAt } of [...created, ...updated]) if (wakeAt !== null) task.scheduleAt(wakeAt);
  });
  task.scheduleAt(0);
  return task;
}
