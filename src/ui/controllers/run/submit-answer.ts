import { getErrorMessage, isAppError } from '../../../core/errors.ts';
import { validateFields } from '../../../definition/fields.ts';
import { listTasks } from '../../../markdown/tasks.ts';
import type { RunPage } from '../../../protocol/views.ts';
import type { RequestParams } from '../../messages/index.ts';
import type { SubmitResult } from '../../messages/run.ts';
import type { Confirm, RunnerConnection } from '../platform.ts';
import type { BranchChanges } from './branch-changes.ts';
import { confirmAndReject, confirmAndSendBack } from './confirm-decline.ts';

interface SubmitContext {
  runner: RunnerConnection;
  confirm: Confirm;
  page: RunPage;
  branch: BranchChanges;
}

/** Validates fields before checking for open tasks, so that the user confirms open tasks only once. */
async function submitOrApprove(
  { runner, page, branch }: SubmitContext,
  { verdict, draft, ignoreOpenTasks, to }: RequestParams<'submit'>,
): Promise<SubmitResult> {
  const { errors } = validateFields(page.fields, draft.fields);
  // An ask may accept free text instead of its fields, so the runner validates those.
  if (!page.run.ask && Object.keys(errors).length > 0)
    return { status: 'invalid', message: Object.values(errors).join(' '), errors };
  const checkedTaskIds = new Set(draft.ticks);
  if (
    !ignoreOpenTasks &&
    verdict !== 'skip' &&
    listTasks(page.template).some(({ id }) => !checkedTaskIds.has(id))
  )
    return { status: 'tasksOpen' };
  const { id } = page.run;
  const commit = branch.displayedCommit;
  const approval = { id, note: draft.response, fields: draft.fields, ticks: draft.ticks, to, commit };
  if (verdict === 'submit') await runner.call('runs/submit', { id, ...draft });
  else if (verdict === 'skip') await runner.call('runs/skip', approval);
  else await runner.call('runs/approve', { ...approval, fixed: verdict === 'fixed' });
  return { status: 'submitted' };
}

/** Submits the answer. A runner error is returned as an `invalid` result, with its field errors. */
export async function submitAnswer(
  context: SubmitContext,
  params: RequestParams<'submit'>,
): Promise<SubmitResult> {
  const { runner, confirm, page, branch } = context;
  const { verdict, draft, to } = params;
  try {
    if (verdict !== 'send-back' && verdict !== 'reject') return await submitOrApprove(context, params);
    const isConfirmed = await (verdict === 'reject'
      ? confirmAndReject(runner, confirm, page.run, draft.response)
      : confirmAndSendBack(runner, confirm, page.run, draft.response, to));
    return { status: isConfirmed ? 'submitted' : 'cancelled' };
  } catch (error) {
    // The branch may have moved. Only a conflict reloads it; otherwise the page keeps the reviewed commit.
    if (isAppError(error) && error.code === 'conflict') await branch.load(page);
    const errors = (isAppError(error) && error.details.fields) || {};
    return { status: 'invalid', message: getErrorMessage(error), errors };
  }
}
