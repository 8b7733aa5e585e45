import { sql } from 'kysely';
import type { RunState, RunSummary, TimelineEntry } from '../core/run.ts';
import { type AutomationRef, PERSONAL } from '../definition/catalog.ts';
import { type Session, db, executeSql, prepareQuery } from './database.ts';
import { SUMMARY_COLUMNS, normalizeForSearch, toRunSummary } from './rows.ts';

const summariesQuery = db.selectFrom('runs').select(SUMMARY_COLUMNS);

/**
 * Disables the primary-key scan: sorting the few rows of a partial index is faster, but SQLite's planner cannot know
 * that.
 */
const UNINDEXED_SEQ = sql`seq + 0`;

const IS_UNCOMMON_STATE = sql<boolean>`state <> 'done' and state <> 'waiting'`;

const selectInbox = prepareQuery(() =>
  summariesQuery.where('inInbox', '=', sql.lit(1)).orderBy(UNINDEXED_SEQ),
);
const selectTimeline = prepareQuery((params: { run: number }) =>
  db.selectFrom('timeline').select('entry').where('run', '=', params.run).orderBy('seq'),
);
const selectOpenRunCounts = prepareQuery(() =>
  db
    .selectFrom('runs')
    .select(['scope', 'name', db.fn.countAll<number>().as('count')])
    .where('endedAt', 'is', null)
    .groupBy(['scope', 'name']),
);
const selectNextName = prepareQuery((params: AutomationRef) =>
  db
    .selectFrom('runs')
    .select('name')
    .where('scope', '=', params.scope)
    .where('name', '>', params.name)
    .orderBy('name')
    .limit(sql.lit(1)),
);
// Selects the first queued run of each automation, because its runs execute one at a time.
const selectNextQueuedRuns = prepareQuery(() =>
  db
    .selectFrom('runs')
    .select(['id', 'scope', 'name', 'repository'])
    .where(
      'seq',
      'in',
      db
        .selectFrom('runs')
        .select(db.fn.min('seq').as('first'))
        .where('state', '=', sql.lit('queued' as const))
        .groupBy(['scope', 'name']),
    ),
);
const selectTimers = prepareQuery(() =>
  db
    .selectFrom('runs')
    .select(['id', 'wakeAt'])
    .where('wakeAt', 'is not', null)
    .orderBy('wakeAt')
    .limit(sql.lit(100)),
);

export const listInbox = async (session: Session): Promise<RunSummary[]> =>
  (await selectInbox(session, {})).map(toRunSummary);

export const countOpenRuns = (session: Session): Promise<(AutomationRef & { count: number })[]> =>
  selectOpenRunCounts(session, {});

export const listNextQueuedRuns = (
  session: Session,
): Promise<Pick<RunSummary, 'id' | 'scope' | 'name' | 'repository'>[]> => selectNextQueuedRuns(session, {});

/** Returns the 100 earliest timers. */
export const listTimers = (session: Session): Promise<{ id: string; wakeAt: number | null }[]> =>
  selectTimers(session, {});

export async function getLastSeq(session: Session): Promise<number> {
  return (
    (await executeSql(session, db.selectFrom('runs').select('seq').orderBy('seq', 'desc').limit(1)))[0]
      ?.seq ?? 0
  );
}

export type TimelineEvent = Omit<TimelineEntry, 'run' | 'seq'>;

export async function readTimeline(
  session: Session,
  { seq }: Pick<RunSummary, 'seq'>,
): Promise<TimelineEvent[]> {
  return (await selectTimeline(session, { run: seq })).map(({ entry }) => JSON.parse(entry) as TimelineEvent);
}

/**
 * Returns the automation names that have runs in `scope`. Uses a skip scan, so the cost does not depend on the number
 * of runs.
 */
export async function listNamesWithRuns(session: Session, scope: string): Promise<string[]> {
  const names: string[] = [];
  for (;;) {
    const [nextRow] = await selectNextName(session, { scope, name: names.at(-1) ?? '' });
    if (!nextRow) return names;
    names.push(nextRow.name);
  }
}

export interface RunFilter {
  automation?: AutomationRef;
  /** Matches the runs of this repository, and personal runs. */
  repository?: string;
  /** Matches only the runs of these repositories. */
  projects?: string[];
  state?: RunState;
  chain?: string;
  /** Whitespace-separated terms, all of which must match. */
  search?: string;
  before?: number;
  limit: number;
}

/** Returns the matching runs, newest first. */
export async function listRuns(
  session: Session,
  { automation, repository, projects, state, chain, search, before, limit }: RunFilter,
): Promise<RunSummary[]> {
  let query = summariesQuery.orderBy(state === 'waiting' ? UNINDEXED_SEQ : 'seq', 'desc').limit(limit);
  if (automation) query = query.where('scope', '=', automation.scope).where('name', '=', automation.name);
  if (repository !== undefined)
    query = query.where(
      sql<boolean>`(repository = ${repository} or scope || '' = ${PERSONAL} or (repository is null and ${repository} = ${PERSONAL}))`,
    );
  if (projects) query = query.where('repository', 'in', ['', ...projects]);
  if (chain !== undefined) query = query.where('chain', '=', chain);
  if (before !== undefined) query = query.where('seq', '<', before);
  if (state !== undefined) query = query.where('state', '=', state);
  // These repeat the conditions of the partial indexes, which are used only if the query contains them verbatim.
  if (state === 'waiting') query = query.where('inInbox', '=', sql.lit(1));
  else if (state !== undefined && state !== 'done') query = query.where(IS_UNCOMMON_STATE);
  for (const term of normalizeForSearch(search ?? '')
    .split(/\s+/)
    .filter(Boolean)) {
    query = query.where(sql<boolean>`(instr(search, ${term}) > 0 or id = ${term})`);
  }
  return (await executeSql(session, query)).map(toRunSummary);
}
