import type { Delivery } from '../core/records.ts';
import { ASKS_SCOPE, type ApprovalOutcome, type RunState } from '../core/run.ts';
import type { Role } from '../definition/catalog.ts';
import { STEP_TRAITS, type StepKind, isReviewStep, isSubmitStep } from '../definition/step-kinds.ts';
import { formatAssignees } from './people.ts';
import type { AutomationView, RunRow } from '../protocol/views.ts';
import { joinWithDot } from './format.ts';
import { formatAge, formatDueTime, formatTimeAgo } from './time.ts';

/** A codicon id and a theme color id. */
export interface IconStyle {
  icon: string;
  color?: string;
}

export const KIND_STYLES: Record<
  StepKind,
  IconStyle & { label: string; detail: string; unattended: boolean }
> = {
  person: {
    icon: 'person',
    label: 'Person',
    detail: 'Waits for your response',
    unattended: false,
  },
  reviewer: {
    icon: 'eye',
    label: 'Reviewer',
    detail: 'Waits for a review of the previous step',
    unattended: false,
  },
  command: { icon: 'terminal', label: 'Command', detail: 'Runs a shell command', unattended: true },
  agent: {
    icon: 'hubot',
    label: 'Agent',
    detail: 'Runs a coding agent with the instructions',
    unattended: true,
  },
};

export type RunAction =
  | 'stop'
  | 'snooze'
  | 'rerun'
  | 'allow'
  | 'dismiss'
  | 'approve'
  | 'sendBack'
  | 'reject'
  | 'claim'
  | 'release'
  | 'handOver';

const ERROR_COLOR = 'list.errorForeground';
const WARNING_COLOR = 'list.warningForeground';
const DISABLED_COLOR = 'disabledForeground';

/** `actions` are the menu items to offer. The runner validates each action. */
const RUN_STATES: Record<RunState, IconStyle & { actions: RunAction[] }> = {
  waiting: { icon: 'circle-large-outline', color: 'charts.blue', actions: ['snooze', 'stop'] },
  held: { icon: 'shield', color: WARNING_COLOR, actions: ['allow', 'stop'] },
  queued: { icon: 'watch', actions: ['stop'] },
  running: { icon: 'loading~spin', actions: ['stop'] },
  done: { icon: 'pass', color: 'testing.iconPassed', actions: ['rerun'] },
  failed: { icon: 'error', color: ERROR_COLOR, actions: ['rerun'] },
  stopped: { icon: 'stop-circle', color: DISABLED_COLOR, actions: ['rerun'] },
  rejected: { icon: 'circle-slash', color: ERROR_COLOR, actions: [] },
  'sent-back': { icon: 'reply', color: WARNING_COLOR, actions: [] },
  'not-selected': { icon: 'dash', color: DISABLED_COLOR, actions: [] },
};

const FILE_ACTIONS = [
  'edit',
  'addNextStep',
  'addTrigger',
  'switchKind',
  'duplicate',
  'rename',
  'delete',
] as const;
export type AutomationAction = (typeof FILE_ACTIONS)[number] | 'runNow' | 'pause' | 'resume';

/** A state without `style` uses the icon of the automation's kind. */
export const AUTOMATION_STATES: Record<
  AutomationView['state'],
  { label: string; style?: IconStyle; actions: AutomationAction[] }
> = {
  active: { label: 'Active', actions: ['runNow', 'pause', ...FILE_ACTIONS] },
  paused: {
    label: 'Paused',
    style: { icon: 'debug-pause', color: DISABLED_COLOR },
    actions: ['runNow', 'resume', ...FILE_ACTIONS],
  },
  broken: { label: 'Broken', style: { icon: 'error', color: ERROR_COLOR }, actions: [...FILE_ACTIONS] },
  deleted: { label: 'Deleted', style: { icon: 'archive', color: DISABLED_COLOR }, actions: [] },
};

/** Omits rename and delete for team automations, which are changed by editing their files and pushing. */
export const getAutomationActions = ({
  state,
  role,
}: Pick<AutomationView, 'state'> & { role?: Role }): AutomationAction[] =>
  AUTOMATION_STATES[state].actions.filter((action) => !role || (action !== 'rename' && action !== 'delete'));

export const getAutomationIconStyle = ({ state, by, unallowed }: AutomationView): IconStyle =>
  AUTOMATION_STATES[state].style ?? (unallowed ? UNALLOWED_STYLE : KIND_STYLES[by]);

export const isWaitingReview = ({ by, state }: RunRow): boolean =>
  STEP_TRAITS[by].isReview && state === 'waiting';

export const isAsk = ({ scope }: RunRow): boolean => scope === ASKS_SCOPE;

export const isAssignedToOthers = ({ team }: RunRow): boolean => team?.whose === 'others';

function applyTeamPermissions(run: RunRow, actions: RunAction[]): RunAction[] {
  const canManage = Boolean(run.team?.mayStop);
  const canAnswer = run.state === 'waiting' && run.team?.mayAnswer !== false;
  const permissions: Partial<Record<RunAction, boolean>> = {
    stop: canManage,
    allow: canManage,
    rerun: Boolean(run.team?.mayRerun),
    snooze: canManage || canAnswer,
    approve: canAnswer,
    sendBack: canAnswer,
    reject: canAnswer,
  };
  const assignmentActions: RunAction[] = canAnswer
    ? [run.holder === null ? 'claim' : 'release', 'handOver']
    : [];
  return [...actions.filter((action) => permissions[action] ?? true), ...assignmentActions];
}

export function getRunActions(run: RunRow): RunAction[] {
  if (run.superseded) return [];
  const { actions } = RUN_STATES[run.state];
  if (isAsk(run)) return actions.filter((action) => action !== 'rerun');
  const allActions: RunAction[] = isWaitingReview(run)
    ? ['approve', 'sendBack', 'reject', ...actions]
    : actions;
  return run.team ? applyTeamPermissions(run, allActions) : allActions;
}

/** An ended run is in the Inbox only if it failed or has held notifications. */
export const hasHeldNotifications = (inboxRow: RunRow): boolean =>
  inboxRow.endedAt !== null && inboxRow.state !== 'failed';

export function getInboxActions(run: RunRow): RunAction[] {
  if (hasHeldNotifications(run)) return ['allow', 'dismiss'];
  return run.state === 'failed' ? [...getRunActions(run), 'dismiss'] : getRunActions(run);
}

export const DELIVERY_STYLES: Record<Delivery['state'], IconStyle> = {
  held: RUN_STATES.held,
  pending: RUN_STATES.queued,
  sent: RUN_STATES.done,
  failed: RUN_STATES.failed,
};

export const UNALLOWED_STYLE: IconStyle = RUN_STATES.held;
export const NOTICE_STYLE: IconStyle = { icon: 'warning', color: WARNING_COLOR };

export const isSnoozed = (run: RunRow, now: number): boolean =>
  run.endedAt === null && run.snoozedUntil !== null && Date.parse(run.snoozedUntil) > now;

export function getRunIconStyle(run: RunRow, now: number): IconStyle {
  if (isSnoozed(run, now)) return { icon: 'bell-slash', color: DISABLED_COLOR };
  const isOverdue = run.endedAt === null && run.dueAt !== null && Date.parse(run.dueAt) <= now;
  if (isOverdue) return { icon: 'warning', color: WARNING_COLOR };
  const style = RUN_STATES[run.state];
  if (isAssignedToOthers(run) && run.state === 'waiting') return { icon: 'account', color: DISABLED_COLOR };
  if (isAsk(run) && run.state === 'waiting')
    return { ...style, icon: isReviewStep(run) ? 'unverified' : 'question' };
  return run.superseded ? { icon: style.icon, color: DISABLED_COLOR } : style;
}

const OUTCOME_LABELS: Record<ApprovalOutcome, string> = {
  approved: 'approved',
  fixed: 'approved with a fix',
  skipped: 'not checked',
};

/** Formats a run's state or verdict, naming the actor kind when it is a deadline or rule instead of a person. */
export function formatVerdict({ state, outcome, answeredBy }: RunRow): string {
  const verdict = outcome ? OUTCOME_LABELS[outcome] : state.replace('-', ' ');
  if (!answeredBy || answeredBy.kind === 'person') return verdict;
  return `${state === 'done' ? 'advanced' : verdict} by ${answeredBy.kind}`;
}

/** Formats the description beside a run's title. Urgent parts come first, because a narrow view truncates the end. */
export function formatRunStatus(run: RunRow, now: number): string {
  return joinWithDot(
    run.state !== 'waiting' && formatVerdict(run),
    run.team &&
      run.state === 'waiting' &&
      (run.holder === null && run.assignees.length === 0
        ? 'unassigned'
        : `assigned to ${formatAssignees(run)}`),
    isAsk(run) && isSubmitStep(run) && 'question',
    isSnoozed(run, now) && `snoozed for ${formatAge(Date.parse(run.snoozedUntil ?? '') - now)}`,
    run.endedAt === null && run.dueAt !== null && formatDueTime(run.dueAt, now),
    formatTimeAgo(run.endedAt ?? run.createdAt, now),
    run.round > 1 && `round ${run.round}`,
    run.superseded && 'superseded',
  );
}
