import { existsSync, readFileSync } from 'node:fs';
import { writeFileSync } from 'atomically';
import { LowSync } from 'lowdb';
import * as z from 'zod/mini';
import { AppError, getErrorMessage } from '../core/errors.ts';

function readJsonFile<T>(file: string, schema: z.ZodMiniType<T>): T {
  const parsed = z.safeParse(schema, JSON.parse(new TextDecoder().decode(readFileSync(file))));
  if (parsed.success) return parsed.data;
  throw new Error(`${parsed.error.issues[0]?.path.join('.') || 'the content'} is missing or not valid`);
}

/** A small, human-readable JSON file. Uses a custom writer, because lowdb's neither syncs nor retries. */
export class JsonFile<T> {
  private readonly file: string;
  private readonly db: LowSync<T>;

  constructor(file: string, schema: z.ZodMiniType<T>, defaultData: T) {
    this.file = file;
    this.db = new LowSync<T>(
      {
        read: () => (existsSync(file) ? readJsonFile(file, schema) : null),
        write: (data) => writeFileSync(file, `${JSON.stringify(data, null, 2)}\n`, { mode: 0o600 }),
      },
      defaultData,
    );
    try {
      this.db.read();
    } catch (error) {
      throw new AppError(
        'storage',
        `Cannot read ${file}: ${getErrorMessage(error)}. Fix or remove the file.`,
      );
    }
  }

  get data(): T {
    return this.db.data;
  }

  /** Restores the previous in-memory data if the write fails. */
  save(data: T): void {
    const previousData = this.db.data;
    this.db.data = data;
    try {
      this.db.write();
    } catch (error) {
      this.db.data = previousData;
      throw new AppError('storage', `Cannot write ${this.file}: ${getErrorMessage(error)}`);
    }
  }
}
