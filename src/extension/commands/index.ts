import * as vscode from 'vscode';
import { getErrorMessage, isAppError } from '../../core/errors.ts';
import type { App, Command } from '../app.ts';
import { escapeNotificationText } from '../../presentation/format.ts';
import { UNTRUSTED_MESSAGE } from '../runner-client.ts';
import { isNode } from '../views/tree-nodes.ts';
import type * as Authoring from './authoring.ts';
import { reviewAndAllow } from './automations/allow-version.ts';
import {
  createSetPausedCommand,
  forgetRepository,
  openAutomationFile,
} from './automations/manage-automations.ts';
import { filterAutomations, filterInbox, searchAutomations } from './filter-views.ts';
import { createSetMutedCommand, showDeliveries } from './notifications/manage-notifications.ts';
import { rejectReview, sendBackRun } from './reviews/decline-run.ts';
import { addSelection } from './runs/add-selection.ts';
import { copyRunLink, openNextRun, openRun, openWaitingRun } from './runs/open-run.ts';
import { rerunStep } from './runs/rerun-step.ts';
import { searchHistory } from './runs/search-history.ts';
import { showChain } from './runs/show-chain.ts';
import { snoozeRun } from './runs/snooze-run.ts';
import { dismissRun, stopRun } from './runs/stop-run.ts';
import { copySigningSecret, setSecret } from './secrets/manage-secrets.ts';
import { copyWebhookSecret, copyWebhookUrl, rotateWebhookSecret } from './secrets/manage-webhooks.ts';
import { setUpMcp, showWalkthrough } from './set-up-extension.ts';
import { claimRun, handOverRun, releaseRun } from './team/assign-run.ts';
import { connectToTeamServer, disconnectFromTeamServer, pushAutomations } from './team/manage-team.ts';

const createLazyCommand =
  (name: keyof typeof Authoring): Command =>
  async (app, target) =>
    (await import('./authoring.ts'))[name](app, target);

/** Commands that are available in an untrusted workspace. */
const READ_ONLY_COMMANDS: Record<string, Command> = {
  edit: openAutomationFile,
  filterInbox,
  clearInboxFilter: ({ inboxView }) => inboxView.setFilter(undefined),
  filterAutomations,
  searchAutomations,
  clearAutomationsFilter: ({ automationsView }) => (automationsView.filter = {}),
  showNewerRuns: ({ inboxView }) => inboxView.showNewerRuns(),
  showOlderRuns: (app, target) =>
    isNode(target, 'older') && app.automationsView.showOlderRuns(target.automation),
  refresh: ({ runner }) => runner.refresh(),
  showLog: ({ log }) => log.show(),
  getStarted: showWalkthrough,
};

const TRUSTED_COMMANDS: Record<string, Command> = {
  new: createLazyCommand('createAutomation'),
  newFromDocument: createLazyCommand('createFromDocument'),
  newFromTemplate: createLazyCommand('createFromTemplate'),
  addNextStep: createLazyCommand('addNextStep'),
  addTrigger: createLazyCommand('addTrigger'),
  switchKind: createLazyCommand('switchKind'),
  duplicate: createLazyCommand('duplicateAutomation'),
  rename: createLazyCommand('renameAutomation'),
  delete: createLazyCommand('deleteAutomation'),
  runNow: createLazyCommand('runAutomation'),
  approve: createLazyCommand('approveRun'),
  saveCase: createLazyCommand('saveCase'),
  replayCase: createLazyCommand('replayCase'),
  setUpMcp,
  sendBack: sendBackRun,
  reject: rejectReview,
  showChain,
  showInsights: ({ charts }) => charts.open('insights', ''),
  pause: createSetPausedCommand(true),
  resume: createSetPausedCommand(false),
  openRun,
  openNext: openNextRun,
  openWaiting: openWaitingRun,
  preview: createLazyCommand('previewRunPage'),
  stop: stopRun,
  rerun: rerunStep,
  snooze: snoozeRun,
  dismiss: dismissRun,
  allow: reviewAndAllow,
  copyWebhookUrl,
  copyWebhookSecret,
  rotateWebhookSecret,
  setSecret,
  copySigningSecret,
  showDeliveries,
  signInToGitHub: ({ gitHub }) => gitHub.signIn(),
  copyLink: copyRunLink,
  addSelection,
  searchHistory,
  forgetRepository,
  connect: connectToTeamServer,
  disconnect: disconnectFromTeamServer,
  push: pushAutomations,
  claim: claimRun,
  release: releaseRun,
  handOver: handOverRun,
  mute: createSetMutedCommand(true),
  unmute: createSetMutedCommand(false),
};

async function promptForTrust(): Promise<void> {
  const choice = await vscode.window.showWarningMessage(UNTRUSTED_MESSAGE, 'Manage Workspace Trust');
  if (choice) await vscode.commands.executeCommand('workbench.trust.manage');
}

/** Reports the errors of all commands, so that they are shown consistently. */
async function reportError({ log }: App, error: unknown, retry: () => unknown): Promise<void> {
  const message = escapeNotificationText(getErrorMessage(error));
  if (isAppError(error) && error.code === 'unavailable') {
    if (await vscode.window.showErrorMessage(message, 'Try Again')) retry();
  } else if (isAppError(error) && error.code !== 'internal') {
    await vscode.window.showWarningMessage(message);
  } else {
    log.error(error instanceof Error ? error : message);
    if (await vscode.window.showErrorMessage(message, 'Show Log')) log.show();
  }
}

/** A CodeLens passes its file URI as a string. Any other string is a run id. */
const parseTarget = (target: unknown): unknown =>
  typeof target === 'string' && target.startsWith('file:') ? vscode.Uri.parse(target) : target;

export function registerCommands(app: App): vscode.Disposable {
  const registrations = Object.entries({ ...READ_ONLY_COMMANDS, ...TRUSTED_COMMANDS }).map(
    ([name, command]) => {
      const executeCommand = async (target?: unknown): Promise<void> => {
        try {
          if (name in READ_ONLY_COMMANDS || vscode.workspace.isTrusted)
            await command(app, parseTarget(target));
          else void promptForTrust();
        } catch (error) {
          if (!(error instanceof vscode.CancellationError))
            void reportError(app, error, () => executeCommand(target));
        }
      };
      return vscode.commands.registerCommand(`yourturn.${name}`, executeCommand);
    },
  );
  return vscode.Disposable.from(...registrations);
}
