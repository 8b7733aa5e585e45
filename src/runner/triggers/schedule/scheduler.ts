import { clearScheduleCursors, startScheduledRuns } from '../../../core/chains/schedules.ts';
import { type AutomationFile, type Catalog, getAutomationKey } from '../../../definition/catalog.ts';
import { isSchedule } from '../../../definition/schedule.ts';
import { listRecords } from '../../../store/records.ts';
import { type CatalogProvider, getTriggerUser } from '../../catalog-provider.ts';
import type { Engine } from '../../engine/engine.ts';
import { ScheduledTask } from '../../scheduling/scheduled-task.ts';
import { createUnavailablePredicate } from '../subscriptions.ts';

/** Starts the scheduled runs of the live automations. */
export class Scheduler {
  readonly scheduleTask = new ScheduledTask('Running schedules', () => this.runDueSchedules());
  private readonly engine: Engine;
  private readonly catalogProvider: CatalogProvider;
  private readonly onUpdate: () => void;
  private readonly startedAt = Date.now();
  private readonly nextOccurrences = new Map<string, { entry: AutomationFile; at: number | null }>();
  private lastCatalog: Catalog | undefined;

  constructor(engine: Engine, catalogProvider: CatalogProvider, onUpdate: () => void) {
    this.engine = engine;
    this.catalogProvider = catalogProvider;
    this.onUpdate = onUpdate;
    catalogProvider.onChange(() => this.scheduleTask.scheduleAt(0));
    this.scheduleTask.scheduleAt(0);
  }

  getNextOccurrence(key: string): number | null {
    return this.nextOccurrences.get(key)?.at ?? null;
  }

  private async runDueSchedules(): Promise<number | null> {
    const catalog = this.catalogProvider.getCatalog();
    const scheduled = catalog
      .listActiveEntries()
      .filter((entry) => entry.definition && entry.triggers.some(isSchedule));
    if (catalog !== this.lastCatalog) await this.removeStaleSchedules(catalog, scheduled);
    this.lastCatalog = catalog;

    const due = scheduled.filter((entry) => {
      const occurrence = this.nextOccurrences.get(getAutomationKey(entry));
      return occurrence?.entry !== entry || (occurrence.at ?? Infinity) <= Date.now();
    });
    await Promise.all(
      due.map(async (entry) => {
        const user = getTriggerUser(this.catalogProvider, entry);
        const nextAt = await this.engine.execute(startScheduledRuns, {
          entry,
          user,
          upSince: this.startedAt,
        });
        this.nextOccurrences.set(getAutomationKey(entry), { entry, at: nextAt });
      }),
    );
    if (due.length > 0) this.onUpdate();
    const earliestAt = Math.min(
      ...[...this.nextOccurrences.values()].map(({ at: nextAt }) => nextAt ?? Infinity),
    );
    return earliestAt === Infinity ? null : earliestAt;
  }

  private async removeStaleSchedules(catalog: Catalog, scheduled: AutomationFile[]): Promise<void> {
    const keys = new Set(scheduled.map(getAutomationKey));
    for (const key of this.nextOccurrences.keys()) if (!keys.has(key)) this.nextOccurrences.delete(key);
    const isUnavailable = createUnavailablePredicate(catalog);
    const stored = await this.engine.database.read((session) => listRecords(session, 'schedule'));
    const stale = stored.filter(({ owner }) => !keys.has(owner) && !isUnavailable(owner));
    await Promise.all(stale.map(({ owner: key }) => this.engine.execute(clearScheduleCursors, { key })));
  }
}
