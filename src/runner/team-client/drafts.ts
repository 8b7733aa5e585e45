import type { Draft } from '../../core/run.ts';
import { isDraftSubmitted } from '../../core/runs/answer-run.ts';
import { putTeamDraft } from '../../core/runs/drafts.ts';
import type { MethodRoutedBy } from '../../protocol/methods.ts';
import type { AnswerReply } from '../../protocol/views.ts';
import { readRecord } from '../../store/records.ts';
import { type AnswerParams, saveConflictingAnswerAsDraft } from '../handlers/answers.ts';
import type { RequestContext } from '../handlers/request-context.ts';
import { type RoutedRequest, sendToRunServer } from './forward.ts';

// A team server stores no drafts: those of its runs are kept by the member's runner.

export const readDraft = (context: RequestContext, owner: string): Promise<Draft | undefined> =>
  context.engine.database.read((session) => readRecord(session, { kind: 'draft', owner, key: '' }));

export async function saveTeamDraft({
  engine,
  clients,
  client,
  params,
}: RoutedRequest<'drafts/save'>): Promise<null> {
  await engine.execute(putTeamDraft, params);
  clients.broadcast('drafts/changed', params, client);
  return null;
}

/** Answers a team run and updates its draft, which is stored locally. */
export async function answerTeamRun(request: RoutedRequest<MethodRoutedBy<'answer'>>): Promise<AnswerReply> {
  const params: AnswerParams = request.params;
  const draft = await readDraft(request, params.id);
  const result = await sendToRunServer(request, request.method, { ticks: draft?.ticks, ...params }).catch(
    async (error: unknown) => {
      await saveConflictingAnswerAsDraft(request, params.id, params, error);
      throw error;
    },
  );
  const { id } = result.run;
  const remainingDraft = draft ?? (await readDraft(request, id));
  if (
    remainingDraft &&
    isDraftSubmitted(remainingDraft, request.client.via, params.response ?? params.note ?? '')
  )
    await request.engine.execute(putTeamDraft, { id, draft: undefined });
  return result;
}
