import type { Draft } from '../../../core/run.ts';
import { STEP_TRAITS, isReviewStep } from '../../../definition/step-kinds.ts';
import type { Field } from '../../../definition/types.ts';
import type { RunPage, RunView } from '../../../protocol/views.ts';
import { Button, ScrollArea, Section } from '../controls.tsx';
import { Markdown } from '../markdown/Markdown.tsx';
import { FieldInput } from './FieldInput.tsx';
import { ResponseEditor, type ResponseLabels } from './ResponseEditor.tsx';
import { Destinations } from './Verdicts.tsx';
import { PropertyList, describeActor, formatFieldValue } from './common.tsx';
import type { DraftStore } from './use-draft.ts';
import { type Submission, getFormFields } from './use-submit.ts';

const getOwnValue = <Value,>(record: Record<string, Value>, name: string): Value | undefined =>
  Object.hasOwn(record, name) ? record[name] : undefined;

/** Shows the answer of the run that this run repeats. Copying it does not overwrite entered values. */
function PreviousAnswer({ page, earlier, store }: { page: RunPage; earlier: RunView; store: DraftStore }) {
  if (earlier.summary === '' && Object.keys(earlier.fields).length === 0) return null;

  function copyPreviousAnswer() {
    const { response, fields } = store.getDraft();
    const copied = page.fields.flatMap(({ name, default: defaultValue = '' }) => {
      const value = getOwnValue(earlier.fields, name);
      const isUnmodified = ['', String(defaultValue)].includes(String(getOwnValue(fields, name) ?? ''));
      return value !== undefined && isUnmodified ? [[name, value] as const] : [];
    });
    store.updateDraft({
      fields: { ...fields, ...Object.fromEntries(copied) },
      response: response || earlier.summary,
    });
    if (!store.getDraft().response.includes(earlier.summary)) store.appendToResponse(earlier.summary);
  }

  return (
    <div class="card">
      <div class="card-head">
        <span>Previous answer{earlier.answeredBy && `, by ${describeActor(earlier.answeredBy)}`}</span>
        <Button kind="quiet" icon="arrow-down" onClick={copyPreviousAnswer}>
          Copy into This Answer
        </Button>
      </div>
      <ScrollArea label="Previous answer">
        <Markdown text={earlier.summary} />
        <PropertyList values={earlier.fields} fields={page.fields} />
      </ScrollArea>
    </div>
  );
}

function getResponseLabels({ run: { ask, by }, fields }: RunPage): ResponseLabels {
  if (STEP_TRAITS[by].isReview)
    return ask
      ? { label: 'Note', requirement: 'required to reject', hint: 'A note for the requester' }
      : {
          label: 'Note',
          requirement: 'required to send back, reject or record a fix',
          hint: 'Findings or requested changes',
        };
  if (!ask) return { label: 'Response', requirement: 'optional', hint: 'What you did and found' };
  const requirement =
    ask.takesText && fields.length > 0 ? 'sent with your answer, or on its own' : 'optional';
  return { label: 'Response', requirement, hint: 'Your response' };
}

interface AnswerFormProps {
  page: RunPage;
  draft: Draft;
  store: DraftStore;
  submission: Submission;
}

export function AnswerForm({ page, draft, store, submission }: AnswerFormProps) {
  const isReview = isReviewStep(page.run);
  const getOriginalValue = ({ name, default: defaultValue }: Field) => {
    const original = isReview
      ? (getOwnValue(page.run.previous?.fields ?? {}, name) ?? defaultValue)
      : undefined;
    const isChanged =
      original !== undefined && String(original) !== String(getOwnValue(draft.fields, name) ?? '');
    return isChanged ? formatFieldValue(original) : undefined;
  };
  return (
    <Section title="Your answer" name="answer">
      {page.earlier && !isReview && <PreviousAnswer page={page} earlier={page.earlier} store={store} />}
      {getFormFields(page).map((field) => (
        <FieldInput
          key={field.name}
          field={field}
          value={getOwnValue(draft.fields, field.name)}
          error={getOwnValue(submission.errors, field.name)}
          original={getOriginalValue(field)}
          submitAttempted={submission.submitAttempted}
          onChange={(value) =>
            store.updateDraft({ fields: { ...store.getDraft().fields, [field.name]: value } })
          }
        />
      ))}
      <Destinations page={page} submission={submission} />
      <ResponseEditor
        labels={getResponseLabels(page)}
        text={draft.response}
        store={store}
        onError={submission.showError}
      />
    </Section>
  );
}
