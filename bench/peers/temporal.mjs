import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { runPeer } from './race.mjs';

const { PEER_PROGRAM, PEER_PORT, PEER_STORE } = process.env;
const address = `127.0.0.1:${PEER_PORT}`;
const flags = ['--headless', '--ip', '127.0.0.1', '--port', PEER_PORT, '--db-filename', PEER_STORE];
spawn(PEER_PROGRAM, ['server', 'start-dev', ...flags], {
  stdio: 'ignore',
  env: { TEMPORAL_VERSION_CHECK_DISABLED: '1', HOME: path.dirname(PEER_STORE) },
});
Runtime.install({
  logger: new DefaultLogger('ERROR'),
  telemetryOptions: { logging: { filter: 'ERROR', forward: {} } },
});

async function retryUntilAvailable(operation, remainingAttempts = 600) {
  try {
    return await operation();
  } catch (error) {
    if (remainingAttempts === 0) throw error;
    await sleep(20);
    return retryUntilAvailable(operation, remainingAttempts - 1);
  }
}

const connection = await retryUntilAvailable(() => NativeConnection.connect({ address }));
const workflowsPath = path.join(import.meta.dirname, 'temporal-workflow.mjs');
const worker = await retryUntilAvailable(() =>
  Worker.create({ connection, taskQueue: 'steps', workflowsPath, maxCachedWorkflows: 5000 }),
);
void worker.run();
const client = new Client({ connection: await Connection.connect({ address }) });

await runPeer({
  async startChain() {
    const handle = await retryUntilAvailable(() =>
      client.workflow.start('chain', { taskQueue: 'steps', workflowId: randomUUID() }),
    );
    await handle.executeUpdate('ready');
    return handle;
  },
  handOff: (handle, text) => handle.executeUpdate('submit', { args: [text] }),
});
