import { formatAssignment } from '../../../presentation/people.ts';
import type { RunPage } from '../../../protocol/views.ts';
import { useController } from '../../controller-client.ts';
import { Button, Time } from '../controls.tsx';
import { Asker } from './AskSection.tsx';
import { StateLabel } from './common.tsx';

const DEADLINE_ACTION_SUFFIXES = {
  wait: '',
  proceed: ', then proceeds automatically',
  'send-back': ', then sent back',
  reject: ', then rejected',
};

export function Header({ page }: { page: RunPage }) {
  const { run, paths, deadline } = page;
  const controller = useController();
  const isOpen = run.endedAt === null;
  return (
    <header class="header">
      <h1>{run.title}</h1>
      <div class="meta">
        <span role="status">
          <StateLabel state={run.state} />
        </span>
        {run.ask && <Asker ask={run.ask} />}
        {run.ask ? (
          run.repository && <span>{run.repository}</span>
        ) : (
          <span>
            {run.repository ?? 'Personal'} /{' '}
            {paths.file ? (
              <Button
                kind="link"
                title="Open the automation's file"
                onClick={() => controller.send('openDefinition', {})}
              >
                {run.automation}
              </Button>
            ) : (
              run.automation
            )}
          </span>
        )}
        <span>
          Started <Time at={run.createdAt} />
        </span>
        {isOpen && run.dueAt && (
          <span>
            {Date.parse(run.dueAt) < Date.now() ? 'Overdue since' : 'Due'} <Time at={run.dueAt} />
            {deadline && DEADLINE_ACTION_SUFFIXES[deadline.action]}
            {deadline?.escalate && ` (escalates to ${deadline.escalate})`}
          </span>
        )}
        {isOpen && run.snoozedUntil && (
          <span>
            Snoozed until <Time at={run.snoozedUntil} />
          </span>
        )}
        {run.round > 1 && <span>Round {run.round}</span>}
        {run.replay !== null && <span>Replay of “{run.replay}”</span>}
        <span>Run {run.id}</span>
      </div>
      <Assignment page={page} />
    </header>
  );
}

const ASSIGNMENT_BUTTONS = [
  { requiredAction: 'claim', action: 'claim', label: 'Claim', title: 'Assign this run to yourself' },
  {
    requiredAction: 'release',
    action: 'release',
    label: 'Release',
    title: 'Release the claim and record it in the timeline',
  },
  {
    requiredAction: 'hand-over',
    action: 'handOver',
    label: 'Hand Over',
    title: 'Assign this run to another member',
  },
] as const;

/** Shows the assignees of a team run and the actions that change them. */
function Assignment({ page: { run, actions } }: { page: RunPage }) {
  const controller = useController();
  if (!run.team || run.state !== 'waiting') return null;
  return (
    <div class="holder" role="group" aria-label="Assignment">
      <strong>{formatAssignment(run)}</strong>
      {ASSIGNMENT_BUTTONS.filter(({ requiredAction }) => actions.includes(requiredAction)).map(
        ({ action, label, title }) => (
          <Button
            key={action}
            kind="link"
            title={title}
            onClick={() => controller.send('performAction', { action })}
          >
            {label}
          </Button>
        ),
      )}
    </div>
  );
}
