import { isRunOpen } from '../../../core/run.ts';
import { formatCount } from '../../../definition/count.ts';
import { formatAutomationTitle, joinWithDot } from '../../../presentation/format.ts';
import {
  KIND_STYLES,
  NOTICE_STYLE,
  formatVerdict,
  getRunIconStyle,
} from '../../../presentation/item-presentation.ts';
import { formatAssignment } from '../../../presentation/people.ts';
import { formatAge, formatDueTime } from '../../../presentation/time.ts';
import type { ChainStatusView, ChainStep, ChainView, RunRow } from '../../../protocol/views.ts';
import type { Diagram, DiagramNode } from '../../messages/charts.ts';

type NodeAppearance = Pick<DiagramNode, 'icon' | 'color' | 'variant' | 'status' | 'detail'>;

const CHAIN_STATUS_LABELS: Record<ChainStatusView['status'], string> = {
  open: 'In progress',
  complete: 'Complete',
  blocked: 'Blocked',
  stopped: 'Stopped',
  failed: 'Failed',
  rejected: 'Rejected',
};

function getRunAppearance(run: RunRow, { assignees }: ChainStep, now: number): NodeAppearance {
  const style = getRunIconStyle(run, now);
  const duration = formatAge(
    (run.endedAt === null ? now : Date.parse(run.endedAt)) - Date.parse(run.createdAt),
  );
  if (isRunOpen(run)) {
    const assignment =
      run.state === 'waiting' &&
      (run.team ? formatAssignment(run) : `Assigned to ${assignees.join(', ') || 'you'}`);
    const detail = joinWithDot(assignment, run.dueAt !== null && formatDueTime(run.dueAt, now), run.reason);
    return { ...style, variant: 'open', status: `${run.state} for ${duration}`, detail };
  }
  if (run.state === 'not-selected')
    return { ...style, variant: 'idle', status: formatVerdict(run), detail: '' };
  const personName = run.answeredBy?.kind === 'person' && run.answeredBy.name;
  if (run.superseded) return { ...style, variant: 'idle', status: formatVerdict(run), detail: 'Superseded' };
  return {
    ...style,
    variant: 'ended',
    status: formatVerdict(run),
    detail: joinWithDot(`Took ${duration}`, personName, run.reason),
  };
}

function getStepAppearance(step: ChainStep, { standing }: ChainView, now: number): NodeAppearance {
  const { icon, label } = KIND_STYLES[step.by];
  const warning = joinWithDot(step.isPaused && 'paused', step.isBroken && 'file has errors');
  if (!standing) {
    const detail = joinWithDot(step.assignees.join(', '), ...step.starts);
    return {
      ...(warning ? NOTICE_STYLE : { icon }),
      variant: 'ended',
      status: joinWithDot(label, warning),
      detail,
    };
  }
  const blocked = standing.blocked.find(
    (entry) => entry.automation === step.automation && entry.scope === step.scope,
  );
  if (blocked) return { ...NOTICE_STYLE, variant: 'blocked', status: 'blocked', detail: blocked.why };
  const run = getDisplayedRun(step);
  if (run) return getRunAppearance(run, step, now);
  return { icon, variant: 'idle', status: 'not started', detail: joinWithDot(label, warning) };
}

const getDisplayedRun = ({ runs }: ChainStep): RunRow | undefined => runs.findLast(isRunOpen) ?? runs.at(-1);

function formatHeadline({ steps, standing }: ChainView): string {
  const runs = steps.flatMap((step) => getDisplayedRun(step) ?? []).filter((run) => !run.superseded);
  if (!standing) return formatCount(steps.length, 'automation');
  const doneCount = runs.filter(({ state }) => state === 'done').length;
  const openCount = runs.filter(isRunOpen).length;
  const round = Math.max(...runs.map((run) => run.round));
  return joinWithDot(
    CHAIN_STATUS_LABELS[standing.status],
    `${doneCount} of ${formatCount(steps.length, 'step')} done`,
    openCount > 0 && `${openCount} open`,
    round > 1 && `round ${round}`,
  );
}

/**
 * Builds the diagram with the same labels and icons as the tree views. `requestedName` is the selected automation.
 */
export function toDiagram(view: ChainView, requestedName: string | undefined, now: number): Diagram {
  const { steps, edges, standing, chain } = view;
  const firstRun = steps.flatMap(({ runs }) => runs).find(({ id }) => id === chain);
  const requestedStep = steps.find(({ automation }) => automation === requestedName);
  const primaryRepository = steps[0]?.repository;
  const blockedMessages =
    standing?.blocked.map(({ automation, why: reason }) => `"${automation}" cannot start. ${reason}`) ?? [];
  return {
    title:
      firstRun?.title ??
      (requestedStep ? formatAutomationTitle(requestedStep) : (primaryRepository ?? 'Personal')),
    headline: formatHeadline(view),
    warnings: [...new Set([...(standing?.reason ? [standing.reason] : []), ...blockedMessages])],
    start: requestedStep?.key ?? null,
    edges,
    boxes: steps.map((step) => {
      const run = getDisplayedRun(step);
      const appearance = getStepAppearance(step, view, now);
      return {
        ...appearance,
        detail: joinWithDot(
          appearance.detail,
          step.repository !== primaryRepository && (step.repository ?? 'personal'),
        ),
        key: step.key,
        title: run?.title ?? formatAutomationTitle(step),
        round: run?.round ?? 1,
        run: run?.id ?? null,
        file: step.file,
      };
    }),
  };
}
