import type { Catalog } from '../../definition/catalog.ts';
import { type ExpressionContext, getExpressionDependencies } from '../../definition/expressions/evaluate.ts';
import type { Definition } from '../../definition/types.ts';
import { findPlaceholders } from '../../markdown/placeholders.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { type PreviousResult, type Run, pickResult } from '../run.ts';

export const toIsoString = (time: number | null): string | null =>
  time === null ? null : new Date(time).toISOString();

export const getRepositoryLabel = (catalog: Catalog, repository: string | null): string | null =>
  catalog.getRepository(repository)?.label ?? null;

export function toPreviousResult(catalog: Catalog, run: Run): PreviousResult {
  const { id, title, answeredBy } = run;
  const origin = {
    automation: run.name,
    repository: getRepositoryLabel(catalog, run.repository),
    endedAt: toIsoString(run.endedAt),
  };
  const summary =
    run.state === 'failed' ? [run.reason, run.summary].filter(Boolean).join('\n\n') : run.summary;
  return { id, title, ...origin, ...pickResult(run), summary, answeredBy };
}

interface DefinitionExpressions {
  /** The expressions in the title and the instructions, each in `{{ }}`. A run stores their values. */
  displayed: string[];
  /** The `displayed` expressions plus those in field defaults, without braces. */
  all: string[];
}

const EXPRESSIONS_CACHE = new WeakMap<Definition, DefinitionExpressions>();

export function getDefinitionExpressions(definition: Definition): DefinitionExpressions {
  const cached = EXPRESSIONS_CACHE.get(definition);
  if (cached) return cached;
  const { title, body, inputs, fields } = definition;
  const displayed = extractExpressions([title, body]);
  const defaults = [...inputs, ...fields].flatMap((field) =>
    typeof field.default === 'string' ? field.default : [],
  );
  const expressions = {
    displayed: displayed.map((expression) => `{{ ${expression} }}`),
    all: [...displayed, ...extractExpressions(defaults)],
  };
  EXPRESSIONS_CACHE.set(definition, expressions);
  return expressions;
}

export const extractExpressions = (texts: string[]): string[] => [
  ...new Set(texts.flatMap(findPlaceholders).map(({ expression }) => expression)),
];

export function getStepResults(
  work: UnitOfWork,
  run: Run,
  names: string[] | 'all',
): Record<string, PreviousResult> {
  if (run.id === run.chain) return run.replay === null ? {} : (work.getChain(run).steps ?? {});
  const latestRuns =
    names === 'all'
      ? work.listRunsAfter(run.chain, 0)
      : names.flatMap((name) => work.findLatestRun(run.chain, name, undefined, run.seq) ?? []);
  return Object.fromEntries(
    latestRuns
      .filter(
        ({ id, repository }) =>
          id !== run.id && (!work.catalog.team || [run.repository, ...run.carries].includes(repository)),
      )
      .map((latestRun) => [latestRun.name, toPreviousResult(work.catalog, latestRun)]),
  );
}

/**
 * Builds the variables visible to `expressions` in `run`. Variables that need a query are loaded only if referenced.
 */
export function buildExpressionContext(
  work: UnitOfWork,
  run: Run,
  expressions: string[] | 'all',
): ExpressionContext {
  const references =
    expressions === 'all'
      ? [{ roots: ['last'], steps: 'all' as const }]
      : expressions.map(getExpressionDependencies);
  const steps = references.some((reference) => reference.steps === 'all')
    ? 'all'
    : references.flatMap((reference) => reference.steps);
  const lastDoneRun = references.some(({ roots }) => roots.some((root) => root === 'last'))
    ? work.findLastDoneRun(run)
    : undefined;
  return {
    input: run.input,
    previous: run.previous,
    steps: getStepResults(work, run, steps),
    chain: {
      id: run.chain,
      input: run.id === run.chain && run.replay === null ? run.input : work.getChain(run).input,
    },
    last: lastDoneRun ? toPreviousResult(work.catalog, lastDoneRun) : null,
    review: run.review,
    run: {
      id: run.id,
      automation: run.name,
      repository: getRepositoryLabel(work.catalog, run.repository),
      chain: run.chain,
      round: run.round,
      createdAt: toIsoString(run.createdAt),
    },
  };
}
