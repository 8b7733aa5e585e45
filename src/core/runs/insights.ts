import { type RunState, isRunOpen } from '../run.ts';

/** The runs of one automation grouped by state, actor kind and outcome. */
export interface RunTally {
  state: RunState;
  answeredBy: string;
  outcome: string;
  count: number;
  /** The duration of each run, in milliseconds. */
  durations: number[];
}

export interface RunStatistics {
  runs: number;
  open: number;
  done: number;
  /** Submitted or approved by users, including fixes. */
  byPeople: number;
  fixed: number;
  /** Skipped by users without review. */
  skipped: number;
  /** Completed by a deadline and by a rule, respectively. */
  byDeadline: number;
  byRule: number;
  sentBack: number;
  rejected: number;
  failed: number;
  stopped: number;
  /** Done runs as a fraction of done, failed, sent-back and rejected runs. Stopped runs are excluded. */
  successRate: number | null;
  /** Includes answers by deadlines. Excludes answers by rules, which are immediate. */
  medianWaitMs: number | null;
  p90WaitMs: number | null;
  /** The total duration of this step's ended runs. */
  totalMs: number;
}

export function computeRunStatistics(tallies: RunTally[]): RunStatistics {
  const countRuns = (predicate: (tally: RunTally) => boolean): number =>
    tallies.filter(predicate).reduce((sum, tally) => sum + tally.count, 0);
  const countInState = (state: RunState): number => countRuns((tally) => tally.state === state);
  const countDoneBy = (kind: string): number =>
    countRuns((tally) => tally.state === 'done' && tally.answeredBy === kind);
  const hasVerdict = ({ state }: RunTally): boolean =>
    ['done', 'failed', 'sent-back', 'rejected'].includes(state);
  const waitDurations = Float64Array.from(
    tallies.flatMap((tally) => (hasVerdict(tally) && tally.answeredBy !== 'rule' ? tally.durations : [])),
  ).toSorted();
  const getPercentile = (fraction: number): number | null =>
    waitDurations[Math.ceil(waitDurations.length * fraction) - 1] ?? null;
  const skippedCount = countRuns((tally) => tally.outcome === 'skipped' && tally.answeredBy === 'person');
  return {
    runs: countRuns(({ state }) => state !== 'not-selected'),
    open: countRuns(isRunOpen),
    done: countInState('done'),
    byPeople: countDoneBy('person') - skippedCount,
    fixed: countRuns((tally) => tally.outcome === 'fixed'),
    skipped: skippedCount,
    byDeadline: countDoneBy('deadline'),
    byRule: countDoneBy('rule'),
    sentBack: countInState('sent-back'),
    rejected: countInState('rejected'),
    failed: countInState('failed'),
    stopped: countInState('stopped'),
    successRate: countRuns(hasVerdict) === 0 ? null : countInState('done') / countRuns(hasVerdict),
    medianWaitMs: getPercentile(0.5),
    p90WaitMs: getPercentile(0.9),
    totalMs: tallies.reduce(
      (sum, { durations }) => durations.reduce((subtotal, ms) => subtotal + ms, sum),
      0,
    ),
  };
}
