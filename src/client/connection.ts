import { setTimeout as sleep } from 'node:timers/promises';
import { AppError, getErrorMessage, isAppError } from '../core/errors.ts';
import type { ClientKind } from '../core/run.ts';
import { isNewerBuild, readBuild } from '../protocol/build-info.ts';
import type { LongPollMethod, Method, Notifications, Params, Reply } from '../protocol/methods.ts';
import { RpcSocket } from '../protocol/rpc-socket.ts';
import { getSocketPath } from '../protocol/socket-path.ts';
import { getUserEnvironment } from '../workspace/environment.ts';
import { findHome } from '../workspace/paths.ts';

export interface ConnectionOptions {
  /** Directory of this build's bundles. */
  dist: string;
  via: ClientKind;
  getDirectories: () => string[];
  home?: string;
  /** Subscribes to notifications and enables reconnection after a disconnect. */
  watch?: { window?: boolean };
  /** If `false`, the connection never starts a runner. */
  start?: boolean;
}

export type ConnectionState = { kind: 'connected' } | { kind: 'down'; message: string };

export interface Subscription {
  dispose: () => void;
}

/** A copy that the compiler checks against the registry, which is too slow to load at a client's startup. */
const LONG_POLL_METHODS: Record<LongPollMethod, true> = {
  'runs/wait': true,
  'runs/log': true,
  'asks/wait': true,
};

const RESPONSE_TIMEOUT_MS = 5000;
const STARTUP_TIMEOUT_MS = 15_000;
const MAX_RETRY_DELAY_MS = 30_000;
const STATE_EVENT = 'state';
const TIMED_OUT = Symbol('timed out');

async function raceWithTimeout<T>(timeoutMs: number, promise: Promise<T>): Promise<T | typeof TIMED_OUT> {
  let timer: NodeJS.Timeout | undefined;
  // If this process was stalled, the response may already be in the socket buffer: allow 100 ms more to read it.
  const timeout = new Promise<typeof TIMED_OUT>((resolve) => {
    timer = setTimeout(() => (timer = setTimeout(resolve, 100, TIMED_OUT)), timeoutMs);
  });
  try {
    return await Promise.race([promise, timeout]);
  } finally {
    clearTimeout(timer);
  }
}

/** A client's connection to the runner. Starts a runner on demand and survives runner restarts. */
export class Connection {
  private readonly options: ConnectionOptions;
  private readonly home: string;
  private readonly handlers = new Map<string, Set<(value: never) => void>>();
  private socketPromise: Promise<RpcSocket> | undefined;
  private socket: RpcSocket | undefined;
  private retryTimer: NodeJS.Timeout | undefined;
  private failureCount = 0;
  private isClosed = false;

  constructor(options: ConnectionOptions) {
    this.options = options;
    this.home = options.home ?? findHome();
  }

  async call<M extends Method>(method: M, params: Params<M>): Promise<Reply<M>> {
    const socket = await this.connect();
    if (!(method in LONG_POLL_METHODS)) return this.waitWhileResponsive(socket, socket.call(method, params));
    try {
      return await socket.call(method, params);
    } catch (error) {
      if (socket.isOpen || this.isClosed) throw error;
      return this.call(method, params);
    }
  }

  /** Resends `session/hello` with the client's current directories. */
  async sendHello(): Promise<void> {
    await this.call('session/hello', this.buildHelloParams());
  }

  on<N extends keyof Notifications>(name: N, handler: (value: Notifications[N]) => void): Subscription {
    return this.subscribe(name, handler);
  }

  onState(handler: (state: ConnectionState) => void): Subscription {
    return this.subscribe(STATE_EVENT, handler);
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.retryTimer);
    this.socket?.close();
  }

  private subscribe(name: string, handler: (value: never) => void): Subscription {
    const handlers = this.handlers.get(name) ?? new Set();
    this.handlers.set(name, handlers.add(handler));
    return { dispose: () => handlers.delete(handler) };
  }

  private emit(name: string, value: unknown): void {
    if (!this.isClosed) for (const handler of this.handlers.get(name) ?? []) handler(value as never);
  }

  private buildHelloParams(): Params<'session/hello'> {
    const { via, getDirectories } = this.options;
    return {
      via,
      folders: getDirectories(),
      environment: getUserEnvironment(process.env),
      insideRun: process.env.YOURTURN_RUN || undefined,
    };
  }

  private connect(): Promise<RpcSocket> {
    this.socketPromise ??= this.openSocket().then(
      (socket) => {
        this.failureCount = 0;
        void socket.closed.then(() => this.handleDisconnect('The connection to the runner was lost.'));
        this.emit(STATE_EVENT, { kind: 'connected' });
        return socket;
      },
      (error: unknown) => {
        this.socket?.close();
        this.handleDisconnect(getErrorMessage(error));
        throw error;
      },
    );
    return this.socketPromise;
  }

  private handleDisconnect(message: string): void {
    this.socketPromise = undefined;
    this.emit(STATE_EVENT, { kind: 'down', message });
    if (!this.options.watch || this.isClosed) return;
    clearTimeout(this.retryTimer);
    const delayMs = Math.min(100 * 2 ** this.failureCount++, MAX_RETRY_DELAY_MS);
    // `connect` reports a failure as a state event and schedules the next retry.
    this.retryTimer = setTimeout(() => void this.connect().catch(() => undefined), delayMs);
  }

  private async openSocket(): Promise<RpcSocket> {
    const deadline = performance.now() + STARTUP_TIMEOUT_MS;
    while (performance.now() < deadline) {
      const socket = (this.socket = await RpcSocket.open(getSocketPath(this.home)));
      if (this.isClosed) throw new AppError('unavailable', 'The connection is closed.');
      if (!socket) await this.startRunner();
      else if (await this.performHandshake(socket)) return socket;
    }
    throw new AppError(
      'unavailable',
      `The store in ${this.home} is locked by a process that is not responding.`,
    );
  }

  private async startRunner(): Promise<void> {
    if (this.options.start === false) throw new AppError('unavailable', 'No runner is running.');
    const { launchRunner } = await import('./launch-runner.ts');
    const report = await launchRunner(this.home, this.options.dist);
    if (report.kind === 'locked') await sleep(20 + Math.random() * 80);
  }

  /** Returns false if the runner disconnected, or shut down to be replaced by this newer build. */
  private async performHandshake(socket: RpcSocket): Promise<boolean> {
    socket.rpc.onNotification((name: string, value: unknown) => this.emit(name, value));
    try {
      const runnerStatus = await this.waitWhileResponsive(
        socket,
        socket.call('session/hello', this.buildHelloParams()),
      );
      const { dist, start, watch } = this.options;
      if (start !== false && !runnerStatus.serving && isNewerBuild(readBuild(dist), runnerStatus)) {
        // Install this build first, so that the next runner uses it whichever client starts it.
        (await import('./launch-runner.ts')).prepareRuntime(this.home, dist);
        const { leaving } = await socket.call('runner/shutdown', { whenFree: true });
        if (leaving) return await socket.closed.then(() => false);
      }
      if (watch) await socket.call('session/watch', watch);
      return true;
    } catch (error) {
      if (isAppError(error) && error.code === 'unavailable' && !socket.isOpen) return false;
      throw error;
    }
  }

  /** Waits for `response` as long as the runner responds to pings within `RESPONSE_TIMEOUT_MS`. */
  private async waitWhileResponsive<T>(socket: RpcSocket, response: Promise<T>): Promise<T> {
    for (;;) {
      const value = await raceWithTimeout(RESPONSE_TIMEOUT_MS / 2, response);
      if (value !== TIMED_OUT) return value;
      const ping = socket.call('runner/status', {});
      if ((await raceWithTimeout(RESPONSE_TIMEOUT_MS, Promise.race([response, ping]))) !== TIMED_OUT)
        continue;
      const message = 'The runner is not responding. No data was lost. Try again when it resumes.';
      this.emit(STATE_EVENT, { kind: 'down', message });
      ping.then(
        () => this.emit(STATE_EVENT, { kind: 'connected' }),
        () => undefined,
      );
      throw new AppError('unavailable', message);
    }
  }
}
