import { getAutomationKey } from '../../definition/catalog.ts';
import { validateFields } from '../../definition/fields.ts';
import type { Definition } from '../../definition/types.ts';
import { incrementUnattendedRunCount } from '../chains/loop-guard.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import type { ReviewStatistics } from '../records.ts';
import type { Run } from '../run.ts';
import { getRunFields } from '../runs/validation.ts';
import { forwardReviewedResult } from './forward-result.ts';

/** Statistics are keyed by the versions of the review and its parent runs, so an edit to either resets them. */
const getStatisticsKey = (work: UnitOfWork, run: Run): string =>
  [run, ...work.getRunsById(run.parents)].map(({ version }) => version).join();

const getReviewStatistics = (work: UnitOfWork, run: Run): ReviewStatistics =>
  work.getRecord('track', getAutomationKey(run), getStatisticsKey(work, run)) ?? {
    answers: 0,
    corrections: [],
    earned: 0,
  };

export function recordReviewDecision(
  work: UnitOfWork,
  run: Run,
  { autoAnswer }: Definition,
  isCorrection: boolean,
): void {
  if (!autoAnswer) return;
  const statistics = getReviewStatistics(work, run);
  const corrections = [...statistics.corrections, isCorrection].slice(-autoAnswer.window);
  work.putRecord(
    'track',
    getAutomationKey(run),
    { ...statistics, answers: statistics.answers + 1, corrections },
    getStatisticsKey(work, run),
  );
}

/** Approves `run` if its statistics meet the `auto-answer` thresholds. Returns true if it was approved. */
export function tryAutoAnswer(work: UnitOfWork, run: Run, definition: Definition): boolean {
  const { autoAnswer: rule, destinations } = definition;
  if (!rule || destinations.length > 0) return false;
  const statistics = getReviewStatistics(work, run);
  const correctionRate = statistics.corrections.filter(Boolean).length / statistics.corrections.length;
  if (statistics.answers < rule.after || !(correctionRate <= rule.corrections)) return false;
  const eligibleCount = statistics.earned + 1;
  work.putRecord(
    'track',
    getAutomationKey(run),
    { ...statistics, earned: eligibleCount },
    getStatisticsKey(work, run),
  );
  if (eligibleCount % rule.sample === 0) {
    work.appendTimelineEntry(
      run,
      'sampled',
      null,
      `One in ${rule.sample} runs is sampled for manual review.`,
    );
    return false;
  }
  const { values: fields, errors } = validateFields(getRunFields(run, definition), {});
  if (Object.keys(errors).length > 0) return false;
  incrementUnattendedRunCount(work, run);
  forwardReviewedResult(work, run, { kind: 'rule', name: 'auto-answer' }, 'approved', { fields });
  return true;
}
