import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { type Socket, createServer } from 'node:net';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { createSocketRpc } from '../../protocol/rpc-socket.ts';
import type { RunnerStatus } from '../../protocol/views.ts';
import type { CatalogProvider } from '../catalog-provider.ts';
import type { IdleShutdown } from '../lifecycle/idle-shutdown.ts';
import { type ClientRegistry, createClient } from './clients.ts';
import { type Dispatch, isLongPoll } from './dispatch.ts';

interface SocketServerDependencies {
  status: Pick<RunnerStatus, 'socket'>;
  clients: Pick<ClientRegistry, 'all'>;
  catalogProvider: Pick<CatalogProvider, 'invalidateCache'>;
  idleShutdown: Pick<IdleShutdown, 'acquireReference'>;
  /** Closes the runner. Called after the last response, and before the clients are disconnected. */
  close(): Promise<void>;
}

const CLOSE_TIMEOUT_MS = 1000;
/** Exceeds the base64 size of the largest attachment. vscode-jsonrpc has no buffer limit of its own. */
const MAX_BUFFERED_BYTES = 64 * 1024 * 1024;

function acceptConnection(
  dependencies: SocketServerDependencies,
  dispatch: Dispatch,
  socket: Socket,
  inFlight: Set<Promise<unknown>>,
): void {
  const rpc = createSocketRpc(socket);
  const disconnectController = new AbortController();
  const client = createClient(
    disconnectController.signal,
    (name, value) => void rpc.sendNotification(name, value).catch(() => undefined),
  );
  const release = dependencies.idleShutdown.acquireReference('client');
  dependencies.clients.all.add(client);
  // A new client may connect right after a save on a file system that emits no watch events.
  dependencies.catalogProvider.invalidateCache();
  socket.on('close', () => {
    rpc.dispose();
    dependencies.clients.all.delete(client);
    disconnectController.abort();
    release();
  });
  let bufferedBytes = 0;
  socket.on('data', ({ length }) => {
    bufferedBytes += length;
    if (bufferedBytes > MAX_BUFFERED_BYTES) socket.destroy();
  });
  rpc.onRequest((method, params) => {
    bufferedBytes = 0;
    const reply = dispatch(client, method, params);
    if (isLongPoll(method)) return reply;
    inFlight.add(reply);
    return reply.finally(() => inFlight.delete(reply));
  });
  // After a framing or parse error, the rest of the stream cannot be decoded reliably.
  rpc.onError(() => socket.destroy());
  rpc.listen();
}

/**
 * Listens for clients. The caller must hold the store lock, which guarantees that an existing socket file is stale.
 */
export async function startSocketServer(
  dependencies: SocketServerDependencies,
  dispatch: Dispatch,
): Promise<{ close: () => Promise<void> }> {
  const sockets = new Set<Socket>();
  const inFlight = new Set<Promise<unknown>>();
  const server = createServer((socket) => {
    sockets.add(socket.on('close', () => sockets.delete(socket)));
    acceptConnection(dependencies, dispatch, socket, inFlight);
  });
  if (process.platform !== 'win32') rmSync(dependencies.status.socket, { force: true });
  await once(server.listen(dependencies.status.socket), 'listening');
  return {
    async close() {
      server.close();
      for (const socket of sockets) socket.pause();
      // vscode-jsonrpc needs several event-loop iterations to process each request and response.
      for (let iteration = 0; iteration < 10; iteration++)
        await Promise.allSettled([...inFlight, yieldToEventLoop()]);
      for (const socket of sockets) socket.setTimeout(CLOSE_TIMEOUT_MS, () => socket.destroy());
      await dependencies.close();
      await Promise.all(
        [...sockets].map((socket) => new Promise((resolve) => socket.on('close', resolve).destroySoon())),
      );
    },
  };
}
