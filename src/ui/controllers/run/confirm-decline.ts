import { quoteTitle } from '../../../presentation/format.ts';
import { formatRerunSummary } from '../../../presentation/rerun-summary.ts';
import type { RunRow, RunView } from '../../../protocol/views.ts';
import type { Confirm, RunnerConnection } from '../platform.ts';

// Shared by the run page and the commands. An empty `note` skips the confirmation, because the runner rejects it.
// Both functions resolve with false if the user cancels.

type RpcCaller = Pick<RunnerConnection, 'call'>;

export async function confirmAndSendBack(
  runner: RpcCaller,
  confirm: Confirm,
  { id }: RunRow,
  note: string,
  to?: string,
): Promise<boolean> {
  const affectedRuns = await runner.call('runs/previewSendBack', { id, to });
  const question = `Send back to ${quoteTitle(affectedRuns[0]?.title ?? '')}?`;
  const detail = formatRerunSummary(affectedRuns, id);
  if (note.trim() !== '' && !(await confirm({ question, detail, button: 'Send Back' }))) return false;
  await runner.call('runs/sendBack', { id, to, note });
  return true;
}

export async function confirmAndReject(
  runner: RpcCaller,
  confirm: Confirm,
  { id, title, ask }: RunView,
  note: string,
): Promise<boolean> {
  const question = `Reject ${quoteTitle(title)}?`;
  const detail =
    'This permanently closes the chain. Its open runs are stopped, and none of its runs can be rerun.';
  // An ask is the only run in its chain, so rejecting it affects no other run.
  if (note.trim() !== '' && !ask && !(await confirm({ question, detail, button: 'Reject' }))) return false;
  await runner.call('runs/reject', { id, note });
  return true;
}
