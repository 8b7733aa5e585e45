import path from 'node:path';
import { markAnswerDelivered } from '../../core/agents/agent-tools.ts';
import { ASK_DEFAULTS, createAsk } from '../../core/agents/create-ask.ts';
import { getAskResult } from '../../core/agents/prompt.ts';
import { AppError } from '../../core/errors.ts';
import { type Ask, isRunOpen } from '../../core/run.ts';
import type { Json } from '../../definition/types.ts';
import type { Params } from '../../protocol/methods.ts';
import type { askMethods } from '../../protocol/methods/asks.ts';
import type { RunView } from '../../protocol/views.ts';
import { toRunView } from '../views/run-views.ts';
import { type RunEmitter, findRun, waitForRunEnd } from './find-run.ts';
import type { Handlers, RequestContext } from './request-context.ts';

export interface AskDependencies {
  changedRuns: RunEmitter;
}

type AskContextParams = Pick<Params<'asks/question'>, 'cwd' | 'asker' | 'task' | 'files' | 'url'>;

async function handleAskRequest(
  context: RequestContext,
  { cwd, asker, task, files = [], url }: AskContextParams,
  askProperties: Pick<Ask, 'kind' | 'text'> & Partial<Ask>,
  fields?: Json,
): Promise<RunView> {
  const { client } = context;
  const parentRun =
    client.insideRun === undefined
      ? undefined
      : await findRun(context, client.insideRun).catch(() => undefined);
  const checkout =
    parentRun || cwd === undefined ? undefined : await context.catalogProvider.openCheckout(cwd);
  const askContext = {
    asker: parentRun?.name ?? asker ?? null,
    run: parentRun?.id ?? null,
    task: task ?? null,
    url: url ?? null,
    files: files.map((file) => (cwd === undefined ? file : path.resolve(cwd, file))),
  };
  const location = {
    repository: parentRun?.repository ?? checkout?.repository ?? null,
    checkout: parentRun?.checkout ?? checkout?.id ?? null,
  };
  return toRunView(
    context,
    await context.engine.execute(createAsk, {
      ask: { ...ASK_DEFAULTS, ...askContext, ...askProperties },
      fields,
      ...location,
    }),
  );
}

export const createAskHandlers = (dependencies: AskDependencies): Handlers<typeof askMethods> => ({
  'asks/question': (context, { text, fields, buttons = [], needsFields, ...askContext }) =>
    handleAskRequest(
      context,
      askContext,
      { kind: 'question', text, buttons: [...new Set(buttons)], takesText: !needsFields },
      fields,
    ),

  'asks/approval': (context, { action, reason = '', arguments: actionArguments = null, ...askContext }) =>
    handleAskRequest(context, askContext, {
      kind: 'approval',
      text: reason,
      action,
      arguments: actionArguments,
    }),

  async 'asks/wait'(context, { id, withinMs }) {
    const { insideRun } = context.client;
    if (!(await findRun(context, id)).ask) throw new AppError('invalid', `Run ${id} is not an ask.`);
    // Avoids `AbortSignal.timeout`, which may be garbage-collected before it fires.
    const timeoutController = new AbortController();
    const timer = withinMs === undefined ? undefined : setTimeout(() => timeoutController.abort(), withinMs);
    const run = await waitForRunEnd(context, dependencies.changedRuns, id, timeoutController.signal).finally(
      () => clearTimeout(timer),
    );
    if (!isRunOpen(run) && insideRun !== undefined)
      await context.engine.execute(markAnswerDelivered, { from: insideRun, ask: run.id });
    return getAskResult(run);
  },
});
