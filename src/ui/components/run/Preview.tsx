import type { Draft } from '../../../core/run.ts';
import type { EventData } from '../../messages/index.ts';
import { ExecutionCard } from '../allow/ExecutionCard.tsx';
import { Notice, Section, Time } from '../controls.tsx';
import { useDocument } from '../markdown/use-document.ts';
import { AnswerForm } from './AnswerForm.tsx';
import { InputSection } from './InputSection.tsx';
import { Instructions } from './Instructions.tsx';
import { Outline } from './Outline.tsx';
import { RunLink } from './common.tsx';
import type { DraftStore } from './use-draft.ts';
import type { Submission } from './use-submit.ts';

interface PreviewProps extends EventData<'preview'> {
  draft: Draft;
  store: DraftStore;
  submission: Submission;
}

/** A read-only preview of the page that a run of the automation would show. */
export function Preview({ page, like: sampleRun, ...formProps }: PreviewProps) {
  const { run, execution, agent } = page;
  const instructions = useDocument(page.template, page.values);
  return (
    <>
      <header class="header">
        <h1>{run.title}</h1>
      </header>
      <div class="columns">
        <Outline headings={instructions.headings} />
        <div class="column preview-run">
          <Notice kind="info">
            <span>
              <strong>Preview.</strong>{' '}
              {sampleRun ? (
                <>
                  Values are from the last run, <RunLink run={sampleRun} />, started{' '}
                  <Time at={sampleRun.createdAt} />.
                </>
              ) : (
                'No runs yet, so input values are shown as placeholders.'
              )}
            </span>
          </Notice>
          <InputSection page={page} />
          <Instructions document={instructions} checkedTaskIds={run.ticks} store={undefined} />
          {execution ? (
            <Section title={agent ? 'Agent' : 'Command'}>
              <ExecutionCard title={agent ? 'Settings' : 'Script'} execution={execution} agent={agent} />
            </Section>
          ) : (
            <fieldset disabled>
              <AnswerForm page={page} {...formProps} />
            </fieldset>
          )}
        </div>
      </div>
    </>
  );
}
