import type { AutomationRef } from '../../definition/catalog.ts';
import type { RecordId } from '../records.ts';
import type { Run } from '../run.ts';

/** A bounded store query. Each is served by an index, so its cost does not grow with history. */
export type StoreQuery =
  | ({ type: 'record' } & RecordId)
  /** All records of one kind for an owner. */
  | ({ type: 'records' } & Omit<RecordId, 'key'>)
  /** A limited number of runs whose id starts with `prefix`. */
  | { type: 'prefix'; prefix: string }
  /** The chain's newest non-superseded run of step `name` with `seq` less than `before`. */
  | { type: 'head'; chain: string; name: string; scope?: string; before: number }
  /** The chain's non-superseded runs with `seq` greater than `after`. */
  | { type: 'since'; chain: string; after: number }
  | { type: 'openInChain'; chain: string }
  | ({ type: 'open' } & AutomationRef)
  | ({ type: 'openCount' } & AutomationRef)
  | ({ type: 'lastDone' } & AutomationRef);

export type RunsQuery = Exclude<StoreQuery, { type: 'record' | 'records' | 'openCount' }>;

export function getQueryKey(query: StoreQuery): string {
  switch (query.type) {
    case 'record':
      return `${query.kind}\0${query.owner}\0${query.key}`;
    case 'prefix':
      return `prefix\0${query.prefix}`;
    case 'openCount':
      return `openCount\0${query.scope}\0${query.name}`;
    default:
      return Object.values(query).join('\0');
  }
}

/** Loaded results by `getQueryKey`: runs, a count, or a record (undefined if it does not exist). */
export type QueryResults = Pick<ReadonlyMap<string, unknown>, 'has' | 'get'>;

export const buildRecordQuery = (kind: RecordId['kind'], owner: string, key = ''): StoreQuery => ({
  type: 'record',
  kind,
  owner,
  key,
});

export const buildRunQuery = (prefix: string): RunsQuery => ({
  type: 'prefix',
  prefix: prefix.toLowerCase(),
});

/**
 * Thrown to suspend a command until `queries` are loaded. Not an Error: capturing a stack trace would cost more than
 * the handler.
 */
export class QueryNotLoaded {
  readonly queries: StoreQuery[];

  constructor(queries: StoreQuery[]) {
    this.queries = queries;
  }
}

/** True if `run` matches `query`. The store implements the same predicates in SQL. */
export function matchesQuery(query: RunsQuery, run: Run): boolean {
  switch (query.type) {
    case 'prefix':
      return run.id.startsWith(query.prefix);
    case 'head':
      return (
        run.chain === query.chain &&
        run.name === query.name &&
        (query.scope ?? run.scope) === run.scope &&
        run.seq < query.before &&
        !run.superseded
      );
    case 'since':
      return run.chain === query.chain && run.seq > query.after && !run.superseded;
    case 'openInChain':
      return run.chain === query.chain && run.endedAt === null;
    case 'open':
      return run.scope === query.scope && run.name === query.name && run.endedAt === null;
    case 'lastDone':
      return (
        run.scope === query.scope && run.name === query.name && run.state === 'done' && run.replay === null
      );
  }
}
