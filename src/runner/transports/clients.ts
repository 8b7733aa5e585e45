import type { ClientKind } from '../../core/run.ts';
import type { Notifications } from '../../protocol/methods.ts';

/** A connected client and its session state. */
export interface Client {
  via: ClientKind;
  /** Ids of the checkouts that the client has open. */
  checkouts: string[];
  directories: string[];
  environment?: Record<string, string>;
  insideRun?: string;
  /** On a team server: the authenticated member. `MemberBroadcaster` sends this client's notifications. */
  member?: string;
  isWatching: boolean;
  isWindow: boolean;
  focusedAt: number;
  /** Aborted when the client disconnects. */
  disconnectSignal: AbortSignal;
  notify: (name: string, value: unknown) => void;
}

/** Creates a client in its state before `session/hello`. */
export function createClient(disconnectSignal: AbortSignal, notify: Client['notify']): Client {
  return {
    via: 'socket',
    checkouts: [],
    directories: [],
    isWatching: false,
    isWindow: false,
    focusedAt: 0,
    disconnectSignal,
    notify,
  };
}

const MAX_PENDING_ALERTS = 1000;

/** Tracks the connected clients and sends them notifications. */
export class ClientRegistry {
  readonly all = new Set<Client>();
  /** Alerts raised while no window was connected, such as those of missed scheduled runs at startup. */
  private pendingAlerts: Notifications['alert'][] = [];

  broadcast<N extends keyof Notifications>(name: N, value: Notifications[N], excludedClient?: Client): void {
    for (const client of this.all)
      if (client.isWatching && client !== excludedClient) client.notify(name, value);
  }

  sendAlert(alert: Notifications['alert']): void {
    const window = [...this.all]
      .filter((client) => client.isWindow)
      .toSorted((a, b) => b.focusedAt - a.focusedAt)[0];
    if (window) window.notify('alert', alert);
    else if (this.pendingAlerts.length < MAX_PENDING_ALERTS) this.pendingAlerts.push(alert);
  }

  takePendingAlerts(): Notifications['alert'][] {
    return this.pendingAlerts.splice(0);
  }
}
