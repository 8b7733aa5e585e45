import {
  AbstractMessageReader,
  AbstractMessageWriter,
  type DataCallback,
  type Disposable,
  type Message,
  type MessageConnection,
  createMessageConnection,
} from 'vscode-jsonrpc/node';
import type { WebSocket } from 'ws';

/** Exceeds the base64 size of the largest attachment. */
export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
const PING_INTERVAL_MS = 15_000;

class WebSocketReader extends AbstractMessageReader {
  private readonly socket: WebSocket;

  constructor(socket: WebSocket) {
    super();
    this.socket = socket;
  }

  listen(callback: DataCallback): Disposable {
    this.socket.on('message', (data: Buffer) => {
      try {
        callback(JSON.parse(data.toString()) as Message);
      } catch {
        this.socket.close(1007, 'Not JSON-RPC');
      }
    });
    return { dispose: () => this.socket.removeAllListeners('message') };
  }
}

class WebSocketWriter extends AbstractMessageWriter {
  private readonly socket: WebSocket;

  constructor(socket: WebSocket) {
    super();
    this.socket = socket;
  }

  write(message: Message): Promise<void> {
    // Bounds the send buffer if the peer stops reading.
    if (this.socket.bufferedAmount > MAX_MESSAGE_BYTES) this.socket.terminate();
    else this.socket.send(JSON.stringify(message));
    return Promise.resolve();
  }

  end(): void {
    this.socket.close();
  }
}

/** Creates a JSON-RPC connection with one message per frame. Terminates `socket` if the peer misses a ping. */
export function createWebSocketRpc(socket: WebSocket): MessageConnection {
  const rpc = createMessageConnection(new WebSocketReader(socket), new WebSocketWriter(socket));
  let isAlive = true;
  const pingTimer = setInterval(() => {
    if (isAlive) socket.ping();
    else socket.terminate();
    isAlive = false;
  }, PING_INTERVAL_MS).unref();
  socket.on('pong', () => (isAlive = true)).on('error', () => undefined);
  socket.on('close', () => {
    clearInterval(pingTimer);
    rpc.dispose();
  });
  return rpc;
}
