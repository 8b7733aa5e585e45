import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import path from 'node:path';
import { RpcSocket } from '../../src/protocol/rpc-socket.ts';
import { encodeFrame } from '../support/raw-socket.ts';
import { withTestEnvironment } from '../support/scenario.ts';

describe('RPC socket when the runner closes the connection', () => {
  it(
    'delivers the last response and rejects the pending calls',
    withTestEnvironment(async (testEnv) => {
      const address = path.join(testEnv.root, 'leaving.sock');
      const notification = encodeFrame(
        JSON.stringify({ jsonrpc: '2.0', method: 'automations/changed', params: {} }),
      );
      const reply = encodeFrame(JSON.stringify({ jsonrpc: '2.0', id: 0, result: { leaving: true } }));
      const server = createServer((socket) =>
        socket.once('data', () => socket.end(notification.repeat(3) + reply)),
      );
      await once(server.listen(address).unref(), 'listening');
      const rpcSocket = await RpcSocket.open(address);
      const pendingShutdown = rpcSocket.call('runner/shutdown', {});
      await Promise.all([
        pendingShutdown.then((result) => assert.deepEqual(result, { leaving: true })),
        assert.rejects(rpcSocket.call('runs/inbox', {}), { code: 'unavailable' }),
      ]);
      server.close();
    }),
  );
});
