import type { CommandHandler } from '../../core/engine/evaluate-command.ts';
import { buildRunQuery } from '../../core/engine/store-query.ts';
import { isAppError } from '../../core/errors.ts';
import { approveRun } from '../../core/reviews/approve-run.ts';
import { rejectRun } from '../../core/reviews/reject-run.ts';
import { previewSendBack, sendBackRun } from '../../core/reviews/send-back.ts';
import type { Actor, Draft } from '../../core/run.ts';
import { type AnswerResult, getAnswerQueries } from '../../core/runs/answer-run.ts';
import { saveConflictingDraft, saveDraft } from '../../core/runs/drafts.ts';
import { submitRun } from '../../core/runs/submit-run.ts';
import { isReviewStep } from '../../definition/step-kinds.ts';
import type { answerMethods } from '../../protocol/methods/answers.ts';
import type { AnswerReply } from '../../protocol/views.ts';
import { resolveBranchTip } from '../execution/worktrees/branches.ts';
import { toRunRows, toRunView } from '../views/run-views.ts';
import { findRun } from './find-run.ts';
import { type Handlers, type RequestContext, getCheckoutActor, getRequestOrigin } from './request-context.ts';

export type AnswerParams = { id: string; note?: string } & Partial<Draft>;

/** If `error` is a conflict, saves the answer's text and fields as the draft of run `id`. */
export async function saveConflictingAnswerAsDraft(
  context: RequestContext,
  id: string,
  { note = '', response = note, fields = {}, ticks = [] }: AnswerParams,
  error: unknown,
): Promise<void> {
  if (
    !isAppError(error) ||
    error.code !== 'conflict' ||
    (response === '' && Object.keys(fields).length === 0)
  )
    return;
  context.clients.broadcast(
    'drafts/changed',
    await context.engine.execute(saveConflictingDraft, { id, draft: { response, fields, ticks } }),
  );
}

/** Answers a run as the caller. Unless `context.run` is set, the run is first loaded in the transaction. */
async function executeAnswer<C extends AnswerParams>(
  context: RequestContext,
  handler: CommandHandler<C & { actor: Actor }, AnswerResult>,
  params: C,
): Promise<AnswerReply> {
  let id = context.run?.id ?? params.id;
  const handleAsCaller: CommandHandler<C, AnswerResult> = (unitOfWork) => {
    const waitingRun = unitOfWork.getRun(id);
    id = waitingRun.id;
    unitOfWork.prefetch(getAnswerQueries(unitOfWork.catalog, waitingRun));
    return handler(
      unitOfWork,
      Object.assign({}, params, { id, actor: getCheckoutActor(context, waitingRun.checkout) }),
    );
  };
  try {
    const { run, started } = await context.engine.execute(handleAsCaller, params, {
      origin: getRequestOrigin(context),
      prefetch: [
        buildRunQuery(id),
        ...(context.run ? getAnswerQueries(context.catalogProvider.cachedCatalog, context.run) : []),
      ],
    });
    return {
      run: await toRunView(context, run),
      started: await Promise.all(started.map((startedRun) => toRunView(context, startedRun))),
    };
  } catch (error) {
    // A team server does not store drafts: the member's local runner saves them.
    if (context.client.member === undefined) await saveConflictingAnswerAsDraft(context, id, params, error);
    throw error;
  }
}

/**
 * Answers a review with the tip commit of its branch, which is read first so that git runs outside the transaction.
 */
async function executeReview<C extends AnswerParams>(
  context: RequestContext,
  handler: CommandHandler<C & { actor: Actor; tip?: string }, AnswerResult>,
  params: C,
): Promise<AnswerReply> {
  const run = await findRun(context, params.id);
  const tip = isReviewStep(run)
    ? await resolveBranchTip(context.catalogProvider.cachedCatalog, run)
    : undefined;
  return executeAnswer({ ...context, run }, handler, { ...params, tip });
}

export const answerHandlers: Handlers<typeof answerMethods> = {
  'runs/submit': (context, params) => executeAnswer(context, submitRun, params),

  'runs/approve': (context, { fixed, ...params }) =>
    executeReview(context, approveRun, {
      ...params,
      outcome: fixed ? ('fixed' as const) : ('approved' as const),
    }),

  'runs/skip': (context, params) =>
    executeReview(context, approveRun, { ...params, outcome: 'skipped' as const }),

  'runs/sendBack': (context, params) => executeReview(context, sendBackRun, params),

  async 'runs/previewSendBack'(context, params) {
    return toRunRows(
      context,
      await context.engine.database.read((session) =>
        context.engine.executeQuery(session, previewSendBack, params),
      ),
    );
  },

  'runs/reject': (context, params) => executeReview(context, rejectRun, params),

  async 'drafts/save'({ engine, clients, client }, params) {
    const saved = await engine.execute(saveDraft, params);
    if (saved) clients.broadcast('drafts/changed', saved, client);
    return null;
  },
};
