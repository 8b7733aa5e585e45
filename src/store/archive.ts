import type { RecordId } from '../core/records.ts';
import type { Run } from '../core/run.ts';
import { type Session, db, executeSql, prepareQuery } from './database.ts';
import { type TimelineEvent, readTimeline } from './lists.ts';
import { appendTimelineEntries, insertRun } from './mutations.ts';
import { readRecord, writeRecord } from './records.ts';
import { RUN_COLUMNS, toRun } from './rows.ts';

const PAGE_SIZE = 100;

export type ArchivedRun = Run & { timeline: TimelineEvent[] };
export type ArchivedRecord = RecordId & { value: unknown };

export async function* iterateRuns(session: Session): AsyncGenerator<ArchivedRun> {
  for (let afterSeq = -1; ;) {
    const pageQuery = db
      .selectFrom('runs')
      .select(RUN_COLUMNS)
      .where('seq', '>', afterSeq)
      .orderBy('seq')
      .limit(PAGE_SIZE);
    const runs = (await executeSql(session, pageQuery)).map(toRun);
    if (runs.length === 0) return;
    for (const run of runs) yield { ...run, timeline: await readTimeline(session, run) };
    afterSeq = runs.at(-1)?.seq ?? afterSeq;
  }
}

export async function* iterateRecords(session: Session): AsyncGenerator<ArchivedRecord> {
  const idsQuery = db
    .selectFrom('records')
    .select(['kind', 'owner', 'key'])
    // A team server stores these kinds in its database, and they must never be exported.
    .where('kind', 'not in', ['secrets', 'member'])
    .orderBy('kind')
    .orderBy('owner')
    .orderBy('key');
  // Reads one value at a time, because attachments are large.
  for (const id of (await executeSql(session, idsQuery)) as RecordId[])
    yield { ...id, value: await readRecord(session, id) };
}

const selectRunById = prepareQuery((params: { id: string }) =>
  db.selectFrom('runs').select('seq').where('id', '=', params.id),
);
const selectRunBySeq = prepareQuery((params: { seq: number }) =>
  db.selectFrom('runs').select('seq').where('seq', '=', params.seq),
);

/** Returns false if the store already contains the run. */
export async function restoreRun(session: Session, { timeline, ...run }: ArchivedRun): Promise<boolean> {
  if ((await selectRunById(session, run)).length > 0) return false;
  while ((await selectRunBySeq(session, run)).length > 0) run.seq++;
  await insertRun(session, run);
  await appendTimelineEntries(
    session,
    timeline.map(({ at, event, actor, detail }, seq) => ({ run: run.seq, seq, at, event, actor, detail })),
  );
  return true;
}

export async function restoreRecord(session: Session, record: ArchivedRecord): Promise<void> {
  if ((await readRecord(session, record)) === undefined) await writeRecord(session, record);
}

const deleteTimeline = prepareQuery((params: { seq: number }) =>
  db.deleteFrom('timeline').where('run', '=', params.seq),
);
const deleteRun = prepareQuery((params: { seq: number }) =>
  db.deleteFrom('runs').where('seq', '=', params.seq),
);

/** Deletes runs that have been moved to a team server. */
export async function deleteRuns(session: Session, ids: string[]): Promise<void> {
  for (const id of ids) {
    for (const run of await selectRunById(session, { id }))
      await Promise.all([deleteTimeline(session, run), deleteRun(session, run)]);
  }
}
