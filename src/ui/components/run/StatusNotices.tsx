import type { RunPage } from '../../../protocol/views.ts';
import { Notice } from '../controls.tsx';

/** Shows the approvals that the run is waiting for and the reasons that its chain is blocked. */
export function StatusNotices({
  page: { run, notYours: denialReason, approvals, standing: chainStatus },
}: {
  page: RunPage;
}) {
  const { needed: requiredCount, names } = approvals;
  return (
    <>
      {denialReason && <Notice kind="info">{denialReason}</Notice>}
      {run.state === 'waiting' && requiredCount > 1 && (
        <Notice kind="info">
          {names.length} of {requiredCount} approved{names.length > 0 && `: ${names.join(', ')}`}.
        </Notice>
      )}
      {chainStatus.blocked.map(({ automation, scope, why: reason }) => (
        <Notice key={`${scope}/${automation}`} kind="warning">
          "{automation}" cannot start. {reason}
        </Notice>
      ))}
      {chainStatus.status === 'rejected' && run.state !== 'rejected' && (
        <Notice kind="info">This chain is closed. {chainStatus.reason}</Notice>
      )}
    </>
  );
}
