import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { getErrorMessage } from '../../../core/errors.ts';
import type { RunPage } from '../../../protocol/views.ts';
import { useController, useControllerEvent, useRequestError } from '../../controller-client.ts';
import type { SubmitResult, Verdict } from '../../messages/run.ts';
import type { DraftStore } from './use-draft.ts';

const VERDICTS_REQUIRING_NOTE = new Set<Verdict | undefined>(['fixed', 'send-back', 'reject']);

export interface Submission {
  phase: 'editing' | 'sending' | 'asking';
  /** Whether a submission has failed, after which every invalid field is marked. */
  submitAttempted: boolean;
  errors: Record<string, string>;
  errorMessage: string | null;
  destination: string | undefined;
  chooseDestination: (to: string) => void;
  submitVerdict: (verdict: Verdict, to?: string) => void;
  /** Submits with the ask button `answer` as the value of the `answer` field. */
  submitButtonAnswer: (answer: string) => void;
  /** Closes the open tasks confirmation or the error message. */
  dismissNotice: () => void;
  showError: (message: string) => void;
}

/** Whether the form is shown. A reviewer who has approved and is waiting for others can still send back or reject. */
export const isAnswerable = ({ actions }: RunPage): boolean =>
  actions.some((action) => ['submit', 'approve', 'reject'].includes(action));

/** Omits the `answer` field of an ask that has buttons, which replace it. */
export const getFormFields = ({ fields, run }: RunPage): RunPage['fields'] =>
  run.ask?.buttons.length ? fields.filter(({ name }) => name !== 'answer') : fields;

export function useSubmit(store: DraftStore, page: RunPage | undefined): Submission {
  const [verdict, setVerdict] = useState<Verdict>();
  const [destination, setDestination] = useState<string>();
  const controller = useController();
  const [phase, setPhase] = useState<Submission['phase']>('editing');
  const [errors, setErrors] = useState<Record<string, string>>({});
  const [errorMessage, setErrorMessage] = useState<string | null>(null);
  const [failureCount, setFailureCount] = useState(0);
  const hasPromptedRef = useRef(false);

  useControllerEvent('fieldErrors', setErrors);
  useRequestError(setErrorMessage);

  function handleResult(result: SubmitResult) {
    hasPromptedRef.current ||= result.status === 'tasksOpen';
    setPhase(result.status === 'tasksOpen' ? 'asking' : 'editing');
    if (result.status !== 'invalid') return;
    setErrors(result.errors);
    const hasFieldError = page && getFormFields(page).some(({ name }) => Object.hasOwn(result.errors, name));
    setErrorMessage(hasFieldError ? null : result.message);
    setFailureCount((count) => count + 1);
  }

  useLayoutEffect(() => {
    // Focus the first missing input, which may be far from the button that was clicked.
    const lacksNote = VERDICTS_REQUIRING_NOTE.has(verdict) && store.getDraft().response.trim() === '';
    const isProceeding = verdict !== undefined && verdict !== 'send-back' && verdict !== 'reject';
    const selectors = [
      isProceeding && '.field.invalid :is(input, select, textarea)',
      isProceeding && destination === undefined && '[name=destination]:enabled',
      lacksNote && '.response textarea',
    ].filter(Boolean);
    if (selectors.length > 0) document.querySelector<HTMLElement>(selectors.join())?.focus();
  }, [failureCount]);

  function submitVerdict(selectedVerdict: Verdict, to = destination, draft = store.getDraft()) {
    if (phase === 'sending') return;
    setVerdict(selectedVerdict);
    setPhase('sending');
    setErrorMessage(null);
    controller
      .request('submit', { verdict: selectedVerdict, to, draft, ignoreOpenTasks: hasPromptedRef.current })
      .then(handleResult, (error: unknown) =>
        handleResult({ status: 'invalid', message: getErrorMessage(error), errors: {} }),
      );
  }

  // `answer` is not saved in the draft. Otherwise, after a failed submission, it would be sent with the next one.
  function submitButtonAnswer(answer: string) {
    const draft = store.getDraft();
    submitVerdict('submit', undefined, { ...draft, fields: { ...draft.fields, answer } });
  }

  const primaryVerdict = page?.actions.find((action) => action === 'submit' || action === 'approve');
  const submitPrimaryVerdict = () =>
    primaryVerdict && submitVerdict(phase === 'asking' && verdict ? verdict : primaryVerdict);
  const submitRef = useRef(submitPrimaryVerdict);
  submitRef.current = submitPrimaryVerdict;
  useLayoutEffect(() => {
    const handleKeyDown = (event: KeyboardEvent) => {
      // Ignore Enter during IME composition, and ignore key repeat so that it does not confirm the prompt that it
      // opened.
      if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || event.isComposing || event.repeat)
        return;
      event.preventDefault();
      event.stopPropagation();
      submitRef.current();
    };
    document.addEventListener('keydown', handleKeyDown);
    return () => document.removeEventListener('keydown', handleKeyDown);
  }, []);

  function chooseDestination(to: string) {
    setDestination(to);
    setErrorMessage(null);
  }

  function dismissNotice() {
    setPhase((currentPhase) => (currentPhase === 'asking' ? 'editing' : currentPhase));
    setErrorMessage(null);
  }

  return {
    phase,
    submitAttempted: failureCount > 0,
    errors,
    errorMessage,
    destination,
    chooseDestination,
    submitVerdict,
    submitButtonAnswer,
    dismissNotice,
    showError: setErrorMessage,
  };
}
