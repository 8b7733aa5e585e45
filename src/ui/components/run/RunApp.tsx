import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Draft } from '../../../core/run.ts';
import { ControllerContext, useController, useControllerEvent } from '../../controller-client.ts';
import type { EventData } from '../../messages/index.ts';
import { ErrorBoundary } from '../Page.tsx';
import { ExecutionCard } from '../allow/ExecutionCard.tsx';
import { Notice, Section } from '../controls.tsx';
import { useDocument } from '../markdown/use-document.ts';
import { ActionBar } from './ActionBar.tsx';
import { AnswerForm } from './AnswerForm.tsx';
import { AskSection } from './AskSection.tsx';
import { Changes } from './Changes.tsx';
import { Deliveries } from './Deliveries.tsx';
import { Header } from './Header.tsx';
import { ChainSection, Timeline } from './History.tsx';
import { InputSection } from './InputSection.tsx';
import { Instructions } from './Instructions.tsx';
import { Log } from './Log.tsx';
import { Outcome, UnsubmittedDraft } from './Outcome.tsx';
import { Outline } from './Outline.tsx';
import { PermissionSection } from './PermissionSection.tsx';
import { Preview } from './Preview.tsx';
import { Feedback, Rounds } from './Rounds.tsx';
import { StatusNotices } from './StatusNotices.tsx';
import { Tasks } from './Tasks.tsx';
import { type DraftStore, useDraft } from './use-draft.ts';
import { type Submission, isAnswerable, useSubmit } from './use-submit.ts';

interface RunContentProps extends EventData<'page'> {
  changes: EventData<'changes'> | undefined;
  draft: Draft;
  store: DraftStore;
  submission: Submission;
}

function RunContent({ page, deliveries, changes, draft, store, submission }: RunContentProps) {
  const instructions = useDocument(page.run.ask ? '' : page.template, page.values);
  const answerable = isAnswerable(page);
  const agentDoneTaskIds = page.run.tasks.filter(({ status }) => status === 'done').map(({ id }) => id);
  const checkedTaskIds = answerable ? draft.ticks : page.agent ? agentDoneTaskIds : page.run.ticks;
  const hasEnded = page.run.endedAt !== null;
  // The result and the hold notice appear at the top of the page.
  useLayoutEffect(() => scrollTo(0, 0), [hasEnded, page.run.state === 'held']);

  // Preact skips memoized elements, so a keystroke re-renders only the form.
  const sections = useMemo(
    () => ({
      header: <Header page={page} />,
      outcome: <Outcome page={page} />,
      standing: <StatusNotices page={page} />,
      feedback: <Feedback page={page} />,
      rounds: <Rounds page={page} />,
      changes: changes && <Changes {...changes} />,
      ask: page.run.ask && <AskSection page={page} ask={page.run.ask} />,
      tasks: <Tasks page={page} changes={changes?.total} />,
      hold: <PermissionSection page={page} />,
      log: page.execution && page.run.state !== 'held' && <Log run={page.run} />,
      script: page.execution && !page.allowance && (
        <Section title={page.agent ? 'Agent' : 'Command'}>
          <ExecutionCard
            title={page.agent ? 'Settings' : 'Script'}
            execution={page.execution}
            agent={page.agent}
          />
        </Section>
      ),
      deliveries: <Deliveries deliveries={deliveries} />,
      input: !page.run.ask && <InputSection page={page} />,
      outline: <Outline headings={instructions.headings} />,
      chain: !page.run.ask && <ChainSection page={page} />,
      timeline: <Timeline page={page} />,
    }),
    [page, deliveries, changes, instructions.headings],
  );

  return (
    <>
      {sections.header}
      <div class="columns">
        {sections.outline}
        <div class="column">
          {sections.outcome}
          {sections.standing}
          {sections.feedback}
          {sections.hold}
          {sections.ask}
          {sections.tasks}
          {hasEnded && sections.deliveries}
          {sections.log}
          {!answerable && <UnsubmittedDraft page={page} draft={draft} />}
          {sections.input}
          {sections.changes}
          {sections.rounds}
          <Instructions
            document={instructions}
            checkedTaskIds={checkedTaskIds}
            store={answerable ? store : undefined}
          />
          {answerable && <AnswerForm page={page} draft={draft} store={store} submission={submission} />}
          {sections.script}
          {!hasEnded && sections.deliveries}
          {sections.chain}
          {sections.timeline}
        </div>
      </div>
      <ActionBar
        page={page}
        tasks={page.agent ? [] : instructions.tasks}
        checkedTaskIds={checkedTaskIds}
        submission={submission}
      />
    </>
  );
}

function RunContainer() {
  const [changes, setChanges] = useState<RunContentProps['changes']>();
  useControllerEvent('changes', setChanges);
  const [pageEvent, setPageEvent] = useState<EventData<'page'>>();
  const [warnings, setWarnings] = useState<{ runner?: string | null; draft?: string | null }>({});
  const [draft, store] = useDraft();
  const submission = useSubmit(store, pageEvent?.page);
  useControllerEvent('page', setPageEvent);
  const [previewEvent, setPreviewEvent] = useState<EventData<'preview'>>();
  useControllerEvent('preview', setPreviewEvent);
  useControllerEvent('warning', ({ source, message }) =>
    setWarnings((previous) => ({ ...previous, [source]: message })),
  );
  const warning = warnings.draft ?? warnings.runner;

  return (
    <main class="run">
      {warning && (
        <div class="trouble">
          <Notice kind="warning">{warning}</Notice>
        </div>
      )}
      {pageEvent && (
        <RunContent {...pageEvent} changes={changes} draft={draft} store={store} submission={submission} />
      )}
      {previewEvent && <Preview {...previewEvent} draft={draft} store={store} submission={submission} />}
      {!pageEvent && !previewEvent && warning && <UnsubmittedDraft draft={draft} />}
    </main>
  );
}

/** Remounts the page for each run, which also clears a rendering error of the previous run. */
export function RunApp() {
  const controller = useController();
  const [runId, setRunId] = useState<string>();
  useControllerEvent('showRun', (event) => setRunId(event.runId));
  const runController = useMemo(() => controller.forRun(runId), [controller, runId]);
  return (
    <ControllerContext.Provider key={runId} value={runController}>
      <ErrorBoundary>
        <RunContainer />
      </ErrorBoundary>
    </ControllerContext.Provider>
  );
}
