import { sql } from 'kysely';
import type { RunsQuery, StoreQuery } from '../core/engine/store-query.ts';
import type { Run } from '../core/run.ts';
import type { AutomationRef } from '../definition/catalog.ts';
import { type Session, db, prepareQuery } from './database.ts';
import { listRecordsByOwner, readRecord } from './records.ts';
import { REPLAY_ANSWER, RUN_COLUMNS, toRun } from './rows.ts';

const runsQuery = db.selectFrom('runs').select(RUN_COLUMNS);
const currentRunsQuery = runsQuery.where('superseded', '=', sql.lit(0));

// Limits are literals, because SQLite prepares a statement again whenever a bound limit is set.
const selectByPrefix = prepareQuery((params: { from: string; to: string }) =>
  runsQuery.where('id', '>=', params.from).where('id', '<', params.to).orderBy('id').limit(sql.lit(4)),
);
const buildLatestRunQuery = (params: { chain: string; name: string; before: number }) =>
  currentRunsQuery
    .where('chain', '=', params.chain)
    .where('name', '=', params.name)
    .where('seq', '<', params.before)
    .orderBy('seq', 'desc')
    .limit(sql.lit(1));
const selectLatestRun = prepareQuery(buildLatestRunQuery);
// The concatenation makes SQLite use the chain's index instead of scanning the automation's whole history.
const selectLatestRunInScope = prepareQuery(
  (params: Parameters<typeof buildLatestRunQuery>[0] & AutomationRef) =>
    buildLatestRunQuery(params).where(sql`scope || ''`, '=', params.scope),
);
const selectRunsAfter = prepareQuery((params: { chain: string; after: number }) =>
  currentRunsQuery.where('chain', '=', params.chain).where('seq', '>', params.after),
);
const selectOpenRunsInChain = prepareQuery((params: { chain: string }) =>
  runsQuery.where('chain', '=', params.chain).where('endedAt', 'is', null),
);
const buildAutomationQuery = (params: AutomationRef) =>
  db.selectFrom('runs').where('scope', '=', params.scope).where('name', '=', params.name);
const selectOpenRuns = prepareQuery((params: AutomationRef) =>
  buildAutomationQuery(params).where('endedAt', 'is', null).select(RUN_COLUMNS),
);
const selectOpenRunCount = prepareQuery((params: AutomationRef) =>
  buildAutomationQuery(params).where('endedAt', 'is', null).select(db.fn.countAll<number>().as('count')),
);
const selectLastDoneRun = prepareQuery((params: AutomationRef) =>
  buildAutomationQuery(params)
    .where('state', '=', sql.lit('done' as const))
    .where('answer', '<>', REPLAY_ANSWER)
    .select(RUN_COLUMNS)
    .orderBy('seq', 'desc')
    .limit(sql.lit(1)),
);

function selectRuns(session: Session, query: RunsQuery): ReturnType<typeof selectLatestRun> {
  switch (query.type) {
    case 'prefix':
      return selectByPrefix(session, { from: query.prefix, to: `${query.prefix}~` });
    case 'head':
      return query.scope === undefined
        ? selectLatestRun(session, query)
        : selectLatestRunInScope(session, { ...query, scope: query.scope });
    case 'since':
      return selectRunsAfter(session, query);
    case 'openInChain':
      return selectOpenRunsInChain(session, query);
    case 'open':
      return selectOpenRuns(session, query);
    case 'lastDone':
      return selectLastDoneRun(session, query);
  }
}

export async function loadRuns(session: Session, query: RunsQuery): Promise<Run[]> {
  return (await selectRuns(session, query)).map(toRun);
}

export async function loadQueryResult(session: Session, query: StoreQuery): Promise<unknown> {
  if (query.type === 'record') return readRecord(session, query);
  if (query.type === 'records') return listRecordsByOwner(session, query);
  if (query.type === 'openCount') return (await selectOpenRunCount(session, query))[0]?.count ?? 0;
  return loadRuns(session, query);
}
