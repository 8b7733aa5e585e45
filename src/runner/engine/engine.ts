import { setTimeout as sleep } from 'node:timers/promises';
import { randomUUID } from 'node:crypto';
import { type CommandHandler, evaluateCommand } from '../../core/engine/evaluate-command.ts';
import {
  type QueryResults,
  type StoreQuery,
  buildRecordQuery,
  getQueryKey,
} from '../../core/engine/store-query.ts';
import type { Changes, CommandEnvironment } from '../../core/engine/unit-of-work.ts';
import { isAppError } from '../../core/errors.ts';
import { IMMUTABLE_RECORD_KINDS } from '../../core/records.ts';
import type { Run } from '../../core/run.ts';
import { type Catalog, getAutomationKey } from '../../definition/catalog.ts';
import { LIMITS } from '../../definition/limits.ts';
import type { Definition } from '../../definition/types.ts';
import type { Database, Session } from '../../store/database.ts';
import { applyChanges } from '../../store/mutations.ts';
import { loadQueryResult } from '../../store/queries.ts';
import { readRecords } from '../../store/records.ts';
import { serializeChangeNotifications } from '../team-server/change-notifications.ts';
import { IdGenerator } from './id-generator.ts';

const MAX_CACHED_CONSTANTS = 500;

/** The request that caused a command. Processes that the command starts inherit `environment`. */
export interface RequestOrigin {
  environment: Record<string, string>;
  /** Ids of the requesting client's checkouts. */
  checkouts: string[];
}

type CommitListener = (changes: Changes, origin: RequestOrigin | undefined) => void;

interface ExecuteOptions {
  origin?: RequestOrigin;
  /** Queries that the handler is known to need. Loading them up front saves retries. */
  prefetch?: StoreQuery[];
  /** Additional writes, run in the same transaction before the handler. */
  beforeCommand?: (session: Session) => Promise<void>;
}

/** Executes core command handlers: loads their queries, commits their changes and notifies the listeners. */
export class Engine {
  /** Distinguishes this runner from other replicas. */
  readonly id = randomUUID();
  readonly database: Database;
  private readonly getCatalog: () => Catalog;
  private readonly listeners: CommitListener[] = [];
  private readonly constantCache = new Map<string, unknown>();
  private readonly openCountUpperBounds = new Map<string, number>();
  private readonly idGenerator = new IdGenerator();
  private timeZone: string | undefined;

  constructor(database: Database, getCatalog: () => Catalog) {
    this.database = database;
    this.getCatalog = getCatalog;
  }

  onCommit(listener: CommitListener): void {
    this.listeners.push(listener);
  }

  /** Executes `command` in one transaction. */
  async execute<Command, Result>(
    handler: CommandHandler<Command, Result>,
    command: Command,
    { origin, prefetch, beforeCommand }: ExecuteOptions = {},
  ): Promise<Result> {
    const { result, changes, loadedResults } = await this.database.write(async (session) => {
      await beforeCommand?.(session);
      const evaluation = await this.evaluateHandler(session, handler, command, prefetch);
      await applyChanges(session, evaluation.changes);
      this.incrementOpenCounts(evaluation.changes.created);
      if (this.database.publish)
        for (const payload of serializeChangeNotifications(this.id, evaluation.changes))
          this.database.publish(payload);
      return evaluation;
    });
    this.cacheConstants(loadedResults);
    this.emitCommit(changes, origin);
    return result;
  }

  /** Notifies the listeners of a commit by this runner or another replica. */
  emitCommit(changes: Changes, origin?: RequestOrigin): void {
    // Runs created by another replica arrive in `changes.updated`.
    if (this.database.publish) this.incrementOpenCounts(changes.updated);
    for (const listener of this.listeners) listener(changes, origin);
  }

  /** Evaluates `handler` and discards its changes. */
  async executeQuery<Command, Result>(
    session: Session,
    handler: CommandHandler<Command, Result>,
    command: Command,
  ): Promise<Result> {
    return (await this.evaluateHandler(session, handler, command)).result;
  }

  async getDefinition(version: string | null): Promise<Definition | undefined> {
    if (version === null) return undefined;
    const query = buildRecordQuery('definition', version);
    const value =
      this.constantCache.get(getQueryKey(query)) ??
      (await this.database.read((session) => loadQueryResult(session, query)));
    return value as Definition | undefined;
  }

  private async evaluateHandler<Command, Result>(
    session: Session,
    handler: CommandHandler<Command, Result>,
    command: Command,
    prefetch: StoreQuery[] = [],
  ): Promise<{ result: Result; changes: Changes; loadedResults: [StoreQuery, unknown][] }> {
    const loadedByKey = new Map<string, unknown>();
    const results: QueryResults = {
      has: (key) => loadedByKey.has(key) || this.constantCache.has(key),
      get: (key) => loadedByKey.get(key) ?? this.constantCache.get(key),
    };
    const loaded: [StoreQuery, unknown][] = [];
    const catalog = this.getCatalog();
    const createEnvironment = this.createEnvironmentFactory();
    for (let queries = prefetch.filter((query) => !this.constantCache.has(getQueryKey(query))); ;) {
      for (const queryResult of await this.loadQueries(session, queries)) {
        loadedByKey.set(getQueryKey(queryResult[0]), queryResult[1]);
        loaded.push(queryResult);
      }
      const attempt = evaluateCommand(results, catalog, handler, command, createEnvironment());
      if (!('queries' in attempt))
        return { result: attempt.result, changes: attempt.changes, loadedResults: loaded };
      ({ queries } = attempt);
    }
  }

  private async loadQueries(session: Session, queries: StoreQuery[]): Promise<[StoreQuery, unknown][]> {
    const recordQueries = queries.filter((query) => query.type === 'record');
    const otherQueries = queries.filter((query) => query.type !== 'record');
    const [recordValues, ...otherValues] = await Promise.all([
      readRecords(session, recordQueries),
      ...otherQueries.map((query) =>
        query.type === 'openCount' ? this.estimateOpenCount(session, query) : loadQueryResult(session, query),
      ),
    ]);
    const values = [...recordValues, ...otherValues];
    return [...recordQueries, ...otherQueries].map((query, index) => [query, values[index]]);
  }

  /** Counting open runs is O(n), so a cached upper bound is used until it nears `LIMITS.openRuns`. */
  private async estimateOpenCount(
    session: Session,
    query: StoreQuery & { type: 'openCount' },
  ): Promise<number> {
    const upperBound = this.openCountUpperBounds.get(getAutomationKey(query));
    if (upperBound !== undefined && upperBound < LIMITS.openRuns * 0.9) return upperBound;
    const count = (await loadQueryResult(session, query)) as number;
    this.openCountUpperBounds.set(getAutomationKey(query), count);
    return count;
  }

  /** Call after runs are moved or imported. */
  invalidateOpenCounts(): void {
    this.openCountUpperBounds.clear();
  }

  private incrementOpenCounts(runs: Run[]): void {
    for (const run of runs) {
      const upperBound = this.openCountUpperBounds.get(getAutomationKey(run));
      if (upperBound !== undefined && run.endedAt === null)
        this.openCountUpperBounds.set(getAutomationKey(run), upperBound + 1);
    }
  }

  /** Every attempt at one command gets the same time and ids, so that it requests the same queries. */
  private createEnvironmentFactory(): () => CommandEnvironment {
    const now = Date.now();
    const ids: string[] = [];
    const sequenceNumbers: number[] = [];
    const getTimeZone = (): string => (this.timeZone ??= Intl.DateTimeFormat().resolvedOptions().timeZone);
    return () => {
      let [idIndex, sequenceIndex] = [0, 0];
      return {
        now,
        getTimeZone,
        generateId: () => (ids[idIndex++] ??= this.idGenerator.generateId(now)),
        getNextSeq: () => (sequenceNumbers[sequenceIndex++] ??= this.database.sequence.next(now)),
      };
    };
  }

  /** Call only after a commit, or a rolled-back definition would be cached as stored. */
  private cacheConstants(loadedResults: [StoreQuery, unknown][]): void {
    for (const [query, value] of loadedResults) {
      if (value === undefined || query.type !== 'record' || !IMMUTABLE_RECORD_KINDS.includes(query.kind))
        continue;
      if (this.constantCache.size >= MAX_CACHED_CONSTANTS) this.constantCache.clear();
      this.constantCache.set(getQueryKey(query), value);
    }
  }
}

export const STORAGE_RETRY_DELAY_MS = 2000;

/**
 * Retries `writeResult` until it succeeds or `isClosing` returns true, so that a completed result survives a full
 * disk or a database outage.
 */
export async function retryOnStorageError(
  writeResult: () => Promise<void>,
  isClosing: () => boolean,
): Promise<void> {
  for (;;) {
    try {
      return await writeResult();
    } catch (error) {
      if (isClosing() || !isAppError(error) || !['storage', 'unavailable'].includes(error.code)) throw error;
      await sleep(STORAGE_RETRY_DELAY_MS);
    }
  }
}
