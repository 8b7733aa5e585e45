import { AppError } from '../core/errors.ts';
import type { ChainStatusView, RunRow } from './views.ts';

/** The member to whom a team server is responding. */
export interface Viewer {
  /** True if the member belongs to every project whose data `row` contains. */
  canRead(row: RunRow): boolean;
  hasProject(id: string): boolean;
  hasProjectLabel(label: string | null): boolean;
  /** Returns a copy of `row` whose `team` says what the member may do with the run. */
  addPermissions<Row extends RunRow>(row: Row): Row;
}

/** Removes from `result` what `viewer` may not see. */
export type ResponseFilter<Result> = (result: Result, viewer: Viewer) => Result;

/** For a result that contains no project's data. */
export const passWithoutProjectData = <Result>(result: Result): Result => result;

/** For a result that contains no runs, and only data of a run or project that the request was authorized for. */
export const passAuthorizedTarget = <Result>(result: Result): Result => result;

/** For a `local-only` method. Fails closed if the method is later offered to members without a real filter. */
export function rejectLocalResult(): never {
  throw new AppError('forbidden', 'The result of this method is not available on a team server.');
}

/** For the run that the request was authorized for, or that it started in an authorized project. */
export const filterRun = <Row extends RunRow>(row: Row, viewer: Viewer): Row => viewer.addPermissions(row);

/** Keeps the `rows` that `viewer` can read, and adds the viewer's permissions. */
export const filterRows = <Row extends RunRow>(rows: Row[], viewer: Viewer): Row[] =>
  rows.filter((row) => viewer.canRead(row)).map((row) => viewer.addPermissions(row));

export const filterByProject = <Item extends { scope: string }>(items: Item[], viewer: Viewer): Item[] =>
  items.filter(({ scope }) => viewer.hasProject(scope));

/** Removes the details of a chain's status, for a chain with steps that the viewer cannot see. */
export const redactChainStatus = (status: ChainStatusView): ChainStatusView => ({
  ...status,
  reason: null,
  blocked: [],
});
