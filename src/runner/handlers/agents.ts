import { setResult, setTaskStatus, updateTasks } from '../../core/agents/agent-tools.ts';
import type { agentMethods } from '../../protocol/methods/agents.ts';
import type { Handlers } from './request-context.ts';
import { createRunHandler } from './run-commands.ts';

export const agentHandlers: Handlers<typeof agentMethods> = {
  'agent/updateTasks': ({ engine, client }, { tasks }) =>
    engine.execute(updateTasks, { from: client.insideRun, tasks }),

  'agent/setResult': async ({ engine, client }, result) => ({
    missing: await engine.execute(setResult, { from: client.insideRun, ...result }),
  }),

  'runs/setTask': createRunHandler(setTaskStatus),
};
