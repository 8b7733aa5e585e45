import { getAutomationKey } from '../../definition/catalog.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import type { Run } from '../run.ts';

/** The maximum number of runs of one automation in a chain without a user's answer in between. */
export const MAX_UNATTENDED_RUNS = 10;

export const isLooping = (work: UnitOfWork, run: Run): boolean =>
  (work.getChain(run).streak[getAutomationKey(run)] ?? 0) >= MAX_UNATTENDED_RUNS;

/** Counts a run that proceeded without a user's answer. */
export function incrementUnattendedRunCount(work: UnitOfWork, run: Run): void {
  const { streak } = work.getChain(run);
  work.updateChain(run, {
    streak: { ...streak, [getAutomationKey(run)]: (streak[getAutomationKey(run)] ?? 0) + 1 },
  });
}

/** Called when a user acts on the chain, which shows that it is not an unattended loop. */
export function resetUnattendedRunCounts(work: UnitOfWork, run: Run): void {
  if (Object.keys(work.getChain(run).streak).length > 0) work.updateChain(run, { streak: {} });
}
