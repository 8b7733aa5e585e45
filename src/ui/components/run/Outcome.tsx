import { type Draft, EMPTY_RESULT } from '../../../core/run.ts';
import type { RunPage } from '../../../protocol/views.ts';
import { CopyButton, Notice, ScrollArea, Section, Time } from '../controls.tsx';
import { PlainText } from '../markdown/Markdown.tsx';
import { RunList } from './History.tsx';
import { ResultView, hasResultContent } from './ResultView.tsx';
import { PropertyList, describeOutcome, toSentenceCase } from './common.tsx';

/** Shows the run's result and the runs that it started. */
export function Outcome({ page }: { page: RunPage }) {
  const { run, started, fields, expected } = page;
  const reason = run.reason && <Notice kind={run.state === 'failed' ? 'error' : 'info'}>{run.reason}</Notice>;
  if (run.endedAt === null) return run.state === 'held' ? null : <>{reason}</>;
  return (
    <Section title="Result">
      {run.superseded && <Notice kind="info">This run is superseded by a later run in this chain.</Notice>}
      {reason}
      <div class={expected ? 'compared' : undefined}>
        {expected && (
          <div class="card">
            <div class="card-head">Saved in the case “{run.replay}”</div>
            <ScrollArea label="Saved result">
              <ResultView
                result={{ ...EMPTY_RESULT, ...expected }}
                by={run.by}
                origin="root"
                fields={fields}
              />
            </ScrollArea>
          </div>
        )}
        <div class="card">
          <div class="card-head">
            <span>
              {expected && 'This replay: '}
              {describeOutcome(run)}, <Time at={run.endedAt} />
            </span>
            {run.summary !== '' && <CopyButton text={run.summary} />}
          </div>
          {hasResultContent(run) && (
            <ScrollArea label="Run result">
              <ResultView result={run} by={run.by} origin="root" fields={fields} />
            </ScrollArea>
          )}
        </div>
      </div>
      {run.destination && <p>Destination: {run.destination}</p>}
      {!run.ask && <p class="muted">{started.length > 0 ? 'Started runs:' : 'No next step.'}</p>}
      {started.length > 0 && <RunList runs={started} currentRun={run} />}
    </Section>
  );
}

/** Shows the draft of a run that ended without it or cannot currently be loaded. */
export function UnsubmittedDraft({ page, draft }: { page?: RunPage; draft: Draft }) {
  const isModifiedField = ([name, value]: [string, unknown]) =>
    ![page?.run.fields[name], page?.fields.find((field) => field.name === name)?.default, '']
      .map(String)
      .includes(String(value));
  const fields = Object.entries(draft.fields).filter(isModifiedField);
  const response = [page?.run.summary, page?.run.note].includes(draft.response) ? '' : draft.response;
  const checkedTaskIds = draft.ticks.filter((id) => !page?.run.ticks.includes(id));
  if (response === '' && fields.length === 0 && checkedTaskIds.length === 0) return null;
  return (
    <Section title="Your draft">
      <div class="card">
        <div class="card-head">
          <span>Not submitted</span>
          {response !== '' && <CopyButton text={response} />}
        </div>
        <ScrollArea label="Not submitted">
          <PlainText text={response} />
          <PropertyList values={Object.fromEntries(fields)} fields={page?.fields} />
          {checkedTaskIds.length > 0 && (
            <PropertyList values={{ Checked: checkedTaskIds.map(toSentenceCase) }} />
          )}
        </ScrollArea>
      </div>
    </Section>
  );
}
