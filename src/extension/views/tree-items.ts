import path from 'node:path';
import * as vscode from 'vscode';
import { getAutomationKey } from '../../definition/catalog.ts';
import { formatCount } from '../../definition/count.ts';
import { formatAssignees } from '../../presentation/people.ts';
import type { AutomationView, Problem, RunRow } from '../../protocol/views.ts';
import { formatAutomationTitle, joinWithDot } from '../../presentation/format.ts';
import { formatFutureTime } from '../../presentation/time.ts';
import {
  type IconStyle,
  NOTICE_STYLE,
  UNALLOWED_STYLE,
  formatRunStatus,
  getAutomationActions,
  getAutomationIconStyle,
  getInboxActions,
  getRunActions,
  getRunIconStyle,
  hasHeldNotifications,
  isAsk,
} from '../../presentation/item-presentation.ts';
import type { WithRole } from '../runner-client.ts';
import { type GroupNode, type TreeNode, buildContextValue } from './tree-nodes.ts';

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

export const toThemeIcon = ({ icon, color }: IconStyle): vscode.ThemeIcon =>
  new vscode.ThemeIcon(icon, color === undefined ? undefined : new vscode.ThemeColor(color));

const joinLines = (...parts: (string | false | null)[]): string => parts.filter(Boolean).join('\n');

export function createRunItem(run: RunRow, inInbox: boolean): vscode.TreeItem {
  const now = Date.now();
  const isHeld = inInbox && hasHeldNotifications(run);
  const description = joinWithDot(
    isHeld && 'notifications held',
    formatRunStatus(run, now),
    inInbox && run.repository,
  );
  return {
    id: run.id,
    label: run.title,
    description,
    iconPath: toThemeIcon(isHeld ? UNALLOWED_STYLE : getRunIconStyle(run, now)),
    contextValue: buildContextValue([
      ...(inInbox ? getInboxActions(run) : getRunActions(run)),
      ...(isAsk(run) ? [] : ['showChain']),
      'copyLink',
    ]),
    command: { title: 'Open Run', command: 'yourturn.openRun', arguments: [run.id] },
    accessibilityInformation: {
      label: `${run.title}, ${run.state === 'waiting' ? 'waiting, ' : ''}${description}`,
    },
  };
}

/** Called on hover, because formatting the dates of 1,000 rows would delay rendering. */
export function formatRunTooltip(run: RunRow): string {
  const formatTime = (label: string, timestamp: string | null) =>
    timestamp !== null && `${label} ${new Date(timestamp).toLocaleString()}`;
  return joinLines(
    run.title,
    isAsk(run)
      ? joinWithDot('Asked by an agent or a script', run.repository, run.id)
      : joinWithDot(run.automation, run.by, run.repository ?? 'personal', run.id),
    run.team !== undefined &&
      run.state === 'waiting' &&
      (run.holder === null && run.assignees.length === 0
        ? 'Unassigned'
        : `Assigned to ${formatAssignees(run)}`),
    formatTime('Started', run.createdAt),
    formatTime('Due', run.dueAt),
    formatTime('Snoozed until', run.snoozedUntil),
    formatTime('Ended', run.endedAt),
    run.answeredBy && `Answered by ${run.answeredBy.name}`,
    run.reason,
  );
}

export function createGroupItem({ scope, label, repository }: GroupNode, expand: boolean): vscode.TreeItem {
  const isOutsideWorkspace = repository !== undefined && !repository.current;
  const team = repository?.team;
  const canPush = repository?.role === 'admin' && repository.path !== null;
  return {
    id: `${scope}:${expand}`,
    label,
    description: joinWithDot(
      team && 'team',
      isOutsideWorkspace &&
        (repository.path === null && !team ? 'directory not found' : 'not in this workspace'),
    ),
    tooltip: repository
      ? joinLines(repository.path ?? label, team !== undefined && `Runs on ${team}`)
      : 'Only for you, in all workspaces',
    iconPath: new vscode.ThemeIcon(team ? 'organization' : repository ? 'repo' : 'home'),
    collapsibleState: isOutsideWorkspace && !expand ? Collapsed : Expanded,
    contextValue: buildContextValue(
      canPush ? ['push'] : isOutsideWorkspace && !team ? ['forgetRepository'] : [],
    ),
  };
}

export function createAutomationItem(automation: WithRole<AutomationView>): vscode.TreeItem {
  const title = formatAutomationTitle(automation);
  const { name, by, state, openRuns, nextTick, triggers, problems, file, unallowed, notices, triggerKinds } =
    automation;
  const actions = [
    ...getAutomationActions(automation).filter(
      (action) => automation.role !== 'member' || !['pause', 'resume'].includes(action),
    ),
    ...(file === null ? [] : ['showChain']),
    ...(unallowed ? ['allow'] : []),
    ...(triggerKinds.includes('webhook') ? ['webhook'] : []),
    ...(triggerKinds.includes('github') ? ['signInToGitHub'] : []),
  ];
  const hasProblems = problems.length + notices.length > 0;
  const description = joinWithDot(
    by,
    state !== 'active' && state,
    state !== 'broken' && problems.length > 0 && formatCount(problems.length, 'problem'),
    unallowed && 'not allowed yet',
    openRuns > 0 && `${openRuns} open`,
    nextTick === null ? triggers.join(', ') : `next ${formatFutureTime(nextTick, Date.now())}`,
  );
  return {
    // VS Code stores the collapsed state by id, so changing the id expands an item that gains a problem.
    id: `${getAutomationKey(automation)}:${hasProblems}`,
    label: title,
    description,
    tooltip: joinLines(title, joinWithDot(name, by, state), triggers.join('\n') || 'Started manually', file),
    iconPath: toThemeIcon(getAutomationIconStyle(automation)),
    collapsibleState: hasProblems ? Expanded : Collapsed,
    contextValue: buildContextValue(
      vscode.workspace.isTrusted ? actions : actions.filter((action) => action === 'edit'),
    ),
    accessibilityInformation: { label: `${title}, ${description}` },
  };
}

export const createUnallowedItem = (node: TreeNode): vscode.TreeItem => ({
  label: 'Review and allow this version',
  tooltip: 'Until you allow it, its runs and notifications are held.',
  iconPath: toThemeIcon(UNALLOWED_STYLE),
  command: { title: 'Review and Allow', command: 'yourturn.allow', arguments: [node] },
});

/** The last item of a page of runs, which loads the next page. */
export const createLoadMoreItem = (label: string, command: string, node: object): vscode.TreeItem => ({
  label,
  iconPath: new vscode.ThemeIcon('ellipsis'),
  command: { title: label, command: `yourturn.${command}`, arguments: [node] },
});

export function createNoticeItem(text: string, { triggerKinds }: AutomationView): vscode.TreeItem {
  const needsSignIn = triggerKinds.includes('github') && /\bsign(?:ed)?[ -](?:in|out)\b/i.test(text);
  return {
    label: text,
    tooltip: text,
    iconPath: toThemeIcon(NOTICE_STYLE),
    contextValue: buildContextValue(needsSignIn ? ['signInToGitHub', 'signedOut'] : []),
  };
}

export function createProblemItem(problem: Problem): vscode.TreeItem {
  const { file, line, column, endLine, endColumn, message, severity } = problem;
  const selection = new vscode.Range(line - 1, column - 1, endLine - 1, endColumn - 1);
  return {
    label: `Line ${line}: ${message}`,
    description: path.basename(file),
    tooltip: joinLines(message, `${file}:${line}:${column}`),
    iconPath: toThemeIcon({ icon: severity, color: `list.${severity}Foreground` }),
    command: { title: 'Open', command: 'vscode.open', arguments: [vscode.Uri.file(file), { selection }] },
    accessibilityInformation: { label: `${severity} in ${path.basename(file)}, line ${line}: ${message}` },
  };
}
