import { setTimeout as sleep } from 'node:timers/promises';
import type { TeamSocket } from '../../client/team-socket.ts';
import { AppError, getErrorMessage, isAppError } from '../../core/errors.ts';
import {
  type Method,
  type Notifications,
  type Params,
  type Reply,
  getDescriptor,
} from '../../protocol/methods.ts';
import type { MemberInfo, TeamView } from '../../protocol/methods/teams.ts';
import type { Client, ClientRegistry } from '../transports/clients.ts';

export interface SavedConnection extends MemberInfo {
  url: string;
  token: string;
}

const MAX_RETRY_DELAY_MS = 15_000;
const LONG_POLL_RETRY_DELAY_MS = 1000;

/** The connection to one team server. Reconnects when a replica goes down. */
export class TeamServerConnection {
  saved: SavedConnection;
  offline: string | null = null;
  private readonly clients: ClientRegistry;
  private readonly onChange: () => void;
  private readonly listCache = new Map<string, unknown>();
  private socketPromise: Promise<TeamSocket> | undefined;
  private retryTimer: NodeJS.Timeout | undefined;
  private failureCount = 0;
  private shouldReconnect = false;
  private isClosed = false;

  constructor(saved: SavedConnection, clients: ClientRegistry, onChange: () => void) {
    this.saved = saved;
    this.clients = clients;
    this.onChange = onChange;
  }

  get view(): TeamView {
    const { url, member, projects } = this.saved;
    return { url, member, projects, offline: this.offline };
  }

  keepConnected(): void {
    this.shouldReconnect = true;
    // `connect` reports a failure through `offline` and schedules a retry.
    this.connect().catch(() => undefined);
  }

  connect(): Promise<TeamSocket> {
    this.socketPromise ??= this.openSocket().catch((error: unknown) => {
      this.handleDisconnect(getErrorMessage(error));
      throw error;
    });
    return this.socketPromise;
  }

  async call<M extends Method>(method: M, params: Params<M>, client?: Client): Promise<Reply<M>> {
    const { longPoll } = getDescriptor(method);
    const shouldResend = longPoll === true || longPoll?.(params) === true;
    for (
      let hasConnected = false;
      ;
      await sleep(LONG_POLL_RETRY_DELAY_MS, undefined, { signal: client?.disconnectSignal })
    ) {
      try {
        const socket = await this.connect();
        hasConnected = true;
        return await this.sendRequest(socket, method, {
          ...params,
          caller: { via: client?.via, insideRun: client?.insideRun },
        });
      } catch (error) {
        if (
          !shouldResend ||
          !hasConnected ||
          this.isClosed ||
          !isAppError(error) ||
          error.code !== 'unavailable'
        )
          throw error;
      }
    }
  }

  /** Returns the result of `method`, or its cached result while the server is offline. */
  async fetchList<M extends 'runs/inbox' | 'automations/list'>(method: M): Promise<Reply<M>> {
    try {
      // Do not wait for a server that is known to be offline: that would also delay the local results.
      if (this.offline !== null && this.shouldReconnect)
        return (this.listCache.get(method) ?? []) as Reply<M>;
      const list = await this.call(method, {} as Params<M>);
      this.listCache.set(method, list);
      return list;
    } catch (error) {
      if (this.offline === null) this.setOffline(getErrorMessage(error));
      // If the socket is still open, the server's database is unavailable, and no disconnect will schedule the retry.
      if (this.shouldReconnect) this.scheduleRetry();
      return (this.listCache.get(method) ?? []) as Reply<M>;
    }
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.retryTimer);
    this.socketPromise?.then(
      (socket) => socket.close(),
      () => undefined,
    );
  }

  private async sendRequest<T>(socket: TeamSocket, method: string, params: object): Promise<T> {
    try {
      return await socket.call<T>(method, params);
    } catch (error) {
      if (socket.isOpen()) throw error;
      throw new AppError(
        'unavailable',
        `The connection to ${this.saved.url} was lost before the server responded. Try again: an answer is never applied twice.`,
      );
    }
  }

  private async openSocket(): Promise<TeamSocket> {
    const { openTeamSocket } = await import('../../client/team-socket.ts');
    const socket = await openTeamSocket(this.saved.url, this.saved.token);
    socket.rpc.onNotification((name: string, value: unknown) => {
      if (name === 'alert') this.clients.sendAlert(value as Notifications['alert']);
      else if (name === 'runs/changed') this.clients.broadcast(name, value as Notifications['runs/changed']);
      else if (name === 'automations/changed')
        this.refreshMembership(socket).then(
          () => this.clients.broadcast(name, {}),
          () => undefined,
        );
    });
    try {
      await this.sendRequest(socket, 'session/watch', {});
      await this.refreshMembership(socket);
    } catch (error) {
      socket.close();
      throw error;
    }
    if (this.isClosed) socket.close();
    void socket.closed.then(() => this.handleDisconnect(`The connection to ${this.saved.url} was lost.`));
    return socket;
  }

  private async refreshMembership(socket: TeamSocket): Promise<void> {
    const saved = { ...this.saved, ...(await this.sendRequest<MemberInfo>(socket, 'team/whoami', {})) };
    const isChanged = this.offline !== null || JSON.stringify(saved) !== JSON.stringify(this.saved);
    Object.assign(this, { saved, offline: null, failureCount: 0 });
    if (isChanged) this.onChange();
  }

  private setOffline(reason: string): void {
    const isChanged = this.offline !== reason;
    this.offline = reason;
    if (isChanged && !this.isClosed) this.onChange();
  }

  private handleDisconnect(reason: string): void {
    this.socketPromise = undefined;
    this.setOffline(reason);
    if (this.shouldReconnect) this.scheduleRetry();
  }

  private scheduleRetry(): void {
    clearTimeout(this.retryTimer);
    if (this.isClosed) return;
    const delayMs = Math.min(100 * 2 ** this.failureCount++, MAX_RETRY_DELAY_MS) * (0.5 + Math.random() / 2);
    const probeServer = async (): Promise<void> => {
      const socket = await this.connect();
      await this.sendRequest(socket, 'runs/list', { limit: 1 });
      await this.refreshMembership(socket);
    };
    this.retryTimer = setTimeout(() => void probeServer().catch(() => this.scheduleRetry()), delayMs).unref();
  }
}
