import { type AgentTask, TASK_STATUSES } from '../../../core/run.ts';
import type { BranchChanges, RunPage } from '../../../protocol/views.ts';
import { useController } from '../../controller-client.ts';
import { Button, Icon, Section } from '../controls.tsx';
import { FileLink, RunLink, StateLabel } from './common.tsx';

const STATUS_DISPLAY: Record<AgentTask['status'], { label: string; icon: string }> = {
  todo: { label: 'To do', icon: 'circle-large-outline' },
  'in-progress': { label: 'In progress', icon: 'play-circle' },
  done: { label: 'Done', icon: 'pass' },
  skipped: { label: 'Skipped', icon: 'circle-slash' },
};

function Asks({ asks }: { asks: RunPage['asks'] }) {
  if (asks.length === 0) return null;
  return (
    <ol class="rows">
      {asks.map((ask) => (
        <li key={ask.id}>
          <StateLabel state={ask.state} label={ask.state === 'done' ? 'Answered' : undefined} />
          <span>
            <RunLink run={ask} />
          </span>
        </li>
      ))}
    </ol>
  );
}

interface TasksProps {
  page: RunPage;
  changes: BranchChanges | undefined;
}

function Task({ task, page: { run, asks, paths }, changes }: TasksProps & { task: AgentTask }) {
  const controller = useController();
  const { id, text, status, files } = task;
  // A file on the agent's branch is not in the working tree.
  const renderFileLink = (file: string) =>
    changes?.files.some(({ path }) => path === file) ? (
      <Button
        key={file}
        kind="link"
        onClick={() => controller.send('openChanges', { sinceLastRound: false, file })}
      >
        {file}
      </Button>
    ) : (
      <FileLink key={file} file={file} origin="root" root={paths.root} />
    );
  return (
    <li class={status}>
      <Icon name={STATUS_DISPLAY[status].icon} />
      <div>
        <span class="task-text">{text}</span>
        {files.length > 0 && <div class="related">{files.map(renderFileLink)}</div>}
        <Asks asks={asks.filter((ask) => ask.task === id)} />
      </div>
      {run.endedAt === null ? (
        <select
          aria-label={`Status of ${text}`}
          value={status}
          onChange={({ currentTarget }) =>
            controller.send('setTask', {
              task: id,
              status: TASK_STATUSES[currentTarget.selectedIndex] ?? status,
            })
          }
        >
          {TASK_STATUSES.map((option) => (
            <option key={option} value={option}>
              {STATUS_DISPLAY[option].label}
            </option>
          ))}
        </select>
      ) : (
        <span class="muted">{STATUS_DISPLAY[status].label}</span>
      )}
    </li>
  );
}

/** Shows an agent's task list and asks. */
export function Tasks({ page, changes }: TasksProps) {
  const { tasks } = page.run;
  const doneCount = tasks.filter(({ status }) => status === 'done').length;
  const otherAsks = page.asks.filter((ask) => !tasks.some(({ id }) => id === ask.task));
  return (
    <>
      {otherAsks.length > 0 && (
        <Section title="Asks">
          <Asks asks={otherAsks} />
        </Section>
      )}
      {tasks.length > 0 && (
        <Section title="Tasks" tools={<span class="muted">{`${doneCount} of ${tasks.length} done`}</span>}>
          <ol class="card agent-tasks">
            {tasks.map((task) => (
              <Task key={task.id} task={task} page={page} changes={changes} />
            ))}
          </ol>
        </Section>
      )}
    </>
  );
}
