import { startManualRun } from '../../core/chains/start-manual-run.ts';
import type { CommandHandler } from '../../core/engine/evaluate-command.ts';
import type { Actor, Run } from '../../core/run.ts';
import { allowRun } from '../../core/runs/allow.ts';
import { dismissRun, snoozeRun } from '../../core/runs/inbox.ts';
import { previewRerun, rerunStep } from '../../core/runs/rerun-step.ts';
import { stopRun } from '../../core/runs/stop-run.ts';
import { handOverRun } from '../../core/team/hand-over-run.ts';
import type { runCommandMethods } from '../../protocol/methods/run-commands.ts';
import type { RunView } from '../../protocol/views.ts';
import type { Executor } from '../execution/executor.ts';
import { toRunRows, toRunView } from '../views/run-views.ts';
import { resolveStartParams } from './find-automation.ts';
import { getRunActor } from './find-run.ts';
import { type Handlers, type RequestContext, getRequestOrigin } from './request-context.ts';

export interface RunCommandDependencies {
  executor: Pick<Executor, 'waitForExit'>;
}

/** Creates a request handler that executes `handler` on run `params.id` as the caller. */
export function createRunHandler<C extends { id: string; actor: Actor }>(
  handler: CommandHandler<C, Run>,
): (context: RequestContext, params: Omit<C, 'actor'> & { id: string }) => Promise<RunView> {
  return async (context, params) =>
    toRunView(
      context,
      await context.engine.execute(
        handler,
        { ...params, actor: await getRunActor(context, params.id) } as C,
        {
          origin: getRequestOrigin(context),
        },
      ),
    );
}

export const createRunCommandHandlers = (
  dependencies: RunCommandDependencies,
): Handlers<typeof runCommandMethods> => ({
  async 'runs/start'(context, { context: runContext, inputs, ...selector }) {
    const startParams = await resolveStartParams(context, selector);
    return toRunView(
      context,
      await context.engine.execute(
        startManualRun,
        { ...startParams, context: runContext, inputs },
        { origin: getRequestOrigin(context) },
      ),
    );
  },

  async 'runs/stop'(context, params) {
    const run = await createRunHandler(stopRun)(context, params);
    // A run that stops itself would deadlock waiting for its own process to exit.
    if (context.client.insideRun !== run.id) await dependencies.executor.waitForExit(run.id);
    return run;
  },

  'runs/rerun': createRunHandler(rerunStep),

  async 'runs/previewRerun'(context, params) {
    return toRunRows(
      context,
      await context.engine.database.read((session) =>
        context.engine.executeQuery(session, previewRerun, params),
      ),
    );
  },

  'runs/snooze': createRunHandler(snoozeRun),

  'runs/allow': createRunHandler(allowRun),

  'runs/dismiss': createRunHandler(dismissRun),

  'runs/claim': (context, { id, release }) =>
    createRunHandler(handOverRun)(context, { id, to: release ? null : (context.client.member ?? '') }),

  'runs/handOver': createRunHandler(handOverRun),
});
