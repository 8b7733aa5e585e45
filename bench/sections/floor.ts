import { fork } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import path from 'node:path';
import { createSocketRpc } from '../../src/protocol/rpc-socket.ts';
import { RESPONSE } from '../chain.ts';
import { type BenchmarkSection, collectSamples, measureDuration, toLatencyMeasurements } from '../measure.ts';

/** The lower bound for a durable answer on this machine: one round trip and one synced commit. */
export const benchmarkBaseline: BenchmarkSection = async (testEnv) => {
  const address = path.join(testEnv.root, 'floor.sock');
  const server = fork(path.join(import.meta.dirname, 'floor-server.ts'), [
    address,
    path.join(testEnv.root, 'floor.db'),
  ]);
  try {
    await once(server, 'message');
    const rpc = createSocketRpc(connect(address));
    rpc.listen();
    const sampleMethod = (method: string) =>
      collectSamples(2000, () => measureDuration(() => rpc.sendRequest(method, { response: RESPONSE })));
    return [
      ...toLatencyMeasurements('Bare JSON-RPC round trip', await sampleMethod('echo')),
      ...toLatencyMeasurements('The same with one synced commit', await sampleMethod('commit')),
    ];
  } finally {
    server.disconnect();
  }
};
