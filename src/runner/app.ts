import { EventEmitter } from 'node:events';
import type { Changes } from '../core/engine/unit-of-work.ts';
import type { Run } from '../core/run.ts';
import type { Preferences, RunnerStatus } from '../protocol/views.ts';
import type { Database } from '../store/database.ts';
import { mergeHistory } from '../store/mutations.ts';
import type { JsonFile } from '../workspace/json-file.ts';
import { type CatalogProvider, DiskCatalogProvider } from './catalog-provider.ts';
import { Engine } from './engine/engine.ts';
import { Executor } from './execution/executor.ts';
import { RunEnvironments } from './execution/run-environments.ts';
import { WorktreeManager } from './execution/worktrees/worktree-manager.ts';
import { IdleShutdown } from './lifecycle/idle-shutdown.ts';
import { Notifier } from './notifications/notifier.ts';
import { openPreferences } from './preferences.ts';
import { startTimers } from './scheduling/run-timers.ts';
import type { ScheduledTask } from './scheduling/scheduled-task.ts';
import { Secrets } from './secrets.ts';
import { TeamConnections } from './team-client/team-connections.ts';
import type { ProjectCatalogProvider } from './team-server/project-catalog-provider.ts';
import { ClientRegistry } from './transports/clients.ts';
import { FileChangeSource } from './triggers/files/file-change-source.ts';
import { GitSource } from './triggers/git/git-source.ts';
import { GitHubSource } from './triggers/github/github-source.ts';
import { Scheduler } from './triggers/schedule/scheduler.ts';
import { SourceRegistry, TEAM_SERVER_SOURCE } from './triggers/source-registry.ts';
import { WebhookSource } from './triggers/webhook/webhook-source.ts';
import { toRunRows } from './views/run-views.ts';

/** The composition root: creates and connects the runner's services. */
export class Runner {
  readonly status: RunnerStatus;
  readonly clients = new ClientRegistry();
  /** Emits each changed run, with its id as the event name. */
  readonly changedRuns = new EventEmitter<Record<string, [Run]>>().setMaxListeners(0);
  readonly idleShutdown: IdleShutdown;
  readonly preferences: JsonFile<Preferences>;
  readonly catalogProvider: CatalogProvider;
  /** Set if this runner is a replica of a team server. */
  readonly projects: ProjectCatalogProvider | undefined;
  readonly teams: TeamConnections;
  readonly engine: Engine;
  readonly schedules: Scheduler;
  readonly timers: ScheduledTask;
  readonly environments: RunEnvironments;
  readonly executor: Executor;
  readonly worktrees: WorktreeManager;
  readonly sources: SourceRegistry;
  readonly secrets: Secrets;
  readonly webhooks: WebhookSource;
  readonly notifier: Notifier;
  readonly events: { github: GitHubSource };
  private readonly automationListeners: (() => void)[] = [];

  /** Services receive only services that already exist. The few references to a later one are callbacks. */
  constructor(status: RunnerStatus, database: Database, projects?: ProjectCatalogProvider) {
    const { home, serving: isServing } = status;
    const { clients } = this;
    const isReplica = projects !== undefined;
    const emitAutomationsChanged = (): void => this.emitAutomationsChanged();
    this.status = status;
    this.projects = projects;
    this.preferences = openPreferences(home);

    const catalogProvider =
      projects ??
      new DiskCatalogProvider(
        home,
        (from, into) => database.write((session) => mergeHistory(session, from, into)),
        (repository) => this.teams.findProject(repository) !== undefined,
      );
    this.catalogProvider = catalogProvider;
    this.teams = new TeamConnections({ status, clients, catalogProvider, emitAutomationsChanged });
    const idleShutdown = new IdleShutdown(isServing);
    this.idleShutdown = idleShutdown;
    const engine = new Engine(database, () => catalogProvider.getCatalog());
    this.engine = engine;
    engine.onCommit((changes) => this.broadcastChanges(changes));
    catalogProvider.onChange(() => {
      engine.invalidateOpenCounts();
      emitAutomationsChanged();
    });
    this.schedules = new Scheduler(engine, catalogProvider, emitAutomationsChanged);
    this.timers = startTimers(engine, catalogProvider);

    this.environments = new RunEnvironments({ isServing, engine, clients, catalogProvider });
    this.worktrees = new WorktreeManager({
      home,
      engine,
      clients,
      isChainBusy: (chain) => this.executor.isChainBusy(chain),
    });
    this.executor = new Executor({
      home,
      isReplica,
      engine,
      catalogProvider,
      idleShutdown,
      environments: this.environments,
      worktrees: this.worktrees,
    });

    const sources = new SourceRegistry(engine, catalogProvider);
    const secrets = new Secrets(home, engine, projects);
    const sourceDependencies = { home, isServing, catalogProvider, sources, emitAutomationsChanged };
    this.sources = sources;
    this.secrets = secrets;
    this.webhooks = sources.add(
      new WebhookSource({
        ...sourceDependencies,
        isReplica,
        secrets,
        idleShutdown,
        runDueTasks: () => this.runDueTasks(),
      }),
    );
    this.notifier = sources.add(new Notifier({ isReplica, engine, clients, idleShutdown, secrets }));
    if (isReplica) sources.add(TEAM_SERVER_SOURCE);
    else {
      sources.add(new GitSource({ ...sourceDependencies, executor: this.executor }));
      sources.add(new FileChangeSource({ ...sourceDependencies, executor: this.executor }));
    }
    this.events = { github: sources.add(new GitHubSource({ ...sourceDependencies, clients })) };
  }

  /** Reloads changed files and runs due tasks, so that the next response is not stale. */
  async runDueTasks(): Promise<void> {
    await this.projects?.reloadTask.runIfDue();
    this.catalogProvider.getCatalog();
    await Promise.resolve();
    await this.schedules.scheduleTask.runIfDue();
    await this.timers.runIfDue();
    await this.sources.syncIfDue();
    await this.executor.recovered;
  }

  emitAutomationsChanged(): void {
    this.clients.broadcast('automations/changed', {});
    for (const listener of this.automationListeners) listener();
  }

  onAutomationsChanged(listener: () => void): void {
    this.automationListeners.push(listener);
  }

  async close(): Promise<void> {
    this.catalogProvider.close();
    this.teams.close();
    await Promise.all([this.schedules.scheduleTask.close(), this.timers.close(), this.sources.close()]);
    await this.executor.close();
    await this.worktrees.cleanupTask.close();
    await this.engine.database.close();
  }

  private broadcastChanges({ created, updated, records, alerts }: Changes): void {
    const runs = [...updated, ...created];
    for (const run of runs) this.changedRuns.emit(run.id, run);
    if (runs.length > 0) {
      this.clients.broadcast('runs/changed', {
        runs: runs.map(({ id }) => id),
        chains: [...new Set(runs.map(({ chain }) => chain))],
      });
    }
    if (records.some(({ kind }) => kind === 'automation')) this.emitAutomationsChanged();
    for (const kind of new Set(alerts.map((alert) => alert.kind))) {
      const ids = new Set(alerts.filter((alert) => alert.kind === kind).map((alert) => alert.run));
      const alertedRuns = runs.filter((run) => ids.has(run.id) && run.inInbox);
      if (alertedRuns.length > 0) this.clients.sendAlert({ kind, runs: toRunRows(this, alertedRuns) });
    }
  }
}
