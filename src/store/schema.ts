import type { RunState } from '../core/run.ts';

/** Only values that queries filter or sort by have a column. The others are stored as JSON. */
export interface RunsTable {
  seq: number;
  id: string;
  scope: string;
  name: string;
  repository: string | null;
  chain: string;
  state: RunState;
  /** The actor kind and the outcome, as in `person:fixed`. */
  answer: string;
  superseded: number;
  inInbox: number;
  createdAt: number;
  endedAt: number | null;
  wakeAt: number | null;
  /** JSON: the remaining members of the run summary. */
  head: string;
  /** The run's searchable text, in lower case. */
  search: string;
  /** JSON: the long texts. This is the last column, so that list queries do not read its overflow pages. */
  body: string;
}

export interface TimelineTable {
  /** The run's `seq`, so that the entries of recent runs are stored contiguously. */
  run: number;
  seq: number;
  /** JSON. */
  entry: string;
}

export interface RecordsTable {
  kind: string;
  owner: string;
  key: string;
  /** JSON. */
  value: string;
}

export interface Tables {
  runs: RunsTable;
  timeline: TimelineTable;
  records: RecordsTable;
  migrations: { version: number };
}
