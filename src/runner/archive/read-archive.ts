import { createReadStream } from 'node:fs';
import { realpath } from 'node:fs/promises';
import path from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import * as z from 'zod/mini';
import { AppError, getErrorMessage } from '../../core/errors.ts';
import { STATES } from '../../core/run.ts';
import { STEP_KINDS } from '../../definition/step-kinds.ts';
import { STORE_FORMAT } from '../../store/migrations.ts';
import { checkoutRegistrySchema } from '../../workspace/checkout-registry.ts';
import { preferencesSchema } from '../preferences.ts';

const text = z.string();
const timestamp = z.nullable(z.number());
const object = z.record(text, z.unknown());

export const runSchema = z.looseObject({
  id: text.check(z.regex(/^[a-z0-9]+$/)),
  seq: z.int(),
  scope: text,
  name: text,
  repository: z.nullable(text),
  chain: text,
  title: text,
  by: z.enum(STEP_KINDS),
  state: z.enum(STATES),
  superseded: z.boolean(),
  inInbox: z.boolean(),
  createdAt: z.number(),
  endedAt: timestamp,
  dueAt: timestamp,
  snoozedUntil: timestamp,
  wakeAt: timestamp,
  summary: text,
  fields: object,
  input: object,
  values: object,
  defaults: object,
  parents: z.array(text),
  timeline: z.array(z.looseObject({ at: z.number(), event: text })),
});

export const recordSchema = z.object({ kind: text, owner: text, key: text, value: z.json() });

const archiveSchema = z.object({
  known: checkoutRegistrySchema,
  preferences: preferencesSchema,
  personal: z.array(z.object({ name: text, text })),
  records: z.array(recordSchema),
  runs: z.array(runSchema),
});

type Archive = z.infer<typeof archiveSchema>;

/** Avoids `readline`, which in newer Node versions also splits on U+2028 and U+2029. JSON leaves those unescaped. */
async function* readLineBatches(file: string): AsyncGenerator<string[]> {
  let partialLine = '';
  for await (const chunk of createReadStream(file, { encoding: 'utf8' }) as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = partialLine + lines[0];
    partialLine = lines.pop() ?? '';
    yield lines;
  }
  yield [partialLine];
}

/** An export may exceed the maximum string length, so list items, one per line, are parsed individually. */
async function parseArchiveFile(file: string): Promise<Record<string, unknown> | null> {
  const lists = new Map<string, unknown[]>();
  let list: unknown[] | undefined;
  let envelope = '';
  for await (const lines of readLineBatches(file)) {
    for (const line of lines) {
      if (list && line.startsWith('{"')) {
        list.push(JSON.parse(line.slice(0, line.lastIndexOf('}') + 1)));
        continue;
      }
      envelope += `${line}\n`;
      const name = /^"(records|runs)":\[\r?$/.exec(line)?.[1];
      if (name === undefined) list = undefined;
      else lists.set(name, (list = []));
    }
  }
  const data = JSON.parse(envelope.trimStart()) as Record<string, unknown> | null;
  for (const [name, items] of lists) if (data && items.length > 0) data[name] = items;
  return data;
}

/** Reads and validates the export in `file`, yielding to the event loop so that the runner stays responsive. */
export async function readArchive(home: string, file: string): Promise<Archive> {
  const createImportError = (reason: string): AppError =>
    new AppError('invalid', `Cannot import ${file}: ${reason}`);
  function validateValue<T>(schema: z.ZodMiniType<T>, value: unknown, ...valuePath: (string | number)[]): T {
    const parsed = z.safeParse(schema, value);
    if (parsed.success) return parsed.data;
    throw createImportError(
      `${[...valuePath, ...(parsed.error.issues[0]?.path ?? [])].join('.')} is missing or invalid.`,
    );
  }
  let data: Record<string, unknown> | null;
  try {
    // Closing any descriptor of the store file would release this process's lock on it.
    if ((await realpath(file)).startsWith(path.join(await realpath(home), 'store.db')))
      throw new Error('the file is the store database');
    data = await parseArchiveFile(file);
  } catch (error) {
    throw createImportError(
      `${error instanceof SyntaxError ? 'the file is truncated or is not JSON' : getErrorMessage(error)}.`,
    );
  }
  if (typeof data?.yourturn !== 'number')
    throw createImportError('the file was not created by `yourturn export`.');
  if (data.yourturn > STORE_FORMAT)
    throw createImportError('the file was created by a newer version of Your Turn. Update first.');
  for (const [name, schema] of Object.entries({ records: recordSchema, runs: runSchema })) {
    for (const [index, item] of validateValue(z.array(z.unknown()), data[name], name).entries()) {
      validateValue<unknown>(schema, item, name, index);
      if (index % 1000 === 999) await yieldToEventLoop();
    }
  }
  return {
    ...(data as Archive),
    ...validateValue(z.omit(archiveSchema, { records: true, runs: true }), data),
  };
}
