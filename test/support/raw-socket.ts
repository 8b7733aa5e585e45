import { once } from 'node:events';
import { connect } from 'node:net';
import { StreamMessageReader } from 'vscode-jsonrpc/node';

export const encodeFrame = (body: string) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;

/** Connects a minimal JSON-RPC client that uses none of the product's code. */
export async function connectRawSocket(address: string) {
  const socket = connect(address);
  await once(socket, 'connect');
  socket.on('error', () => {});
  const pending = new Map();
  const unsolicitedMessages: unknown[] = [];
  new StreamMessageReader(socket).listen((message) => {
    const resolve = 'id' in message && pending.get(message.id);
    if (resolve) resolve(message);
    else unsolicitedMessages.push(message);
  });
  return {
    socket,
    /** Messages that are not a response to a request. */
    unsolicitedMessages,
    /** Resolves with the full response, including `result` or `error`. */
    request: (method: string, params?: unknown): Promise<{ result?: unknown; error?: unknown }> => {
      const id = pending.size + 1;
      socket.write(encodeFrame(JSON.stringify({ jsonrpc: '2.0', id, method, params })));
      return new Promise((resolve) => pending.set(id, resolve));
    },
  };
}
