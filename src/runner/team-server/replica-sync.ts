import type { Changes } from '../../core/engine/unit-of-work.ts';
import type { RecordId } from '../../core/records.ts';
import type { PostgresDatabase } from '../../store/postgres.ts';
import { loadRuns } from '../../store/queries.ts';
import { readRecord } from '../../store/records.ts';
import type { Engine } from '../engine/engine.ts';
import type { Executor } from '../execution/executor.ts';
import type { RunEmitter } from '../handlers/find-run.ts';
import type { Notifier } from '../notifications/notifier.ts';
import { ScheduledTask } from '../scheduling/scheduled-task.ts';
import type { ChangeNotification } from './change-notifications.ts';
import type { MemberBroadcaster } from './member-broadcaster.ts';
import type { ProjectCatalogProvider } from './project-catalog-provider.ts';

interface ReplicaDependencies {
  engine: Pick<Engine, 'id' | 'onCommit' | 'emitCommit'>;
  executor: Pick<Executor, 'listActiveRunIds' | 'resync'>;
  notifier: Pick<Notifier, 'reload'>;
  timers: Pick<ScheduledTask, 'scheduleAt'>;
  changedRuns: Pick<RunEmitter, 'eventNames'>;
}

const CATALOG_RECORD_KINDS = new Set<RecordId['kind']>(['project', 'member', 'secrets']);

/** Applies other replicas' commits to this replica's listeners, as if they were local commits. */
export async function subscribeToReplicaChanges(
  dependencies: ReplicaDependencies,
  database: PostgresDatabase,
  projects: ProjectCatalogProvider,
  broadcaster: MemberBroadcaster,
): Promise<ScheduledTask> {
  const { engine } = dependencies;
  let pendingNotifications: ChangeNotification[] = [];
  // Counters, not a flag, because the connection may drop again during recovery.
  let [gapCount, recoveredGapCount] = [0, 0];

  async function loadChanges(notifications: ChangeNotification[]): Promise<Changes> {
    const ids = [...new Set(notifications.flatMap(({ runs = [] }) => runs))];
    return database.read(async (session) => ({
      created: [],
      updated: (await Promise.all(ids.map((prefix) => loadRuns(session, { type: 'prefix', prefix })))).flat(),
      timeline: [],
      records: await Promise.all(
        notifications
          .flatMap(({ records = [] }) => records)
          .map(async (id) => ({ ...id, value: await readRecord(session, id) })),
      ),
      alerts: notifications.flatMap(({ alerts = [] }) => alerts),
    }));
  }

  const task = new ScheduledTask('Applying changes from other replicas', async () => {
    if (recoveredGapCount < gapCount) {
      const currentGapCount = gapCount;
      // Treat every run that is executing or awaited on this replica as changed.
      pendingNotifications.push({
        from: '',
        runs: [
          ...dependencies.executor.listActiveRunIds(),
          ...dependencies.changedRuns.eventNames().map(String),
        ],
      });
      await projects.load();
      await dependencies.notifier.reload();
      dependencies.timers.scheduleAt(0);
      dependencies.executor.resync();
      broadcaster.broadcastFullRefresh();
      recoveredGapCount = currentGapCount;
    }
    const notifications = [...pendingNotifications];
    engine.emitCommit(await loadChanges(notifications));
    pendingNotifications = pendingNotifications.slice(notifications.length);
    return null;
  });

  engine.onCommit(({ records }) => {
    if (records.some(({ kind }) => CATALOG_RECORD_KINDS.has(kind))) projects.reloadTask.scheduleAt(0);
  });
  await database.listen(
    (message) => {
      const notification = JSON.parse(message) as ChangeNotification;
      if (notification.from === engine.id) return;
      if (notification.records?.some(({ kind }) => CATALOG_RECORD_KINDS.has(kind)))
        projects.reloadTask.scheduleAt(0);
      pendingNotifications.push(notification);
      task.scheduleAt(0);
    },
    () => {
      gapCount++;
      task.scheduleAt(0);
    },
  );
  return task;
}
