import { AppError, getErrorMessage } from '../core/errors.ts';
import { DEFAULT_RUN, DEFAULT_RUN_SUMMARY, type Run, type RunSummary } from '../core/run.ts';
import type { RunsTable } from './schema.ts';

export const SUMMARY_COLUMNS = [
  'seq',
  'id',
  'scope',
  'name',
  'repository',
  'chain',
  'state',
  'superseded',
  'inInbox',
  'createdAt',
  'endedAt',
  'wakeAt',
  'head',
] as const;
export const RUN_COLUMNS = [...SUMMARY_COLUMNS, 'body'] as const;

type SummaryRow = Pick<RunsTable, (typeof SUMMARY_COLUMNS)[number]>;

export const normalizeForSearch = (text: string): string =>
  text.normalize('NFC').toLowerCase().replaceAll('\0', ' ');

/** The `answer` value of a replayed case, which is excluded from history queries. */
export const REPLAY_ANSWER = 'replay';

const MAX_INDEXED_EVENT_LENGTH = 20_000;

function buildSearchText(run: Run): string {
  const { event, ...inputValues } = run.input;
  const values = [...Object.values(inputValues), ...Object.values(run.fields)].map((value) =>
    typeof value === 'string' ? value : JSON.stringify(value),
  );
  const texts = [
    run.name,
    run.title,
    run.ask?.text,
    run.summary,
    run.note,
    run.reason,
    run.answeredBy?.name,
    ...values,
  ];
  return normalizeForSearch([...texts, JSON.stringify(event)?.slice(0, MAX_INDEXED_EVENT_LENGTH)].join('\n'));
}

function isDefaultValue(value: unknown, defaultValue: unknown): boolean {
  if (value === defaultValue || value === undefined) return true;
  if (Array.isArray(value)) return value.length === 0 && Array.isArray(defaultValue);
  return (
    typeof defaultValue === 'object' &&
    defaultValue !== null &&
    Object.keys(value ?? defaultValue).length === 0
  );
}

/**
 * For each member without a column: whether it is stored in `head` or `body`, and the default value that is omitted.
 */
const JSON_MEMBERS = new Map(
  Object.entries(DEFAULT_RUN)
    .filter(([name]) => !SUMMARY_COLUMNS.some((column) => column === name))
    .map(([name, defaultValue]) => [
      name,
      { isHead: name in DEFAULT_RUN_SUMMARY, defaultValue: defaultValue as unknown },
    ]),
);

export function toRow(run: Run): RunsTable {
  const [head, body]: [Record<string, unknown>, Record<string, unknown>] = [{}, {}];
  for (const name in run) {
    const [value, member] = [run[name as keyof Run], JSON_MEMBERS.get(name)];
    if (member && !isDefaultValue(value, member.defaultValue)) (member.isHead ? head : body)[name] = value;
  }
  return {
    seq: run.seq,
    id: run.id,
    scope: run.scope,
    name: run.name,
    repository: run.repository,
    chain: run.chain,
    state: run.state,
    answer: run.replay === null ? `${run.answeredBy?.kind ?? ''}:${run.outcome ?? ''}` : REPLAY_ANSWER,
    superseded: Number(run.superseded),
    inInbox: Number(run.inInbox),
    createdAt: run.createdAt,
    endedAt: run.endedAt,
    wakeAt: run.wakeAt,
    head: JSON.stringify(head),
    search: buildSearchText(run),
    body: JSON.stringify(body),
  };
}

function parseRunJson(id: string, json: string): object {
  try {
    return JSON.parse(json) as object;
  } catch {
    throw new AppError('storage', `The stored record of run ${id} is damaged.`);
  }
}

const TIMER_FIELDS = ['dueAt', 'actAt', 'remindAt', 'snoozedUntil', 'wakeAt'] as const;

function applyColumns<T extends RunSummary>(row: SummaryRow, run: T): T {
  run.seq = row.seq;
  run.id = row.id;
  run.scope = row.scope;
  run.name = row.name;
  run.repository = row.repository;
  run.chain = row.chain;
  run.state = row.state;
  run.superseded = row.superseded === 1;
  run.inInbox = row.inInbox === 1;
  run.createdAt = row.createdAt;
  run.endedAt = row.endedAt;
  run.wakeAt = row.wakeAt;
  if (TIMER_FIELDS.every((field) => run[field] === null || Math.abs(Number(run[field])) < 8e15)) return run;
  for (const field of TIMER_FIELDS) run[field] = null;
  return { ...run, reason: 'The stored deadline cannot be read, so the run waits for a person.' };
}

/** Returns a placeholder summary for a corrupt `row`, so that one row does not fail a whole list. */
export function toRunSummary(row: SummaryRow): RunSummary {
  try {
    return applyColumns(row, Object.assign({ ...DEFAULT_RUN_SUMMARY }, parseRunJson(row.id, row.head)));
  } catch (error) {
    return applyColumns(
      { ...row, wakeAt: null },
      { ...DEFAULT_RUN_SUMMARY, title: row.name, reason: getErrorMessage(error) },
    );
  }
}

export const toRun = (row: SummaryRow & { body: string }): Run =>
  applyColumns(
    row,
    Object.assign({ ...DEFAULT_RUN }, parseRunJson(row.id, row.head), parseRunJson(row.id, row.body)),
  );
