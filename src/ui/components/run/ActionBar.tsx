import { useMemo } from 'preact/hooks';
import { formatCount } from '../../../definition/count.ts';
import { isReviewStep } from '../../../definition/step-kinds.ts';
import type { Task } from '../../../markdown/tasks.ts';
import type { RunPage } from '../../../protocol/views.ts';
import { useController } from '../../controller-client.ts';
import { Button, Notice } from '../controls.tsx';
import { revealElement } from '../markdown/dom.ts';
import { AskButtons } from './AskButtons.tsx';
import { GoToAnswerButton } from './GoToAnswerButton.tsx';
import { Verdicts } from './Verdicts.tsx';
import { type Submission, isAnswerable } from './use-submit.ts';

const ACTION_BUTTONS = [
  { action: 'snooze', icon: 'bell-slash', label: 'Snooze' },
  { action: 'stop', icon: 'debug-stop', label: 'Stop' },
  { action: 'dismiss', icon: 'close', label: 'Dismiss' },
  { action: 'rerun', icon: 'debug-rerun', label: 'Rerun' },
] as const;

function describeNextSteps({ next, run, destinations }: RunPage, destination: string | undefined): string {
  if (run.ask) return `Your answer is sent to ${run.ask.asker ?? 'the requesting program'}.`;
  const selectedDestinations = destinations.filter(
    ({ to }) => destination === undefined || to === destination,
  );
  if (selectedDestinations.length > 0)
    return `Approve starts: ${selectedDestinations.map(({ label }) => label).join(' or ')}`;
  const steps = next.map(({ title, repository, caveat }) => {
    const repositorySuffix = repository !== null && repository !== run.repository ? ` in ${repository}` : '';
    return `${title}${repositorySuffix}${caveat ? ` (${caveat})` : ''}`;
  });
  return steps.length > 0
    ? `${isReviewStep(run) ? 'Approve' : 'Submit'} starts: ${steps.join('; ')}`
    : 'No next step.';
}

interface ActionBarProps {
  page: RunPage;
  tasks: Task[];
  checkedTaskIds: string[];
  submission: Submission;
}

/** Stays at the bottom of the window while the page scrolls. */
export function ActionBar({ page, tasks, checkedTaskIds, submission }: ActionBarProps) {
  const controller = useController();
  const { phase, errorMessage, submitVerdict, dismissNotice } = submission;
  const { ask } = page.run;
  const answerable = isAnswerable(page);
  const openTaskCount = useMemo(() => {
    const checkedIds = new Set(checkedTaskIds);
    return tasks.filter(({ id }) => !checkedIds.has(id)).length;
  }, [tasks, checkedTaskIds]);
  const isConfirming = answerable && phase === 'asking' && openTaskCount > 0;
  const nextRun = page.started.find(({ state }) => state === 'waiting' || state === 'held');
  const shortcut = navigator.userAgent.includes('Mac') ? 'Cmd+Enter' : 'Ctrl+Enter';

  function showOpenTask() {
    dismissNotice();
    revealElement(() => document.querySelector<HTMLElement>('[data-task]:not(:checked)'), 'center');
  }

  if (page.actions.length === 0 && tasks.length === 0 && !errorMessage && !nextRun) return null;
  return (
    <div class="action-bar" role="group" aria-label="Actions">
      {errorMessage && (
        <Notice kind="error">
          <span>{errorMessage}</span>
          <Button onClick={dismissNotice}>Close</Button>
        </Notice>
      )}
      {isConfirming && (
        <Notice kind="warning">
          <span>
            {openTaskCount === 1 ? '1 task is' : `${openTaskCount} tasks are`} still open.{' '}
            {isReviewStep(page.run) ? 'Approve again to continue anyway.' : 'Submit anyway?'}
          </span>
          <Button onClick={showOpenTask}>Show Open Task</Button>
        </Notice>
      )}
      <div class="action-row">
        <div class="action-status">
          {tasks.length > 0 && (
            <span class="progress">
              <progress
                aria-label="Tasks completed"
                max={tasks.length}
                value={tasks.length - openTaskCount}
              />
              {tasks.length - openTaskCount} of {formatCount(tasks.length, 'task')}
            </span>
          )}
          {nextRun && <span class="muted">Next: {nextRun.title}</span>}
          {answerable && <span class="muted">{describeNextSteps(page, submission.destination)}</span>}
        </div>
        <div class="action-buttons">
          {answerable && <GoToAnswerButton />}
          {ACTION_BUTTONS.filter(({ action }) => page.actions.includes(action)).map(
            ({ action, icon, label }) => (
              <Button
                key={action}
                kind={(isReviewStep(page.run) || ask) && answerable ? 'quiet' : 'secondary'}
                icon={icon}
                onClick={() => controller.send('performAction', { action })}
              >
                {label}
              </Button>
            ),
          )}
          {page.run.state === 'held' && page.actions.includes('allow') && (
            <Button kind="primary" icon="workspace-trusted" onClick={() => controller.send('allowRun', {})}>
              Allow
            </Button>
          )}
          {page.actions.includes('save-case') && (
            <Button
              icon="beaker"
              title="Save this input and result to replay after a change"
              onClick={() => controller.send('performAction', { action: 'saveCase' })}
            >
              Save as Case
            </Button>
          )}
          {nextRun && (
            <Button
              kind="primary"
              icon="arrow-right"
              onClick={() => controller.send('openRun', { id: nextRun.id })}
            >
              Open Next Step
            </Button>
          )}
          {ask && answerable && <AskButtons ask={ask} submission={submission} shortcut={shortcut} />}
          {!ask && page.actions.includes('submit') && (
            <Button kind="primary" icon="check" title={shortcut} onClick={() => submitVerdict('submit')}>
              {phase === 'sending' ? 'Submitting…' : isConfirming ? 'Submit Anyway' : 'Submit'}
            </Button>
          )}
        </div>
      </div>
      {!ask && <Verdicts page={page} submission={submission} shortcut={shortcut} />}
    </div>
  );
}
