import * as z from 'zod/mini';
import { defineMethod } from '../descriptor.ts';
import { type ResponseFilter, filterRows, filterRun, rejectLocalResult } from '../filters.ts';
import { draft, fieldValues, flag, optionalText, run, text } from '../params.ts';
import type { AnswerReply, RunRow } from '../views.ts';

const approvalParams = {
  ...run,
  note: optionalText,
  fields: z.optional(fieldValues),
  ticks: z.optional(z.array(text)),
  to: optionalText,
  commit: optionalText,
};

const filterAnswer: ResponseFilter<AnswerReply> = (reply, viewer) => ({
  run: filterRun(reply.run, viewer),
  started: filterRows(reply.started, viewer),
});

export const answerMethods = {
  'runs/submit': defineMethod<AnswerReply>()({
    description: "Submits the response to a person's step or an ask.",
    params: {
      ...run,
      response: optionalText,
      fields: z.optional(fieldValues),
      ticks: z.optional(z.array(text)),
    },
    team: { scope: 'run', right: 'write' },
    routing: 'answer',
    filter: filterAnswer,
  }),

  'runs/approve': defineMethod<AnswerReply>()({
    description:
      "Approves a review. `to` is a destination's label or step. `commit` is the reviewed commit: the request fails if the branch has moved.",
    params: { ...approvalParams, fixed: flag },
    team: { scope: 'run', right: 'write' },
    routing: 'answer',
    filter: filterAnswer,
  }),

  'runs/skip': defineMethod<AnswerReply>()({
    description: 'Continues the chain without a review. Takes `to` and `commit` as `runs/approve` does.',
    params: approvalParams,
    team: { scope: 'run', right: 'write' },
    routing: 'answer',
    filter: filterAnswer,
  }),

  'runs/sendBack': defineMethod<AnswerReply>()({
    description: 'Sends the work back to step `to`, with the feedback in `note`.',
    params: { ...run, note: optionalText, to: optionalText },
    team: { scope: 'run', right: 'write' },
    routing: 'answer',
    filter: filterAnswer,
  }),

  'runs/previewSendBack': defineMethod<RunRow[]>()({
    description:
      'Lists the runs that a send-back would repeat, target first. Fails if the send-back would fail.',
    params: { ...run, to: optionalText },
    team: { scope: 'run', right: 'read' },
    routing: 'run',
    filter: filterRows,
  }),

  'runs/reject': defineMethod<AnswerReply>()({
    description: 'Rejects a review.',
    params: { ...run, note: optionalText },
    team: { scope: 'run', right: 'write' },
    routing: 'answer',
    filter: filterAnswer,
  }),

  'drafts/save': defineMethod<null>()({
    description: "Saves an unsubmitted answer. The draft of a team run stays on the member's machine.",
    params: { ...run, draft },
    team: 'local-only',
    routing: 'custom',
    filter: rejectLocalResult,
  }),
};
