import type { sessionMethods } from '../../protocol/methods/session.ts';
import type { Preferences, RunnerStatus } from '../../protocol/views.ts';
import { listInbox } from '../../store/lists.ts';
import type { JsonFile } from '../../workspace/json-file.ts';
import type { RunEnvironments } from '../execution/run-environments.ts';
import type { IdleShutdown } from '../lifecycle/idle-shutdown.ts';
import type { TeamConnections } from '../team-client/team-connections.ts';
import type { ClientRegistry } from '../transports/clients.ts';
import { openCheckouts } from './find-automation.ts';
import { type Handlers, type RequestContext, getRequestOrigin } from './request-context.ts';

export interface SessionDependencies {
  status: RunnerStatus;
  preferences: JsonFile<Preferences>;
  clients: Pick<ClientRegistry, 'takePendingAlerts' | 'sendAlert'>;
  teams: Pick<TeamConnections, 'keepConnected'>;
  environments: Pick<RunEnvironments, 'saveSearchPath'>;
  idleShutdown: Pick<IdleShutdown, 'shutDown' | 'shutDownWhenIdle'>;
}

/** Sends the alerts raised before any window connected, for the runs that are still in the inbox. */
async function deliverPendingAlerts(
  { engine }: RequestContext,
  clients: SessionDependencies['clients'],
): Promise<void> {
  const pendingAlerts = clients.takePendingAlerts();
  if (pendingAlerts.length === 0) return;
  const inboxIds = new Set((await engine.database.read(listInbox)).map(({ id }) => id));
  for (const kind of new Set(pendingAlerts.map((alert) => alert.kind))) {
    const runs = pendingAlerts
      .flatMap((alert) => (alert.kind === kind ? alert.runs : []))
      .filter(({ id }) => inboxIds.has(id));
    if (runs.length > 0) clients.sendAlert({ kind, runs });
  }
}

export const createSessionHandlers = (
  dependencies: SessionDependencies,
): Handlers<typeof sessionMethods> => ({
  async 'session/hello'(context, { folders: directories = [], ...clientInfo }) {
    Object.assign(context.client, {
      ...clientInfo,
      directories,
      checkouts: await openCheckouts(context, directories),
    });
    return dependencies.status;
  },

  async 'session/watch'(context, { window, focused }) {
    const { client } = context;
    client.isWatching = true;
    if (client.member !== undefined) return null;
    dependencies.teams.keepConnected();
    client.isWindow = window ?? client.isWindow;
    if (focused) client.focusedAt = performance.now();
    if (window) dependencies.environments.saveSearchPath(getRequestOrigin(context));
    if (client.isWindow) await deliverPendingAlerts(context, dependencies.clients);
    return null;
  },

  'runner/status': () => dependencies.status,

  'runner/shutdown'(_, { whenFree }) {
    if (whenFree) return { leaving: dependencies.idleShutdown.shutDownWhenIdle() };
    dependencies.idleShutdown.shutDown();
    return { leaving: true };
  },

  'preferences/get': () => dependencies.preferences.data,

  'preferences/set'({ clients }, updates) {
    const { preferences } = dependencies;
    preferences.save({ ...preferences.data, ...updates });
    clients.broadcast('preferences/changed', preferences.data);
    return preferences.data;
  },
});
