import type { Connection } from '../src/client/connection.ts';
import { openTeamSocket } from '../src/client/team-socket.ts';
import type { AnswerReply, RunView } from '../src/protocol/views.ts';
import { createProject } from '../test/support/scenario.ts';
import { connectToTeam, createTeam } from '../test/support/team.ts';
import type { TestEnvironment } from '../test/support/test-environment.ts';
import { startChain } from './chain.ts';

// Adapters that implement the caller interface of `peers/race.mjs` for Your Turn.

const getNextInput = ({ started: [next] }: AnswerReply) =>
  next?.state === 'waiting' ? next.previous?.summary : undefined;

export const createLocalCaller = (connection: Connection, cwd: string) => ({
  startChain: async () => (await startChain(connection, cwd)).id,
  handOff: async (id: string, response: string) =>
    getNextInput(await connection.call('runs/submit', { id, response })),
});

/** Starts one replica and pushes the two-step chain. `createCaller` opens a separate WebSocket for each caller. */
export async function startSingleReplica(testEnv: TestEnvironment, database: string) {
  const team = createTeam(testEnv, database);
  const token = await team.addMember('lead@example.com', 'acme/app', '--admin');
  const replica = await team.startReplica();
  const repo = createProject(testEnv, 'shared', undefined, { origin: 'https://github.com/acme/app' });
  await connectToTeam(testEnv, repo, replica.url, token);
  await testEnv.runCliJson(repo, 'push');
  await testEnv.runCliJson(repo, 'disconnect', replica.url);
  const openSocket = () => openTeamSocket(replica.url, token);
  async function createCaller() {
    const { rpc } = await openSocket();
    return {
      startChain: async () =>
        (await rpc.sendRequest<RunView>('runs/start', { scope: 'acme/app', automation: 'prepare' })).id,
      handOff: async (id: string, response: string) =>
        getNextInput(await rpc.sendRequest<AnswerReply>('runs/submit', { id, response })),
    };
  }
  return { openSocket, createCaller };
}
