import {
  type Compilable,
  DummyDriver,
  Kysely,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from 'kysely';
import type { Tables } from './schema.ts';

/** One connection, for the duration of a read or a transaction. */
export interface Session {
  query: <Row>(sql: string, parameters: readonly unknown[]) => Promise<Row[]>;
}

/**
 * Generates sequence numbers for runs and timeline entries. They track the clock, so that imported runs sort
 * chronologically among the others.
 */
export class Sequence {
  last = 0;

  advanceTo(seq: number): void {
    this.last = Math.max(this.last, seq);
  }

  next(now: number): number {
    this.advanceTo(Math.max(this.last + 1, now * 1000));
    return this.last;
  }
}

export type Dialect = 'sqlite' | 'postgres';

export interface Database {
  readonly dialect: Dialect;
  readonly sequence: Sequence;
  /** Sends `message` to the other replicas when the transaction commits. */
  publish?: (message: string) => void;
  /** `task` sees only committed data. */
  read: <T>(task: (session: Session) => Promise<T>) => Promise<T>;
  /** Resolves once the transaction is synced to disk. `task` may be retried. */
  write: <T>(task: (session: Session) => Promise<T>) => Promise<T>;
  close: () => Promise<void>;
}

/**
 * Kysely only builds and types queries; a `Session` executes them. Queries must be valid in both SQLite and
 * PostgreSQL.
 */
export const db = new Kysely<Tables>({
  dialect: {
    createAdapter: () => new SqliteAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (kysely) => new SqliteIntrospector(kysely),
    createQueryCompiler: () => new SqliteQueryCompiler(),
  },
});

export function executeSql<Row>(session: Session, query: Compilable<Row>): Promise<Row[]> {
  const { sql, parameters } = query.compile();
  return session.query(sql, parameters);
}

const PLACEHOLDER_PREFIX = '\0slot:';

/** Returns placeholders for the values of the item at `index`, for use while a query is built. */
const createPlaceholders = <Values extends object>(index: number): Values =>
  new Proxy({}, { get: (_, name) => `${PLACEHOLDER_PREFIX}${index}:${String(name)}` }) as Values;

/** Compiles a query once, on first use. Compilation is most of the cost of a short query. */
function compileLazily<Row>(
  buildQuery: () => Compilable<Row>,
): (session: Session, items: object[]) => Promise<Row[]> {
  let query: { sql: string; binders: ((items: object[]) => unknown)[] } | undefined;
  const compileQuery = (): NonNullable<typeof query> => {
    const { sql, parameters } = buildQuery().compile();
    const binders = parameters.map((parameter) => {
      if (typeof parameter !== 'string' || !parameter.startsWith(PLACEHOLDER_PREFIX)) return () => parameter;
      const [, indexText, name] = parameter.split(':');
      const index = Number(indexText);
      return (items: object[]) => items[index]?.[name as keyof object];
    });
    return { sql, binders };
  };
  return (session, items) => {
    query ??= compileQuery();
    return session.query(
      query.sql,
      query.binders.map((bindParameter) => bindParameter(items)),
    );
  };
}

/** `buildQuery` is called once with placeholders, so it must pass `values` through without inspecting them. */
export function prepareQuery<Values extends object, Row>(
  buildQuery: (values: Values) => Compilable<Row>,
): (session: Session, values: Values) => Promise<Row[]> {
  const query = compileLazily(() => buildQuery(createPlaceholders(0)));
  return (session, values) => query(session, [values]);
}

/** Each item count needs its own prepared statement, so a higher limit is not worth the cost. */
const MAX_ITEMS_PER_STATEMENT = 4;

/**
 * Prepares a query over several items, sent in chunks, because on a server the per-statement overhead exceeds the
 * query's cost.
 */
export function prepareBatchQuery<Item extends object, Row>(
  buildQuery: (items: Item[]) => Compilable<Row>,
): (session: Session, items: Item[]) => Promise<Row[]> {
  const queriesByItemCount = Array.from({ length: MAX_ITEMS_PER_STATEMENT + 1 }, (_, itemCount) =>
    compileLazily(() =>
      buildQuery(Array.from({ length: itemCount }, (_item, index) => createPlaceholders<Item>(index))),
    ),
  );
  return async (session, items) => {
    if (items.length === 0) return [];
    if (items.length <= MAX_ITEMS_PER_STATEMENT) return queriesByItemCount[items.length]!(session, items);
    const results: Promise<Row[]>[] = [];
    for (let offset = 0; offset < items.length; offset += MAX_ITEMS_PER_STATEMENT) {
      const chunk = items.slice(offset, offset + MAX_ITEMS_PER_STATEMENT);
      results.push(queriesByItemCount[chunk.length]!(session, chunk));
    }
    return (await Promise.all(results)).flat();
  };
}
