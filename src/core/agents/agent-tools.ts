import { LIMITS } from '../../definition/limits.ts';
import type { FieldValues } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import { type Actor, type AgentState, type AgentTask, type Run, type RunResult, isRunOpen } from '../run.ts';
import { validateOutputFields } from '../runs/lifecycle.ts';
import { checkIsPerson, checkSize } from '../runs/validation.ts';

const MAX_TASK_COUNT = 500;

function requireOpenAgentRun(work: UnitOfWork, id: string | undefined): { run: Run; agent: AgentState } {
  const run = id === undefined ? undefined : work.findRun(id);
  if (!run?.agent)
    throw new AppError('forbidden', 'This tool is available only inside an agent run started by Your Turn.');
  if (!isRunOpen(run)) throw new AppError('conflict', `Run ${run.id} is ${run.state}.`);
  return { run, agent: run.agent };
}

function applyTaskChanges(
  work: UnitOfWork,
  run: Run,
  agent: AgentState,
  changes: Partial<AgentTask>[],
  actor: Actor | null,
): AgentTask[] {
  const tasks = [...agent.tasks];
  for (const { id, text, status, files } of changes) {
    const index = tasks.findIndex((task) => (id === undefined ? task.text === text : task.id === id));
    const existingTask = tasks[index];
    if (!existingTask && !text)
      throw new AppError(
        'invalid',
        `Task "${id}" not found. To add a task, provide "text". Existing tasks: ${tasks.map((task) => task.id).join(', ')}.`,
      );
    const updatedTask = {
      id: existingTask?.id ?? id ?? `task-${work.environment.generateId().slice(-6)}`,
      text: text ?? existingTask?.text ?? '',
      status: status ?? existingTask?.status ?? 'todo',
      files: files ?? existingTask?.files ?? [],
    };
    if (updatedTask.status !== existingTask?.status)
      work.appendTimelineEntry(run, 'task', actor, `${updatedTask.status}: ${updatedTask.text}`);
    tasks[existingTask ? index : tasks.length] = updatedTask;
  }
  if (tasks.length > MAX_TASK_COUNT)
    throw new AppError('too-large', `A run can have at most ${MAX_TASK_COUNT} tasks.`);
  checkSize('The task list', JSON.stringify(tasks), LIMITS.responseBytes);
  work.updateRun(run, { agent: { ...agent, tasks } });
  return tasks;
}

/** Updates and adds tasks of run `from`. Tasks cannot be removed, only skipped, which the timeline records. */
export function updateTasks(
  work: UnitOfWork,
  { from, tasks }: { from: string | undefined; tasks: Partial<AgentTask>[] },
): AgentTask[] {
  const { run, agent } = requireOpenAgentRun(work, from);
  return applyTaskChanges(work, run, agent, tasks, null);
}

export function setTaskStatus(
  work: UnitOfWork,
  { id, task, status, actor }: { id: string; task: string; status: AgentTask['status']; actor: Actor },
): Run {
  checkIsPerson(actor, 'answer');
  const run = work.getRun(id);
  if (!run.agent || !isRunOpen(run)) throw new AppError('conflict', `Run ${run.id} has no open task list.`);
  applyTaskChanges(work, run, run.agent, [{ id: task, status }], actor);
  return run;
}

/** Sets the result of run `from`. Returns the names of the declared fields that are still missing. */
export function setResult(
  work: UnitOfWork,
  {
    from,
    ...result
  }: { from: string | undefined; fields?: FieldValues } & Partial<
    Pick<RunResult, 'summary' | 'links' | 'files'>
  >,
): string[] {
  checkSize('The result', JSON.stringify(result), LIMITS.responseBytes);
  const { run, agent } = requireOpenAgentRun(work, from);
  const mergedFields = { ...run.fields, ...result.fields };
  const { errors } = validateOutputFields(run, work.getDefinition(run), mergedFields);
  const invalidEntries = Object.entries(errors).filter(([name]) => name in mergedFields);
  if (invalidEntries.length > 0)
    throw new AppError('invalid', invalidEntries.map(([name, reason]) => `${name}: ${reason}`).join('\n'), {
      fields: Object.fromEntries(invalidEntries),
    });
  const { summary = agent.summary, links = run.links, files = run.files } = result;
  work.updateRun(run, { fields: mergedFields, links, files, agent: { ...agent, summary } });
  return Object.keys(errors);
}

/** Marks the answer to `ask` as delivered, so that run `from` is not resumed for it. */
export function markAnswerDelivered(work: UnitOfWork, { from, ask }: { from: string; ask: string }): void {
  const run = work.findRun(from);
  if (run?.agent?.unheard.includes(ask))
    work.updateRun(run, { agent: { ...run.agent, unheard: run.agent.unheard.filter((id) => id !== ask) } });
}

export function recordWorktree(
  work: UnitOfWork,
  { directory, value }: { directory: string; value: { root: string; chain: string } | undefined },
): void {
  work.putRecord('worktree', directory, value);
}
