import { LIMITS } from '../../definition/limits.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { type Actor, type Run, isRunOpen } from '../run.ts';
import { checkCanManage } from '../team/permissions.ts';
import { setAutomationPaused } from './automation-state.ts';
import { endRun } from './lifecycle.ts';
import { checkSize, createAlreadyEndedError } from './validation.ts';

export interface StopCommand {
  id: string;
  actor: Actor;
  reason?: string;
  all?: boolean;
  pause?: boolean;
}

export function stopRun(work: UnitOfWork, { id, actor, reason = '', ...options }: StopCommand): Run {
  checkSize('The reason', reason, LIMITS.responseBytes);
  const run = work.getRun(id);
  checkCanManage(work, run, actor, 'stop its runs');
  if (!isRunOpen(run)) throw createAlreadyEndedError(run);
  if (options.pause) setAutomationPaused(work, { automation: run, paused: true, actor });
  for (const openRun of options.all
    ? work.listOpenRuns(run).filter((candidate) => candidate.repository === run.repository || !run.ask)
    : [run])
    endRun(work, openRun, 'stopped', actor, reason || null);
  return run;
}
