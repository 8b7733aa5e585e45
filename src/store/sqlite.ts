import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite';
import { AppError, getErrorMessage } from '../core/errors.ts';
import { type Database, Sequence, type Session } from './database.ts';
import { GroupCommitQueue, type Transaction } from './group-commit-queue.ts';

const MAX_CACHED_STATEMENTS = 200;

function toStorageError(file: string, error: unknown): AppError {
  const cause = getErrorMessage(error);
  const isCorrupt = /malformed|not a database|corrupt/i.test(cause);
  const hint = isCorrupt
    ? 'The file was not modified. Restore a backup, or move the file to start with an empty store.'
    : 'Nothing was changed. Check that the disk is writable and not full.';
  return new AppError(
    'storage',
    `The store ${file} ${isCorrupt ? 'is damaged' : 'cannot be used'} (${cause}). ${hint}`,
  );
}

class SqliteDatabase implements Database {
  readonly dialect = 'sqlite';
  readonly sequence = new Sequence();
  private readonly connection: DatabaseSync;
  private readonly file: string;
  private readonly statements = new Map<string, { statement: StatementSync; returnsRows: boolean }>();
  private readonly session: Session = {
    query: (sql, parameters) => Promise.resolve(this.executeStatement(sql, parameters)),
  };
  private readonly commitQueue = new GroupCommitQueue(() => this.beginTransaction());
  private writeCount = 0;

  constructor(connection: DatabaseSync, file: string) {
    this.connection = connection;
    this.file = file;
  }

  read<T>(task: (session: Session) => Promise<T>): Promise<T> {
    return this.commitQueue.runExclusive(() => task(this.session));
  }

  write<T>(task: (session: Session) => Promise<T>): Promise<T> {
    return this.commitQueue.write(task);
  }

  close(): Promise<void> {
    return this.commitQueue.runAfterPendingWrites(async () => {
      try {
        // `close` skips the checkpoint while prepared statements exist, and a copy of the main file would then lack
        // the newest runs.
        this.connection.exec('pragma wal_checkpoint(truncate)');
      } catch {
        // On a full disk the WAL file remains, and the next runner reads it.
      }
      this.connection.close();
    });
  }

  private async beginTransaction(): Promise<Transaction> {
    const { connection } = this;
    const isActive = (): boolean => connection.isOpen && connection.isTransaction;
    this.executeStatement('begin immediate', []);
    return {
      session: this.session,
      getWriteCount: () => this.writeCount,
      isActive,
      commit: async () => void this.executeStatement('commit', []),
      async rollback() {
        if (isActive()) connection.exec('rollback');
        return true;
      },
    };
  }

  private executeStatement<Row>(sql: string, parameters: readonly unknown[]): Row[] {
    try {
      const { statement, returnsRows } = this.prepareStatement(sql);
      if (returnsRows) return statement.all(...(parameters as SQLInputValue[])) as Row[];
      this.writeCount++;
      statement.run(...(parameters as SQLInputValue[]));
      return [];
    } catch (error) {
      throw toStorageError(this.file, error);
    }
  }

  private prepareStatement(sql: string): { statement: StatementSync; returnsRows: boolean } {
    const cached = this.statements.get(sql);
    if (cached) return cached;
    const statement = this.connection.prepare(sql);
    const preparedStatement = { statement, returnsRows: statement.columns().length > 0 };
    if (this.statements.size < MAX_CACHED_STATEMENTS) this.statements.set(sql, preparedStatement);
    return preparedStatement;
  }
}

/** Loads `node:sqlite` without the ExperimentalWarning that Node 22, which some editors embed, prints for it. */
function loadSqliteModule(): { DatabaseSync: typeof DatabaseSync } {
  const emitWarning = process.emitWarning.bind(process);
  process.emitWarning = () => undefined;
  try {
    return process.getBuiltinModule('node:sqlite');
  } finally {
    process.emitWarning = emitWarning;
  }
}

/**
 * Opens the store and acquires its lock, which the OS keeps during sleep and releases when the process is killed.
 * Returns undefined if another process has the lock. Nothing else in this process may open `file`, because closing it
 * would release the lock.
 */
export async function openSqlite(file: string): Promise<Database | undefined> {
  const sqlite = loadSqliteModule();
  let connection: DatabaseSync | undefined;
  try {
    connection = new sqlite.DatabaseSync(file);
    connection.exec(`
      pragma locking_mode = exclusive;
      pragma journal_mode = wal;
      pragma synchronous = full;
      pragma fullfsync = on;
      -- A checkpoint delays the write that triggers it, so this allows several hundred answers between checkpoints.
      pragma wal_autocheckpoint = 4000;
      pragma journal_size_limit = 33554432;
      pragma cache_size = -8000;
      pragma temp_store = memory;
      begin exclusive; commit;
    `);
    return new SqliteDatabase(connection, file);
  } catch (error) {
    connection?.close();
    if (/locked|busy/i.test(getErrorMessage(error))) return undefined;
    throw toStorageError(file, error);
  }
}
