import { DBOS } from '@dbos-inc/dbos-sdk';
import { runPeer } from './race.mjs';

const TIMEOUT_SECONDS = 3600;

async function runChain() {
  let input = '';
  for (const step of ['prepare', 'publish']) {
    await DBOS.setEvent(step, { input });
    input = await DBOS.recv(step, TIMEOUT_SECONDS);
  }
}

const workflow = DBOS.registerWorkflow(runChain, { name: 'chain' });
DBOS.setConfig({
  name: 'peer',
  systemDatabaseUrl: process.env.PEER_STORE,
  logLevel: 'error',
  runAdminServer: false,
  enableOTLP: false,
});
await DBOS.launch();

await runPeer({
  async startChain() {
    const { workflowID } = await DBOS.startWorkflow(workflow)();
    await DBOS.getEvent(workflowID, 'prepare', TIMEOUT_SECONDS);
    return workflowID;
  },
  async handOff(id, text) {
    await DBOS.send(id, text, 'prepare');
    return (await DBOS.getEvent(id, 'publish', TIMEOUT_SECONDS)).input;
  },
});
