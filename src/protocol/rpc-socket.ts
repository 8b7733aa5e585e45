import { type Socket, connect } from 'node:net';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  type DataCallback,
  type Disposable,
  type Message,
  type MessageConnection,
  RAL,
  createMessageConnection,
} from 'vscode-jsonrpc/node';
import { toAppError } from './errors.ts';
import type { Method, Params, Reply } from './methods.ts';

/** Replaces the vscode-jsonrpc writer, which needs two writes and two event-loop iterations per message. */
class SocketWriter extends AbstractMessageWriter {
  private readonly socket: Socket;

  constructor(socket: Socket) {
    super();
    this.socket = socket;
  }

  write(message: Message): Promise<void> {
    const json = JSON.stringify(message);
    this.socket.write(`Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`);
    return Promise.resolve();
  }

  end(): void {
    this.socket.end();
  }
}

/**
 * Replaces the vscode-jsonrpc reader, which needs an event-loop iteration per message. Reuses its buffer for framing.
 */
class SocketReader extends AbstractMessageReader {
  private readonly socket: Socket;
  private readonly buffer = RAL().messageBuffer.create('utf-8');
  private contentLength: number | undefined;

  constructor(socket: Socket) {
    super();
    this.socket = socket;
  }

  listen(callback: DataCallback): Disposable {
    const handleData = (chunk: Buffer): void => {
      try {
        this.buffer.append(chunk);
        for (let body = this.readNextBody(); body; body = this.readNextBody())
          callback(JSON.parse((body as Buffer).toString()) as Message);
      } catch (error) {
        this.fireError(error);
      }
    };
    this.socket
      .on('data', handleData)
      .on('error', (error) => this.fireError(error))
      .on('close', () => this.fireClose());
    return { dispose: () => this.socket.off('data', handleData) };
  }

  private readNextBody(): Uint8Array | undefined {
    if (this.contentLength === undefined) {
      const headers = this.buffer.tryReadHeaders(true);
      if (!headers) return undefined;
      this.contentLength = Number(headers.get('content-length'));
      if (!(this.contentLength > 0)) throw new Error('Message has no valid Content-Length header.');
    }
    const body = this.buffer.tryReadBody(this.contentLength);
    if (body) this.contentLength = undefined;
    return body;
  }
}

export const createSocketRpc = (socket: Socket): MessageConnection =>
  createMessageConnection(new SocketReader(socket), new SocketWriter(socket));

/**
 * vscode-jsonrpc needs several event-loop iterations to deliver a response received just before the socket closed.
 */
async function disposeAfterDrain(rpc: MessageConnection): Promise<void> {
  for (let iteration = 0; iteration < 20; iteration++) await yieldToEventLoop();
  rpc.dispose();
}

/** An open JSON-RPC socket to a runner. */
export class RpcSocket {
  readonly rpc: MessageConnection;
  readonly closed: Promise<void>;
  private readonly socket: Socket;

  private constructor(socket: Socket) {
    this.socket = socket;
    this.rpc = createSocketRpc(socket);
    this.closed = new Promise((resolve) => socket.once('close', () => resolve()));
    void this.closed.then(() => disposeAfterDrain(this.rpc));
    this.rpc.listen();
  }

  /** Resolves to undefined if nothing is listening on `address`. */
  static open(address: string): Promise<RpcSocket | undefined> {
    return new Promise((resolve) => {
      const socket = connect(address, () => resolve(new RpcSocket(socket)));
      socket.on('error', () => resolve(undefined));
    });
  }

  get isOpen(): boolean {
    return !this.socket.destroyed;
  }

  async call<M extends Method>(method: M, params: Params<M>): Promise<Reply<M>> {
    try {
      return await this.rpc.sendRequest<Reply<M>>(method, params);
    } catch (error) {
      throw toAppError(error);
    }
  }

  close(): void {
    this.socket.destroy();
  }
}
