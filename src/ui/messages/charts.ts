import * as z from 'zod/mini';
import type { ChainView } from '../../protocol/views.ts';
import { contentRequests } from './run.ts';
import { createViewSchema, defineCommand, noParams, text } from './schemas.ts';

/** The view model of one step. */
export interface DiagramNode {
  key: string;
  title: string;
  /** A codicon id. `color` is a theme color id. */
  icon: string;
  color?: string;
  variant: 'open' | 'ended' | 'idle' | 'blocked';
  status: string;
  detail: string;
  round: number;
  run: string | null;
  file: string | null;
}

export type DiagramEdge = ChainView['edges'][number];

export interface Diagram {
  title: string;
  /** A summary of the chain's status. */
  headline: string;
  warnings: string[];
  /** The key of the step to select initially when no step is open. */
  start: string | null;
  boxes: DiagramNode[];
  edges: DiagramEdge[];
}

export interface FormattedDuration {
  ms: number;
  text: string;
}

/** Outcome keys and labels. Each run is counted in exactly one category. */
export const OUTCOME_CATEGORIES = [
  ['people', 'By people'],
  ['skipped', 'Not checked'],
  ['deadline', 'By deadline'],
  ['rule', 'By rule'],
  ['ran', 'Ran unattended'],
  ['sentBack', 'Sent back'],
  ['rejected', 'Rejected'],
  ['failed', 'Failed'],
  ['stopped', 'Stopped'],
  ['open', 'Open'],
] as const;

export interface ReportRow {
  key: string;
  name: string;
  about: string;
  runs: number;
  total: FormattedDuration;
  median: FormattedDuration | null;
  p90: FormattedDuration | null;
  /** The number of runs that a person approved with a fix. */
  fixed: number;
  counts: Record<(typeof OUTCOME_CATEGORIES)[number][0], number>;
}

export interface Report {
  /** Null for all time. */
  days: number | null;
  rows: ReportRow[];
}

export const chartRequests = {
  openRun: contentRequests.openRun,
  /** Page → controller: opens an automation's `file`. */
  editAutomation: defineCommand(z.object({ file: text })),
  /** Page → controller: prompts for an automation and runs it. */
  runNow: defineCommand(noParams),
  /** Page → controller: stores the Insights period, null for all time, and reloads the report. */
  setPeriod: defineCommand(z.object({ days: z.nullable(z.number().check(z.positive())) })),
};

export const chartEvents = {
  /** Controller → page: the chain diagram has loaded or changed. */
  diagram: createViewSchema<Diagram>('boxes'),
  /** Controller → page: the Insights report has loaded or changed. */
  report: createViewSchema<Report>('rows'),
  /** Controller → page: why the chart could not be loaded. */
  loadError: text,
};
