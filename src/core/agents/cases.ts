import { type AutomationFile, type AutomationRef, getAutomationKey } from '../../definition/catalog.ts';
import { toPredecessor } from '../../definition/graph/chain-graph.ts';
import { isAgentStep } from '../../definition/step-kinds.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import type { Case } from '../records.ts';
import type { Actor, Run } from '../run.ts';
import { getStepResults } from '../runs/expression-context.ts';
import { buildRun, createChain, getInvalidFileReason, startRun } from '../runs/start-run.ts';

/** Saves run `id` as a case and returns the case name. */
export function saveCase(work: UnitOfWork, { id, name }: { id: string; name?: string }): string {
  const run = work.getRun(id);
  if (!isAgentStep(run) || run.state !== 'done')
    throw new AppError('conflict', 'Only a completed agent run can be saved as a case.');
  const key = name?.trim() || run.id;
  const existingCase = work.getRecord('case', getAutomationKey(run), key);
  if (existingCase && existingCase.run !== run.id)
    throw new AppError('conflict', `"${run.name}" already has a case named "${key}".`);
  const { input, previous, review, summary, fields } = run;
  const steps = Object.entries(getStepResults(work, run, 'all')).filter(
    ([, step]) => Date.parse(step.endedAt ?? '') <= (run.endedAt ?? 0),
  );
  const caseContext = {
    run: run.id,
    savedAt: work.now,
    chainInput: work.getChain(run).input,
    steps: Object.fromEntries(steps),
  };
  work.putRecord(
    'case',
    getAutomationKey(run),
    { ...caseContext, input, previous, review, summary, fields },
    key,
  );
  return key;
}

function requireCase(work: UnitOfWork, automation: AutomationRef, name: string): Case {
  const savedCase = work.getRecord('case', getAutomationKey(automation), name);
  if (!savedCase) throw new AppError('not-found', `"${automation.name}" has no case "${name}".`);
  return savedCase;
}

export function removeCase(work: UnitOfWork, { entry, name }: { entry: AutomationRef; name: string }): void {
  requireCase(work, entry, name);
  work.putRecord('case', getAutomationKey(entry), undefined, name);
}

/** Runs the current definition on a case's input. A replay starts no successors and sends no notifications. */
export function replayCase(
  work: UnitOfWork,
  {
    entry,
    checkout,
    name,
    actor,
  }: { entry: AutomationFile; checkout: string | null; name: string; actor: Actor },
): Run {
  const { input, previous, review, chainInput, steps } = requireCase(work, entry, name);
  if (!entry.definition) throw new AppError('invalid', getInvalidFileReason(entry));
  if (!isAgentStep(entry)) throw new AppError('conflict', `"${entry.name}" is no longer an agent step.`);
  const run = {
    ...buildRun(work, { step: toPredecessor(work.catalog, entry), entry, checkout, input, previous }),
    review,
    replay: name,
  };
  createChain(work, run, entry, actor, actor.insideRun === undefined ? [] : [actor.insideRun]);
  work.updateChain(run, { input: chainInput, steps });
  return startRun(work, run, entry, { actor, detail: `Replay of the case "${name}"` });
}
