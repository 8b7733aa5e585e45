import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AppError } from '../../core/errors.ts';
import { readBuild } from '../../protocol/build-info.ts';
import { RpcSocket } from '../../protocol/rpc-socket.ts';
import { getSocketPath } from '../../protocol/socket-path.ts';
import type { RunnerStatus } from '../../protocol/views.ts';
import { migrateDatabase } from '../../store/migrations.ts';
import { PostgresDatabase } from '../../store/postgres.ts';
import { createPrivateDirectory, findProjectRoot, isProjectRoot } from '../../workspace/paths.ts';
import { Runner } from '../app.ts';
import { handleSignals } from '../lifecycle/start-runner.ts';
import { logEvent } from '../logger.ts';
import { createDispatcher } from '../transports/dispatch.ts';
import { startSocketServer } from '../transports/socket-server.ts';
import { type HttpOptions, TeamHttpServer } from './http-server.ts';
import { MemberBroadcaster } from './member-broadcaster.ts';
import { ProjectCatalogProvider } from './project-catalog-provider.ts';
import { subscribeToReplicaChanges } from './replica-sync.ts';

export interface TeamServerOptions extends HttpOptions {
  home: string;
  dist: string;
  database: string;
  /** Checkouts in which this replica runs their projects' commands and agents. */
  checkouts: string[];
  /** The external base URL, used in webhook URLs. */
  publicUrl?: string;
  onReady: (status: RunnerStatus & { url: string }) => void;
}

const JOB_DRAIN_TIMEOUT_MS = 20_000;

/** Runs one replica of a team server in this process until shutdown. */
export async function serveTeam(options: TeamServerOptions): Promise<void> {
  const checkouts = options.checkouts.map(findProjectRoot);
  const invalidCheckout = checkouts.find((directory) => !isProjectRoot(directory));
  if (invalidCheckout !== undefined) throw new AppError('invalid', `${invalidCheckout} is not a checkout.`);
  // A separate home per port lets the replica share a machine with other replicas and the user's runner.
  const home = path.join(options.home, `replica-${options.listen.port}`);
  createPrivateDirectory(home);
  const existingSocket = await RpcSocket.open(getSocketPath(home));
  existingSocket?.close();
  if (existingSocket) throw new AppError('conflict', `A replica is already running from ${home}.`);

  const database = new PostgresDatabase(options.database);
  let closeServer = (): Promise<void> => database.close();
  try {
    await migrateDatabase(database);
    const projects = new ProjectCatalogProvider(database, checkouts);
    await projects.load();
    const status = {
      ...readBuild(options.dist),
      pid: process.pid,
      socket: getSocketPath(home),
      home,
      serving: true,
    };
    const runner = new Runner(status, database, projects);
    const broadcaster = new MemberBroadcaster(runner);
    const dispatch = createDispatcher(runner);
    const { engine, webhooks } = runner;
    const http = new TeamHttpServer({ engine, webhooks, dispatch }, projects, broadcaster);
    await runner.secrets.assignToProjects(projects);
    const socket = await startSocketServer(runner, dispatch);
    const replicaSyncTask = await subscribeToReplicaChanges(runner, database, projects, broadcaster);
    closeServer = async () => {
      runner.idleShutdown.shutDown();
      const finished = Promise.all([runner.executor.drain(), runner.notifier.drain()]);
      await Promise.all([
        http.drain(),
        Promise.race([finished, sleep(JOB_DRAIN_TIMEOUT_MS, undefined, { ref: false })]),
      ]);
      await replicaSyncTask.close();
      await socket.close();
    };
    const url = await http.listen(options);
    runner.webhooks.setOrigin(options.publicUrl?.replace(/\/+$/, '') ?? url);
    handleSignals(runner);
    logEvent('info', 'Listening', { url, version: status.version });
    options.onReady({ ...status, url });
    await runner.idleShutdown.ended;
    logEvent('info', 'Draining');
  } finally {
    await closeServer();
  }
}
