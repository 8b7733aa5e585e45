import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { PreviousResult } from '../../../core/run.ts';
import { STEP_TRAITS, isReviewStep } from '../../../definition/step-kinds.ts';
import type { Json } from '../../../definition/types.ts';
import { formatCodeBlock } from '../../../markdown/write.ts';
import type { RunPage } from '../../../protocol/views.ts';
import { CopyButton, ScrollArea, Section, Time } from '../controls.tsx';
import { Markdown, PlainText } from '../markdown/Markdown.tsx';
import { ResultView } from './ResultView.tsx';
import { PropertyList, RunLink, describeActor } from './common.tsx';
import { summarizeEvent } from './event-summary.ts';

function PreviousRun({ previous, page }: { previous: PreviousResult; page: RunPage }) {
  const { summary, answeredBy, endedAt } = previous;
  const isOtherRepository = previous.repository !== page.run.repository;
  const by = page.chain.find(({ id }) => id === previous.id)?.by;
  return (
    <div class="card">
      <div class="card-head">
        <span>
          From <RunLink run={previous} />
          {isOtherRepository && previous.repository && ` in ${previous.repository}`}
          {answeredBy && `, by ${describeActor(answeredBy)}`}
          {endedAt && (
            <>
              , <Time at={endedAt} />
            </>
          )}
        </span>
        {summary !== '' && <CopyButton text={summary} />}
      </div>
      <ScrollArea label="Previous summary">
        {summary === '' && (
          <p class="muted">
            {STEP_TRAITS[by ?? 'person'].hasTerminalOutput ? 'No summary.' : 'No response.'}
          </p>
        )}
        <ResultView
          result={previous}
          by={by}
          origin={isOtherRepository ? 'elsewhere' : 'root'}
          fields={page.labels?.[previous.id]}
        />
      </ScrollArea>
    </div>
  );
}

const formatJson = (value: Json): string =>
  typeof value === 'string' ? value : JSON.stringify(value, null, 2);

function ValueView({ label, value }: { label: string; value: Json }) {
  return (
    <ScrollArea label={label}>
      {typeof value === 'string' ? (
        <PlainText text={value} />
      ) : (
        <Markdown text={formatCodeBlock(formatJson(value), 'json')} />
      )}
    </ScrollArea>
  );
}

function TextCard({ title, value, children }: { title: string; value: Json; children?: ComponentChildren }) {
  return (
    <div class="card text-card">
      <div class="card-head">
        <span>{title}</span>
        <CopyButton text={() => formatJson(value)} />
      </div>
      {children ?? <ValueView label={title} value={value} />}
    </div>
  );
}

/** Shows an unrecognized event in full. Otherwise shows a summary, and renders the raw body only when expanded. */
function EventCard({ event }: { event: Json }) {
  const [isRaw, setRaw] = useState(false);
  const { title, properties } = summarizeEvent(event);
  if (title === undefined && Object.keys(properties).length === 0)
    return <TextCard title="Event" value={event} />;
  return (
    <TextCard title="Event" value={event}>
      <ScrollArea label="Event">
        {title && <p class="event-title">{title}</p>}
        <PropertyList values={properties} />
      </ScrollArea>
      <details class="raw" onToggle={({ currentTarget }) => setRaw(currentTarget.open)}>
        <summary class="card-head">Raw body</summary>
        {isRaw && <ValueView label="Raw body" value={event} />}
      </details>
    </TextCard>
  );
}

/** Shows the run's previous results, context, inputs and event. */
export function InputSection({ page }: { page: RunPage }) {
  const { run } = page;
  const { context, event = null, ...inputs } = run.input;
  const results = run.previous ? (run.previous.lanes ?? [run.previous]) : [];
  const hasInputs = Object.keys(inputs).length > 0;
  if (!run.previous && !context && event === null && !hasInputs) return null;
  return (
    <Section title={isReviewStep(run) ? 'For review' : 'Input'}>
      {results.map((result) => (
        <PreviousRun key={result.id} previous={result} page={page} />
      ))}
      {context && <TextCard title="Context" value={context} />}
      {hasInputs && (
        <div class="card">
          <ScrollArea label="Inputs">
            <PropertyList values={inputs} fields={page.labels?.[run.id]} />
          </ScrollArea>
        </div>
      )}
      {event !== null && <EventCard event={event} />}
    </Section>
  );
}
