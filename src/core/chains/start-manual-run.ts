import type { AutomationFile } from '../../definition/catalog.ts';
import { resolveFieldDefaults } from '../../definition/expressions/evaluate.ts';
import { toPredecessor } from '../../definition/graph/chain-graph.ts';
import { LIMITS } from '../../definition/limits.ts';
import type { FieldValues } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import type { Actor, Run } from '../run.ts';
import { buildExpressionContext, extractExpressions } from '../runs/expression-context.ts';
import {
  buildRun,
  createChain,
  getInvalidFileReason,
  getRunLimitReason,
  getStartQueries,
  startRun,
} from '../runs/start-run.ts';
import { checkFields, checkSize } from '../runs/validation.ts';
import { getUnassignedReviewReason } from '../team/permissions.ts';

export interface ManualRunCommand {
  entry: AutomationFile;
  checkout: string | null;
  actor: Actor;
  context?: string;
  inputs?: FieldValues;
}

export function startManualRun(
  work: UnitOfWork,
  { entry, checkout, actor, context, inputs = {} }: ManualRunCommand,
): Run {
  const { definition } = entry;
  if (!definition) throw new AppError('invalid', getInvalidFileReason(entry));
  checkSize('The context', (context ?? '') + JSON.stringify(inputs).slice(2), LIMITS.responseBytes);
  const denialReason = getUnassignedReviewReason(work.catalog, entry);
  if (denialReason !== undefined) throw new AppError('invalid', denialReason);
  work.prefetch(getStartQueries(entry));
  if (work.countOpenRuns(entry) >= LIMITS.openRuns) throw new AppError('conflict', getRunLimitReason(entry));

  const run = buildRun(work, {
    step: toPredecessor(work.catalog, entry),
    entry,
    checkout,
    input: context ? { context } : {},
  });
  const defaultExpressions = extractExpressions(definition.inputs.map((field) => String(field.default)));
  const inputFields = resolveFieldDefaults(
    definition.inputs,
    buildExpressionContext(work, run, defaultExpressions),
  );
  run.input = { ...run.input, ...checkFields(inputFields, inputs) };
  createChain(work, run, entry, actor, actor.insideRun === undefined ? [] : [actor.insideRun]);
  return startRun(work, run, entry, { actor, detail: 'Run Now' });
}
