import type { RunPage } from '../../../protocol/views.ts';
import { useController } from '../../controller-client.ts';
import { VersionDetails } from '../allow/VersionDetails.tsx';
import { Button, Notice, Section } from '../controls.tsx';

/** Shows why the run or its notifications are held, and what Allow permits. */
export function PermissionSection({ page: { run, allowance: trustRequest, actions } }: { page: RunPage }) {
  const controller = useController();
  const isHeld = run.state === 'held';
  if (!isHeld && !trustRequest) return null;
  return (
    <Section title="Needs your permission">
      <Notice kind="warning">
        {isHeld ? run.reason : 'Notifications are held because this version is not allowed to send them.'}
        {!trustRequest && ' Allow resumes the run and resets the count.'}
      </Notice>
      {trustRequest && <VersionDetails allowance={trustRequest} />}
      {!isHeld && actions.includes('allow') && (
        <Button icon="workspace-trusted" onClick={() => controller.send('allowRun', {})}>
          Allow and Send
        </Button>
      )}
    </Section>
  );
}
