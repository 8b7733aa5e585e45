import { useState } from 'preact/hooks';
import type { SendBackOptions } from '../../../core/runs/run-capabilities.ts';
import type { RunPage } from '../../../protocol/views.ts';
import { Button } from '../controls.tsx';
import type { Submission } from './use-submit.ts';

/** The button stays enabled at the send-back limit, where clicking it shows the reason for the denial. */
function SendBack({
  choices: { targets, limit },
  submit,
}: {
  choices: SendBackOptions;
  submit: Submission['submitVerdict'];
}) {
  const [selectedAutomation, setSelectedAutomation] = useState<string>();
  const target =
    targets.find((candidate) =>
      selectedAutomation ? candidate.automation === selectedAutomation : candidate.isDefault,
    ) ?? targets[0];
  if (!target) return <span class="muted">No earlier step to send back to.</span>;
  return (
    <span class="send-back">
      <Button icon="reply" title="Requires a note" onClick={() => submit('send-back', target.automation)}>
        Send Back
      </Button>
      <span class="muted">to{targets.length === 1 && ` ${target.title}`}</span>
      {targets.length > 1 && (
        <select
          aria-label="Send back to"
          value={target.automation}
          onChange={({ currentTarget }) => setSelectedAutomation(currentTarget.value)}
        >
          {targets.map(({ automation, title }) => (
            <option key={automation} value={automation}>
              {title}
            </option>
          ))}
        </select>
      )}
      <span class="muted">
        Sent back {target.count}/{limit}
      </span>
    </span>
  );
}

/** The verdict buttons of a review, or the subset that a person step offers. */
export function Verdicts({
  page: { actions, sendBack },
  submission,
  shortcut,
}: {
  page: RunPage;
  submission: Submission;
  shortcut: string;
}) {
  const { submitVerdict } = submission;
  if (!actions.includes('approve') && !actions.includes('reject')) return null;
  return (
    <div class="action-row verdicts">
      {sendBack && <SendBack choices={sendBack} submit={submitVerdict} />}
      <div class="action-buttons">
        {actions.includes('reject') && (
          <Button
            icon="circle-slash"
            title="Close the chain. Requires a note"
            onClick={() => submitVerdict('reject')}
          >
            Reject
          </Button>
        )}
        {actions.includes('approve') && (
          <>
            <Button title="Continue and record the run as not checked" onClick={() => submitVerdict('skip')}>
              Skip
            </Button>
            <Button
              title="Continue and record a correction. Requires a note"
              onClick={() => submitVerdict('fixed')}
            >
              Approve, I Fixed It
            </Button>
            <Button kind="primary" icon="check" title={shortcut} onClick={() => submitVerdict('approve')}>
              Approve
            </Button>
          </>
        )}
      </div>
    </div>
  );
}

export function Destinations({ page, submission }: { page: RunPage; submission: Submission }) {
  if (page.destinations.length === 0 || !page.actions.includes('approve')) return null;
  return (
    <fieldset class="field">
      <legend>Destination after approval</legend>
      <div class="options">
        {page.destinations.map(({ label, to, isPaused }) => (
          <label key={to}>
            <input
              type="radio"
              name="destination"
              disabled={isPaused}
              checked={submission.destination === to}
              onChange={() => submission.chooseDestination(to)}
            />
            {label}
            {isPaused && <span class="muted">(paused)</span>}
          </label>
        ))}
      </div>
    </fieldset>
  );
}
