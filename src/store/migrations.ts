import { type Compilable, sql } from 'kysely';
import { AppError } from '../core/errors.ts';
import { type Database, type Dialect, db, executeSql } from './database.ts';
import { getLastSeq } from './lists.ts';

const { schema } = db;
const createRunsIndex = (name: string, columns: string[]) =>
  schema.createIndex(name).on('runs').columns(columns);

const getBinaryTextType = (dialect: Dialect) => (dialect === 'sqlite' ? 'text' : sql`text collate "C"`);
const POSTGRES_INSTR = {
  compile: () =>
    sql`create function instr(a text, b text) returns integer language sql immutable return strpos(a, b)`.compile(
      db,
    ),
};

/** Never change a released migration; add a new one. The store format is the number of applied migrations. */
const MIGRATIONS: ((dialect: Dialect) => Compilable[])[] = [
  (dialect) => [
    schema
      .createTable('runs')
      .addColumn('seq', dialect === 'sqlite' ? 'integer' : 'bigint', (column) => column.primaryKey())
      .addColumn('id', getBinaryTextType(dialect), (column) => column.notNull().unique())
      .addColumn('scope', 'text', (column) => column.notNull())
      .addColumn('name', 'text', (column) => column.notNull())
      .addColumn('repository', 'text')
      .addColumn('chain', 'text', (column) => column.notNull())
      .addColumn('state', 'text', (column) => column.notNull())
      .addColumn('answer', 'text', (column) => column.notNull())
      .addColumn('superseded', 'integer', (column) => column.notNull())
      .addColumn('inInbox', 'integer', (column) => column.notNull())
      .addColumn('createdAt', 'bigint', (column) => column.notNull())
      .addColumn('endedAt', 'bigint')
      .addColumn('wakeAt', 'bigint')
      .addColumn('head', 'text', (column) => column.notNull())
      .addColumn('search', 'text', (column) => column.notNull())
      .addColumn('body', 'text', (column) => column.notNull()),
    // The trailing columns make this a covering index for Insights.
    createRunsIndex('runs_by_automation', [
      'scope',
      'name',
      'seq',
      'state',
      'answer',
      'createdAt',
      'endedAt',
    ]),
    createRunsIndex('runs_by_chain', ['chain', 'name', 'seq', 'superseded', 'endedAt']),
    // One index serves both the open runs and the inbox, because each index adds a page write to every answer.
    createRunsIndex('open_runs', ['scope', 'name', 'endedAt', 'inInbox']).where(
      sql<boolean>`"endedAt" is null or "inInbox" = 1`,
    ),
    createRunsIndex('timers', ['wakeAt']).where('wakeAt', 'is not', null),
    // Excludes the two most common states, so that an answer does not write to this index.
    createRunsIndex('unusual_runs', ['state', 'seq']).where(
      sql<boolean>`state <> 'done' and state <> 'waiting'`,
    ),
    schema
      .createTable('timeline')
      .addColumn('run', 'bigint', (column) => column.notNull())
      .addColumn('seq', 'bigint', (column) => column.notNull())
      .addColumn('entry', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('timeline_key', ['run', 'seq'])
      .modifyEnd(sql.raw(dialect === 'sqlite' ? 'without rowid' : '')),
    schema
      .createTable('records')
      .addColumn('kind', 'text', (column) => column.notNull())
      .addColumn('owner', getBinaryTextType(dialect), (column) => column.notNull())
      .addColumn('key', 'text', (column) => column.notNull())
      .addColumn('value', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('records_key', ['kind', 'owner', 'key']),
    ...(dialect === 'postgres' ? [POSTGRES_INSTR] : []),
  ],
  // From this format on, a run's JSON omits members with default values. Older rows remain readable.
  () => [
    createRunsIndex('queued_runs', ['state', 'scope', 'name', 'seq']).where(sql<boolean>`state = 'queued'`),
  ],
];

export const STORE_FORMAT = MIGRATIONS.length;

export async function migrateDatabase(database: Database): Promise<void> {
  await database.write(async (session) => {
    await executeSql(
      session,
      schema
        .createTable('migrations')
        .ifNotExists()
        .addColumn('version', 'integer', (column) => column.primaryKey()),
    );
    const [latestMigration] = await executeSql(
      session,
      db.selectFrom('migrations').select('version').orderBy('version', 'desc').limit(1),
    );
    const format = latestMigration?.version ?? 0;
    if (format > STORE_FORMAT) {
      const formatDetails = `its format is ${format}, and this version reads up to ${STORE_FORMAT}`;
      throw new AppError(
        'storage',
        `The store was written by a newer Your Turn (${formatDetails}). Update Your Turn.`,
      );
    }
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < format) continue;
      for (const statement of migration(database.dialect)) await executeSql(session, statement);
      await executeSql(session, db.insertInto('migrations').values({ version: index + 1 }));
    }
  });
  database.sequence.advanceTo(await database.read(getLastSeq));
}
