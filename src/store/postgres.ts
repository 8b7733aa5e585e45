import { Client, type ClientConfig, DatabaseError, Pool, type QueryResult, types } from 'pg';
import { AppError, getErrorMessage } from '../core/errors.ts';
import { type Database, Sequence, type Session } from './database.ts';
import { GroupCommitQueue, type Transaction } from './group-commit-queue.ts';

const NOTIFY_CHANNEL = 'yourturn';
const QUERY_TIMEOUT_MS = 60_000;
const RECONNECT_DELAY_MS = 500;
const PING_INTERVAL_MS = 10_000;
const MAX_NAMED_STATEMENTS = 200;
const BIGINT_OID = 20;

/** True if `error` is a statement error, not a connection error. */
const isStatementError = (error: unknown): boolean =>
  error instanceof DatabaseError && error.severity === 'ERROR';

function toAppError(error: unknown): AppError {
  // SQLSTATE class 22 (data exception), such as a NUL in a text value.
  if (error instanceof DatabaseError && error.code?.startsWith('22'))
    return new AppError('invalid', `The database cannot store this text: ${error.message}.`);
  if (isStatementError(error))
    return new AppError(
      'storage',
      `The team's database rejected the statement: ${getErrorMessage(error)}. Nothing was changed.`,
    );
  const cause = getErrorMessage(error) || (error as NodeJS.ErrnoException).code;
  return new AppError('unavailable', `The team's database cannot be reached (${cause}). Try again shortly.`);
}

/**
 * Every transaction first locks the single row of `sequence`, which serializes the transactions of all replicas, as
 * in SQLite. Group commit and pipelined writes keep the lock time short.
 */
export class PostgresDatabase implements Database {
  readonly dialect = 'postgres';
  readonly sequence = new Sequence();
  private readonly config: ClientConfig;
  private readonly pool: Pool;
  private readonly commitQueue = new GroupCommitQueue(() => this.beginTransaction());
  private readonly statements = new Map<string, { name?: string; text: string }>();
  private readonly readSession: Session = {
    query: (sql, values) =>
      this.readRows(this.pool.query({ ...this.getStatement(sql), values: [...values] })),
  };
  private pendingMessages: string[] = [];
  private writer: Client | undefined;
  private listener: Client | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(url: string) {
    const getTypeParser = (oid: number): unknown => (oid === BIGINT_OID ? Number : types.getTypeParser(oid));
    this.config = {
      connectionString: url,
      application_name: 'yourturn',
      connectionTimeoutMillis: 5000,
      query_timeout: QUERY_TIMEOUT_MS,
      // An unresponsive replica must not keep the lock.
      idle_in_transaction_session_timeout: 15_000,
      // A plan cached while a table is empty would keep using a sequential scan.
      options: '-c synchronous_commit=on -c enable_seqscan=off -c jit=off',
      keepAlive: true,
      types: { getTypeParser },
    };
    this.pool = new Pool({ ...this.config, max: 4 }).on('error', () => undefined);
  }

  read<T>(task: (session: Session) => Promise<T>): Promise<T> {
    return task(this.readSession);
  }

  write<T>(task: (session: Session) => Promise<T>): Promise<T> {
    return this.commitQueue.write(task);
  }

  publish(message: string): void {
    this.pendingMessages.push(message);
  }

  /**
   * Subscribes to the messages that replicas publish. `onConnect` is called on every connection, because messages may
   * have been missed before it.
   */
  async listen(onMessage: (message: string) => void, onConnect: () => void): Promise<void> {
    const client = (this.listener = new Client(this.config));
    const scheduleReconnect = (): void => {
      if (this.listener !== client || this.isClosed) return;
      this.listener = undefined;
      clearTimeout(this.timer);
      void client.end();
      this.timer = setTimeout(() => void this.listen(onMessage, onConnect), RECONNECT_DELAY_MS);
    };
    client.on('error', scheduleReconnect).on('notification', ({ payload }) => onMessage(payload ?? ''));
    try {
      await client.connect();
      await client.query(`listen ${NOTIFY_CHANNEL}`);
      // Without pings, a listen-only connection would not detect a lost peer.
      this.timer = setInterval(
        () => void client.query('select 1').catch(scheduleReconnect),
        PING_INTERVAL_MS,
      );
      onConnect();
    } catch {
      scheduleReconnect();
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    await this.commitQueue.runAfterPendingWrites(() =>
      Promise.allSettled([this.writer?.end(), this.listener?.end(), this.pool.end()]),
    );
  }

  private getStatement(sql: string): { name?: string; text: string } {
    const cached = this.statements.get(sql);
    if (cached) return cached;
    let parameterCount = 0;
    const text = sql.replaceAll('?', () => `$${++parameterCount}`);
    if (this.statements.size >= MAX_NAMED_STATEMENTS) return { text };
    const namedStatement = { name: `s${this.statements.size}`, text };
    this.statements.set(sql, namedStatement);
    return namedStatement;
  }

  private async readRows<Row>(result: Promise<QueryResult>): Promise<Row[]> {
    try {
      return (await result).rows as Row[];
    } catch (error) {
      throw toAppError(error);
    }
  }

  private async connectWriter(): Promise<Client> {
    const client = new Client({ ...this.config, pipeline: true });
    client.on('error', () => this.destroyWriter(client));
    try {
      await client.connect();
      await client.query(`do $$ begin
        perform pg_advisory_xact_lock(hashtext('yourturn'));
        create table if not exists sequence as select 0::bigint as last;
      end $$`);
    } catch (error) {
      this.destroyWriter(client);
      throw toAppError(error);
    }
    return (this.writer = client);
  }

  private destroyWriter(client: Client): void {
    if (this.writer === client) this.writer = undefined;
    client.connection.stream.destroy();
  }

  private async beginTransaction(): Promise<Transaction> {
    const client = this.writer ?? (await this.connectWriter());
    const pendingResults: Promise<unknown>[] = [];
    let failure: { error: unknown } | undefined;
    const sendQuery = <Row>(sql: string, values: readonly unknown[] = []): Promise<Row[]> => {
      // Statements from one event-loop iteration are sent in one packet.
      client.connection.stream.cork();
      process.nextTick(() => client.connection.stream.uncork());
      const result = client.query({ ...this.getStatement(sql), values: [...values] });
      pendingResults.push(result.catch((error: unknown) => (failure ??= { error })));
      return result.then(
        ({ rows }) => rows as Row[],
        (error: unknown) => Promise.reject(toAppError(failure?.error ?? error)),
      );
    };
    const sendWithoutWaiting = (sql: string, values?: readonly unknown[]): void =>
      void sendQuery(sql, values).catch(() => undefined);
    const rollBackTransaction = async (): Promise<boolean> => {
      const isRolledBack = !failure || isStatementError(failure.error);
      if (isRolledBack) await client.query('rollback').catch(() => this.destroyWriter(client));
      else this.destroyWriter(client);
      return isRolledBack;
    };

    sendWithoutWaiting('begin');
    const [sequenceRow] = await sendQuery<{ last: number }>('select last from sequence for update').catch(
      async (error: unknown) => {
        await rollBackTransaction();
        throw error;
      },
    );
    this.sequence.advanceTo(sequenceRow?.last ?? 0);
    this.pendingMessages = [];
    let writeCount = 0;
    const executeQuery = <Row>(sql: string, values: readonly unknown[]): Promise<Row[]> => {
      if (sql.startsWith('select')) return sendQuery(sql, values);
      writeCount++;
      sendWithoutWaiting(sql, values);
      return Promise.resolve([]);
    };
    const commitTransaction = async (): Promise<void> => {
      if (writeCount > 0)
        sendWithoutWaiting(
          'with moved as (update sequence set last = ?) select pg_notify(?, message) from unnest(?::text[]) as message',
          [this.sequence.last, NOTIFY_CHANNEL, this.pendingMessages],
        );
      sendWithoutWaiting('commit');
      await Promise.all(pendingResults);
      if (failure) throw toAppError(failure.error);
    };
    return {
      session: { query: executeQuery },
      getWriteCount: () => writeCount,
      isActive: () => !failure,
      commit: commitTransaction,
      rollback: rollBackTransaction,
    };
  }
}
