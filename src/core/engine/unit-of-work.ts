import type { AutomationRef, Catalog } from '../../definition/catalog.ts';
import type { Definition } from '../../definition/types.ts';
import { AppError } from '../errors.ts';
import type { Chain, RecordId, RecordKind, Records } from '../records.ts';
import type { Actor, Run, TimelineEntry } from '../run.ts';
import {
  QueryNotLoaded,
  type QueryResults,
  type RunsQuery,
  type StoreQuery,
  buildRecordQuery,
  buildRunQuery,
  getQueryKey,
  matchesQuery,
} from './store-query.ts';

/** The clock, time zone and generators that the caller injects into a command. */
export interface CommandEnvironment {
  now: number;
  /** A function, because detecting the system time zone is slow and few handlers need it. */
  getTimeZone: () => string;
  generateId: () => string;
  /** Returns a strictly increasing number. */
  getNextSeq: () => number;
}

export interface Alert {
  kind: 'waiting' | 'reminder' | 'overdue' | 'failed';
  run: string;
}

/** The changes of one command, stored in one transaction. */
export interface Changes {
  created: Run[];
  updated: Run[];
  timeline: TimelineEntry[];
  /** A record whose `value` is undefined is deleted. */
  records: (RecordId & { value: unknown })[];
  alerts: Alert[];
}

/**
 * The identity map and pending changes of one command. Reads see the loaded query results with those changes applied.
 */
export class UnitOfWork {
  readonly catalog: Catalog;
  readonly environment: CommandEnvironment;
  readonly now: number;
  /** Runs whose successors are not yet started. */
  readonly finishedRuns: Run[] = [];
  /** Ended asks and agent runs whose counterpart is not yet updated. */
  readonly endedAgentRuns: Run[] = [];
  private readonly queryResults: QueryResults;
  /** Mutable copies by run id. The runs in `queryResults` are never modified. */
  private readonly runs = new Map<string, Run>();
  private readonly created = new Set<Run>();
  private readonly updated = new Set<Run>();
  private readonly records = new Map<string, RecordId & { value: unknown }>();
  private readonly timeline: TimelineEntry[] = [];
  private readonly alerts: Alert[] = [];

  constructor(queryResults: QueryResults, catalog: Catalog, environment: CommandEnvironment) {
    this.queryResults = queryResults;
    this.catalog = catalog;
    this.environment = environment;
    this.now = environment.now;
  }

  /** Requests all `queries` in one retry. Call it before a loop, or each iteration would restart the command. */
  prefetch(queries: StoreQuery[]): void {
    const missingQueries = queries.filter((query) => !this.queryResults.has(getQueryKey(query)));
    if (missingQueries.length > 0) throw new QueryNotLoaded(missingQueries);
  }

  getRecord<K extends RecordKind>(kind: K, owner: string, key = ''): Records[K] | undefined {
    const query = buildRecordQuery(kind, owner, key);
    const queryKey = getQueryKey(query);
    const pendingRecord = this.records.get(queryKey);
    return (pendingRecord ? pendingRecord.value : this.getQueryResult(query, queryKey)) as
      Records[K] | undefined;
  }

  putRecord<K extends RecordKind>(kind: K, owner: string, value: Records[K] | undefined, key = ''): void {
    this.records.set(getQueryKey(buildRecordQuery(kind, owner, key)), { kind, owner, key, value });
  }

  /** Returns the records as loaded, without pending changes. */
  listRecords<K extends RecordKind>(kind: K, owner: string): { key: string; value: Records[K] }[] {
    return this.getQueryResult({ type: 'records', kind, owner }) as { key: string; value: Records[K] }[];
  }

  findRun(id: string): Run | undefined {
    return this.selectRuns(buildRunQuery(id)).find((run) => run.id === id);
  }

  /** Loads runs by their full ids in one retry. */
  getRunsById(ids: string[]): Run[] {
    this.prefetch(ids.filter((id) => !this.runs.has(id)).map(buildRunQuery));
    return ids.map((id) => this.getRun(id));
  }

  /** Returns the run whose id is or uniquely starts with `prefix`. */
  getRun(prefix: string): Run {
    return this.runs.get(prefix) ?? requireSingleRun(prefix, this.selectRuns(buildRunQuery(prefix)));
  }

  prefetchLatestRuns(chain: string, steps: { name: string; scope?: string }[]): void {
    this.prefetch(
      steps.map(({ name, scope }) => ({ type: 'head', chain, name, scope, before: Number.MAX_SAFE_INTEGER })),
    );
  }

  findLatestRun(
    chain: string,
    name: string,
    scope?: string,
    before = Number.MAX_SAFE_INTEGER,
  ): Run | undefined {
    const query: RunsQuery = { type: 'head', chain, name, scope, before };
    const storedRun = (this.getQueryResult(query) as Run[])[0];
    const newestRun = this.selectRuns(query).at(-1);
    // This command may have superseded `storedRun`; if so, continue with the run before it.
    return newestRun ?? (storedRun && this.findLatestRun(chain, name, scope, storedRun.seq));
  }

  listRunsAfter(chain: string, after: number): Run[] {
    return this.selectRuns({ type: 'since', chain, after });
  }

  listOpenRunsInChain(chain: string): Run[] {
    return this.selectRuns({ type: 'openInChain', chain });
  }

  listOpenRuns({ scope, name }: AutomationRef): Run[] {
    return this.selectRuns({ type: 'open', scope, name });
  }

  countOpenRuns({ scope, name }: AutomationRef): number {
    let count = this.getQueryResult({ type: 'openCount', scope, name }) as number;
    const matchesAutomation = (run: Run): boolean => run.scope === scope && run.name === name;
    for (const run of this.created) if (matchesAutomation(run) && run.endedAt === null) count++;
    for (const run of this.updated) if (matchesAutomation(run) && run.endedAt !== null) count--;
    return count;
  }

  findLastDoneRun({ scope, name }: AutomationRef): Run | undefined {
    return this.selectRuns({ type: 'lastDone', scope, name }).reduce<Run | undefined>(
      (last, run) => (last && (last.endedAt ?? 0) > (run.endedAt ?? 0) ? last : run),
      undefined,
    );
  }

  getChain(run: Pick<Run, 'chain'>): Chain {
    const chain = this.getRecord('chain', run.chain);
    if (!chain) throw new AppError('storage', `Chain ${run.chain} not found in the store.`);
    return chain;
  }

  updateChain(run: Pick<Run, 'chain'>, change: Partial<Chain>): void {
    this.putRecord('chain', run.chain, { ...this.getChain(run), ...change });
  }

  getDefinition(run: Run): Definition | undefined {
    return run.version === null ? undefined : this.getRecord('definition', run.version);
  }

  createRun(run: Run): void {
    this.runs.set(run.id, run);
    this.created.add(run);
  }

  updateRun(run: Run, change: Partial<Run>): void {
    Object.assign(run, change);
    if (!this.created.has(run)) this.updated.add(run);
  }

  appendTimelineEntry(
    run: Run,
    event: string,
    actor: Actor | null = null,
    detail: string | null = null,
  ): void {
    this.timeline.push({
      run: run.seq,
      seq: this.environment.getNextSeq(),
      at: this.now,
      event,
      actor,
      detail,
    });
  }

  addAlert(kind: Alert['kind'], run: Run): void {
    this.alerts.push({ kind, run: run.id });
  }

  getChanges(): Changes {
    const { timeline, alerts } = this;
    return {
      created: [...this.created],
      updated: [...this.updated],
      records: [...this.records.values()],
      timeline,
      alerts,
    };
  }

  private getQueryResult(query: StoreQuery, key = getQueryKey(query)): unknown {
    const value = this.queryResults.get(key);
    if (value === undefined && !this.queryResults.has(key)) throw new QueryNotLoaded([query]);
    return value;
  }

  /** Returns the runs that match `query`, oldest first. */
  private selectRuns(query: RunsQuery): Run[] {
    const candidates = new Set<Run>();
    for (const storedRun of this.getQueryResult(query) as Run[]) {
      if (!this.runs.has(storedRun.id)) this.runs.set(storedRun.id, { ...storedRun });
      candidates.add(this.runs.get(storedRun.id) ?? storedRun);
    }
    for (const changedRuns of [this.updated, this.created])
      for (const run of changedRuns) candidates.add(run);
    return [...candidates].filter((run) => matchesQuery(query, run)).sort((a, b) => a.seq - b.seq);
  }
}

export function requireSingleRun<T extends { id: string }>(prefix: string, [run, ...others]: T[]): T {
  if (!run) throw new AppError('not-found', `Run "${prefix}" not found.`);
  if (others.length === 0) return run;
  const ids = [run, ...others].map(({ id }) => id).join(', ');
  throw new AppError('invalid', `Run id prefix "${prefix}" is ambiguous (${ids}). Use a longer prefix.`);
}
