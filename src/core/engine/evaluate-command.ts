import type { Catalog } from '../../definition/catalog.ts';
import { startSuccessorRuns } from '../chains/start-successors.ts';
import { QueryNotLoaded, type QueryResults, type StoreQuery } from './store-query.ts';
import { type Changes, type CommandEnvironment, UnitOfWork } from './unit-of-work.ts';

/** A pure command handler. Throws an `AppError` to reject the command. */
export type CommandHandler<Command, Result> = (work: UnitOfWork, command: Command) => Result;

export type CommandEvaluation<Result> = { queries: StoreQuery[] } | { result: Result; changes: Changes };

/**
 * Runs `handler` on the loaded `queryResults`, or returns the queries that are not loaded. The caller loads those and
 * retries, so a handler reads only what its code path needs and performs no I/O.
 */
export function evaluateCommand<Command, Result>(
  queryResults: QueryResults,
  catalog: Catalog,
  handler: CommandHandler<Command, Result>,
  command: Command,
  environment: CommandEnvironment,
): CommandEvaluation<Result> {
  const work = new UnitOfWork(queryResults, catalog, environment);
  try {
    const result = handler(work, command);
    startSuccessorRuns(work);
    return { result, changes: work.getChanges() };
  } catch (error) {
    if (error instanceof QueryNotLoaded) return { queries: error.queries };
    throw error;
  }
}
