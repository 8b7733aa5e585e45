import type { Ask } from '../../../core/run.ts';
import { Button } from '../controls.tsx';
import type { Submission } from './use-submit.ts';

interface AskButtonsProps {
  ask: Ask;
  submission: Submission;
  shortcut: string;
}

export function AskButtons({
  ask,
  submission: { submitVerdict, submitButtonAnswer },
  shortcut,
}: AskButtonsProps) {
  if (ask.kind === 'approval')
    return (
      <span class="action-buttons">
        <Button icon="circle-slash" title="Requires a note" onClick={() => submitVerdict('reject')}>
          Reject
        </Button>
        <Button kind="primary" icon="check" title={shortcut} onClick={() => submitVerdict('approve')}>
          Approve
        </Button>
      </span>
    );
  if (ask.buttons.length === 0)
    return (
      <Button kind="primary" icon="check" title={shortcut} onClick={() => submitVerdict('submit')}>
        Submit
      </Button>
    );
  return (
    <span class="action-buttons">
      {ask.takesText && (
        <Button icon="comment" title={shortcut} onClick={() => submitVerdict('submit')}>
          Send Response Only
        </Button>
      )}
      {ask.buttons.map((answer) => (
        <Button key={answer} kind="primary" onClick={() => submitButtonAnswer(answer)}>
          {answer}
        </Button>
      ))}
    </span>
  );
}
