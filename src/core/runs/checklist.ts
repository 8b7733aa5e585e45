import type { Definition } from '../../definition/types.ts';
import { interpolateText } from '../../markdown/placeholders.ts';
import { listTasks } from '../../markdown/tasks.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import type { AgentState, AgentTask, Run } from '../run.ts';

const CHECKED_TASK_IDS_CACHE = new WeakMap<Definition, string[]>();

/** Returns the ids of the task items that are checked in `definition.body`. Skips parsing if there is no `[x]`. */
export function getInitialCheckedTaskIds(definition: Definition): string[] {
  const checkedIds =
    CHECKED_TASK_IDS_CACHE.get(definition) ??
    (/\[x\]/i.test(definition.body) ? listTasks(definition.body) : [])
      .filter((task) => task.checked)
      .map(({ id }) => id);
  CHECKED_TASK_IDS_CACHE.set(definition, checkedIds);
  return checkedIds;
}

/** Builds the tasks from the task items in `body`. After a send-back, keeps the asks of the superseded run. */
export function buildInitialAgentState(work: UnitOfWork, run: Run, { body }: Definition): AgentState {
  const tasks = listTasks(body).map(({ id, text, checked }): AgentTask => ({
    id,
    text: interpolateText(text, run.values),
    status: checked ? 'done' : 'todo',
    files: [],
  }));
  const asks = run.review && run.supersedes !== null ? (work.getRun(run.supersedes).agent?.asks ?? []) : [];
  const closedCount = tasks.filter(({ status }) => status === 'done').length;
  return {
    tasks,
    asks,
    unheard: [],
    stops: 0,
    idleStops: 0,
    mostClosed: closedCount,
    usedMs: 0,
    isParked: false,
    summary: null,
  };
}
