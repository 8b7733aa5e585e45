import { buildRunQuery } from '../../core/engine/store-query.ts';
import type { Alert } from '../../core/engine/unit-of-work.ts';
import type { Delivery } from '../../core/records.ts';
import type { Run } from '../../core/run.ts';
import { filterRows } from '../../protocol/filters.ts';
import type { RunRow } from '../../protocol/views.ts';
import { loadRuns } from '../../store/queries.ts';
import type { CatalogProvider } from '../catalog-provider.ts';
import type { Engine } from '../engine/engine.ts';
import type { Client } from '../transports/clients.ts';
import { toRunRow } from '../views/run-views.ts';
import { MemberAccess } from './access-control.ts';

/** Batches a burst of changes into one message per member, instead of one per answer. */
const BATCH_DELAY_MS = 100;
/** The delay after a flush grows with its size, so that notifications never starve request handling. */
const COOLDOWN_MS_PER_RUN = 0.25;
const MAX_COOLDOWN_MS = 2000;
/** Above this count, `runs/changed` has empty lists, which means that any run may have changed. */
const MAX_LISTED_RUNS = 100;
/** Total alert rows per flush, newest first, divided among the watchers. Each gets at least `MIN_ALERT_ROWS`. */
const ALERT_ROW_BUDGET = 1000;
const MIN_ALERT_ROWS = 5;

interface BroadcasterDependencies {
  engine: Pick<Engine, 'database' | 'onCommit'>;
  catalogProvider: Pick<CatalogProvider, 'cachedCatalog'>;
  onAutomationsChanged(listener: () => void): void;
  emitAutomationsChanged(): void;
}

type MemberClient = Client & { member: string };

function takeMatching(rows: RunRow[], predicate: (row: RunRow) => boolean, limit: number): RunRow[] {
  const matches: RunRow[] = [];
  for (const row of rows) if (predicate(row) && matches.push(row) === limit) break;
  return matches;
}

/** Sends batched notifications to the connected members, filtered to each member's projects. */
export class MemberBroadcaster {
  readonly clients = new Set<MemberClient>();
  private readonly dependencies: BroadcasterDependencies;
  private runs = new Map<string, Run>();
  private alerts = new Map<Alert['kind'], Set<string>>();
  private hasAutomationChanges = false;
  private isFlushScheduled = false;
  private cooldownUntil = 0;

  constructor(dependencies: BroadcasterDependencies) {
    this.dependencies = dependencies;
    dependencies.onAutomationsChanged(() => {
      // `automations/changed` has no payload, so it is safe to send to every member.
      this.hasAutomationChanges = true;
      this.scheduleFlush();
    });
    dependencies.engine.onCommit(({ created, updated, alerts, records }) => {
      for (const run of [...updated, ...created]) this.runs.set(run.id, run);
      for (const { kind, run } of alerts)
        this.alerts.set(kind, (this.alerts.get(kind) ?? new Set()).add(run));
      for (const { kind, value } of records)
        if (kind === 'delivery' && value) void this.handleDeliveryChange((value as Delivery).run);
      this.scheduleFlush();
    });
  }

  /** Tells all watchers to reload. Used after this replica may have missed change notifications. */
  broadcastFullRefresh(): void {
    for (const client of this.listWatchers()) client.notify('runs/changed', { runs: [], chains: [] });
    this.dependencies.emitAutomationsChanged();
  }

  /** The run page lists the run's deliveries, so a delivery change is reported as a change of run `id`. */
  private async handleDeliveryChange(id: string): Promise<void> {
    if (this.runs.has(id)) return;
    const [run] = await this.dependencies.engine.database.read((session) =>
      loadRuns(session, buildRunQuery(id)),
    );
    if (run && !this.runs.has(id)) this.runs.set(id, run);
    this.scheduleFlush();
  }

  private listWatchers(): MemberClient[] {
    return [...this.clients].filter(({ isWatching }) => isWatching);
  }

  private scheduleFlush(): void {
    if (this.isFlushScheduled) return;
    this.isFlushScheduled = true;
    setTimeout(
      () => this.flushNotifications(),
      Math.max(BATCH_DELAY_MS, this.cooldownUntil - performance.now()),
    ).unref();
  }

  private flushNotifications(): void {
    const { runs, alerts, hasAutomationChanges } = this;
    Object.assign(this, {
      runs: new Map(),
      alerts: new Map(),
      hasAutomationChanges: false,
      isFlushScheduled: false,
    });
    const watchers = this.listWatchers();
    if (watchers.length === 0) return;
    const catalog = this.dependencies.catalogProvider.cachedCatalog;
    const rows = [...runs.values()].map((run) => toRunRow(catalog, run)).reverse();
    const alertGroups = [...alerts].map(([kind, ids]) => ({
      kind,
      rows: rows.filter(({ id }) => ids.has(id) && runs.get(id)?.inInbox),
    }));
    const maxAlertRows = Math.max(Math.floor(ALERT_ROW_BUDGET / watchers.length), MIN_ALERT_ROWS);
    let notifiedRunCount = 0;
    for (const client of watchers) {
      if (hasAutomationChanges) client.notify('automations/changed', {});
      const access = new MemberAccess(catalog, client.member);
      const visibleRows = takeMatching(rows, (row) => access.canRead(row), MAX_LISTED_RUNS + 1).reverse();
      if (visibleRows.length === 0) continue;
      notifiedRunCount += visibleRows.length;
      const listedRows = visibleRows.length > MAX_LISTED_RUNS ? [] : visibleRows;
      client.notify('runs/changed', {
        runs: listedRows.map(({ id }) => id),
        chains: [...new Set(listedRows.map(({ chain }) => chain))],
      });
      for (const { kind, rows: alertRows } of alertGroups) {
        const isRelevant = (row: RunRow): boolean =>
          access.canRead(row) && (kind === 'overdue' || access.getAssignment(row) !== 'others');
        const memberRows = filterRows(takeMatching(alertRows, isRelevant, maxAlertRows).reverse(), access);
        if (memberRows.length > 0) client.notify('alert', { kind, runs: memberRows });
      }
    }
    this.cooldownUntil =
      performance.now() + Math.min(notifiedRunCount * COOLDOWN_MS_PER_RUN, MAX_COOLDOWN_MS);
  }
}
