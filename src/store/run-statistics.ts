import { sql } from 'kysely';
import type { RunTally } from '../core/runs/insights.ts';
import type { AutomationRef } from '../definition/catalog.ts';
import { type Session, db, prepareQuery } from './database.ts';
import { REPLAY_ANSWER } from './rows.ts';

// Aggregates each group's durations into one string, because a row object per run would cost several times as much as
// the query.
const selectTallies = prepareQuery((params: AutomationRef & { since: number }) =>
  db
    .selectFrom('runs')
    .select([
      'state',
      'answer',
      db.fn.countAll<number>().as('count'),
      sql<string | null>`string_agg(cast("endedAt" - "createdAt" as text), ',')`.as('durations'),
    ])
    .where('scope', '=', params.scope)
    .where('name', '=', params.name)
    .where('createdAt', '>=', params.since)
    .where('answer', '<>', REPLAY_ANSWER)
    .groupBy(['state', 'answer']),
);

/** Returns the counts and durations of an automation's runs, grouped by state and answer. */
export async function aggregateRuns(
  session: Session,
  filter: AutomationRef & { since: number },
): Promise<RunTally[]> {
  return (await selectTallies(session, filter)).map(({ state, answer, count, durations }) => {
    const [answeredBy = '', outcome = ''] = answer.split(':');
    return { state, answeredBy, outcome, count, durations: JSON.parse(`[${durations ?? ''}]`) as number[] };
  });
}
