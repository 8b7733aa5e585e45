import { STEP_TRAITS } from '../../../definition/step-kinds.ts';
import type { RunPage } from '../../../protocol/views.ts';
import { ScrollArea, Section, Time } from '../controls.tsx';
import { Markdown } from '../markdown/Markdown.tsx';
import { RunLink, describeOutcome } from './common.tsx';

/** Shows the send-back feedback, and the previous answer unless the answer form already shows it. */
export function Feedback({ page: { run, actions, earlier } }: { page: RunPage }) {
  if (!run.review) return null;
  const { feedback, requestedBy, previousSummary } = run.review;
  const isInForm = earlier !== null && actions.includes('submit');
  return (
    <Section title="Feedback">
      <div class="card feedback">
        <div class="card-head">Sent back by {requestedBy}</div>
        <ScrollArea label="Feedback text">
          <Markdown text={feedback} origin="root" />
        </ScrollArea>
        {!isInForm && previousSummary !== '' && (
          <details>
            <summary class="card-head">Previous answer</summary>
            <ScrollArea label="Previous answer">
              <Markdown text={previousSummary} origin="root" />
            </ScrollArea>
          </details>
        )}
      </div>
    </Section>
  );
}

export function Rounds({ page }: { page: RunPage }) {
  const rounds = page.rounds.filter(({ by, state }) => STEP_TRAITS[by].isReview || state === 'sent-back');
  if (rounds.length === 0) return null;
  return (
    <Section title="Earlier rounds">
      {rounds.map((run) => (
        <div key={run.id} class="card">
          <div class="card-head">
            <span>
              <RunLink run={{ id: run.id, title: `Round ${run.round}` }} /> · {describeOutcome(run)}
              {run.endedAt && (
                <>
                  , <Time at={run.endedAt} />
                </>
              )}
            </span>
          </div>
          {run.note && (
            <ScrollArea label={`Note for round ${run.round}`}>
              <Markdown text={run.note} origin="root" />
            </ScrollArea>
          )}
        </div>
      ))}
    </Section>
  );
}
