import type { AgentSettings } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { type AgentState, type AgentTask, type Run, isRunOpen } from '../run.ts';
import { RULE_ACTOR, completeProcessRun, endRun } from '../runs/lifecycle.ts';
import { ASK_DEFAULTS, createAsk } from './create-ask.ts';

const MAX_IDLE_STOPS = 3;
const KEEP_GOING_BUTTON = 'Keep going';
const FINISH_BUTTON = 'Finish as it is';

const isOpenTask = ({ status }: AgentTask): boolean => status === 'todo' || status === 'in-progress';

function resumeAgentRun(work: UnitOfWork, run: Run, agent: AgentState, reason: string): void {
  work.updateRun(run, { state: 'queued', reason: null, agent: { ...agent, isParked: false } });
  work.appendTimelineEntry(run, 'resumed', null, reason);
}

function suspendAgentRun(work: UnitOfWork, run: Run, agent: AgentState): void {
  work.updateRun(run, { reason: 'Waiting for an answer.', agent: { ...agent, isParked: true } });
}

function createStuckAsk(work: UnitOfWork, run: Run, openTasks: AgentTask[]): void {
  const text = [
    `"${run.title}" is stuck`,
    `The agent exited ${MAX_IDLE_STOPS} times without closing a task. Open tasks:`,
    openTasks.map((task) => `- ${task.text}`).join('\n'),
    `Last message:\n\n${run.summary.slice(-10_000).replace(/^/gm, '> ')}`,
    'Your response is sent to the agent.',
  ].join('\n\n');
  const ask = {
    ...ASK_DEFAULTS,
    kind: 'stuck' as const,
    text,
    buttons: [KEEP_GOING_BUTTON, FINISH_BUTTON],
    asker: run.name,
    run: run.id,
  };
  createAsk(work, { ask, repository: run.repository, checkout: run.checkout });
}

/** Completes, suspends or resumes `run` after its agent process exits without an error. */
export function handleAgentExit(
  work: UnitOfWork,
  run: Run,
  previousState: AgentState,
  { keepGoing }: AgentSettings,
): void {
  const openTasks = previousState.tasks.filter(isOpenTask);
  const closedCount = previousState.tasks.length - openTasks.length;
  const idleStops = closedCount > previousState.mostClosed ? 0 : previousState.idleStops + 1;
  const agent = {
    ...previousState,
    stops: previousState.stops + 1,
    mostClosed: Math.max(closedCount, previousState.mostClosed),
  };
  const undeliveredAsks = work.getRunsById(agent.unheard);
  work.updateRun(run, { agent });
  if (!keepGoing || (undeliveredAsks.length === 0 && openTasks.length === 0))
    return completeProcessRun(work, run);
  if (undeliveredAsks.some(isRunOpen)) return suspendAgentRun(work, run, agent);
  if (undeliveredAsks.length > 0) return resumeAgentRun(work, run, agent, 'Answer received.');
  if (idleStops < MAX_IDLE_STOPS)
    return resumeAgentRun(work, run, { ...agent, idleStops }, `Tasks still open: ${openTasks.length}.`);
  createStuckAsk(work, run, openTasks);
  suspendAgentRun(work, run, { ...(run.agent ?? agent), idleStops: 0 });
}

/** If `endedRun` is an ask, resumes or ends its agent run. If it is an agent run, stops its open stuck asks. */
export function propagateAgentRunEnd(work: UnitOfWork, endedRun: Run): void {
  for (const ask of work.getRunsById(endedRun.agent?.unheard ?? [])) {
    if (ask.ask?.kind === 'stuck' && isRunOpen(ask))
      endRun(work, ask, 'stopped', RULE_ACTOR, `The agent run is ${endedRun.state}.`);
  }
  const run = endedRun.ask?.run ? work.findRun(endedRun.ask.run) : undefined;
  if (!run?.agent?.isParked || run.state !== 'running') return;
  if (endedRun.ask?.kind === 'stuck' && endedRun.state === 'stopped')
    return endRun(work, run, 'stopped', RULE_ACTOR, 'The agent was stuck and its ask was stopped.');
  if (endedRun.ask?.kind === 'stuck' && endedRun.fields.answer === FINISH_BUTTON) {
    const tasks = run.agent.tasks.map((task) =>
      isOpenTask(task) ? { ...task, status: 'skipped' as const } : task,
    );
    work.updateRun(run, { agent: { ...run.agent, tasks, isParked: false } });
    work.appendTimelineEntry(run, 'tasks', endedRun.answeredBy, 'The open tasks were skipped.');
    return completeProcessRun(work, run);
  }
  if (!work.getRunsById(run.agent.unheard).some(isRunOpen))
    resumeAgentRun(work, run, run.agent, 'Answer received.');
}
