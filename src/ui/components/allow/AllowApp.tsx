import { useState } from 'preact/hooks';
import { useController, useControllerEvent, useRequestError } from '../../controller-client.ts';
import type { EventData } from '../../messages/index.ts';
import { Button, Notice, Section } from '../controls.tsx';
import { VersionDetails } from './VersionDetails.tsx';

/** Shows an automation version so that it can be allowed before any of its runs is held. */
export function AllowApp() {
  const controller = useController();
  const [request, setRequest] = useState<EventData<'version'>>();
  const [errorMessage, setErrorMessage] = useState<string>();
  useControllerEvent('version', setRequest);
  useRequestError(setErrorMessage);
  if (!request) return null;
  const { title, location, trustRequest } = request;
  return (
    <main class="run">
      <header class="header">
        <h1>Allow “{title}”?</h1>
        <div class="meta">
          {location} / {trustRequest.automation}
        </div>
      </header>
      <div class="columns">
        <div class="column">
          <Section title="Needs your permission">
            <VersionDetails allowance={trustRequest} />
          </Section>
        </div>
      </div>
      <div class="action-bar" role="group" aria-label="Actions">
        {errorMessage && <Notice kind="error">{errorMessage}</Notice>}
        <div class="action-row">
          <span class="action-status muted">Its runs are held until you allow it.</span>
          <Button
            kind="primary"
            icon="workspace-trusted"
            onClick={() => controller.send('allowVersion', { version: trustRequest.version })}
          >
            Allow
          </Button>
        </div>
      </div>
    </main>
  );
}
