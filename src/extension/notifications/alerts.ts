import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { getErrorMessage } from '../../core/errors.ts';
import type { Preferences } from '../../protocol/views.ts';
import type { App } from '../app.ts';
import { coalesceCalls } from '../../ui/controllers/coalesce.ts';
import { Disposable, setContext } from '../common/disposable.ts';
import { isSnoozed } from '../../presentation/item-presentation.ts';
import { type AlertKind, URGENT_ALERT_KINDS, formatAlertMessage } from './alert-message.ts';

/** Allows time for a burst of alerts to arrive, and for Run Now to open the run page, which suppresses the toast. */
const BATCH_DELAY_MS = 400;
const COOLDOWN_MS = 3000;

/** Shows the runner's alerts as toasts, one per batch. */
export class AlertNotifier extends Disposable {
  private readonly app: App;
  private readonly pendingAlerts = new Map<string, AlertKind>();
  private muted = false;

  constructor(app: App) {
    super();
    this.app = app;
    const { runner, log } = app;
    const scheduleFlush = coalesceCalls(() => this.showPendingAlerts(), COOLDOWN_MS);
    const logWarning = (error: unknown) => log.warn(getErrorMessage(error));
    this.register(
      runner.on('alert', ({ kind, runs }) => {
        if (this.muted) return;
        for (const run of runs) this.pendingAlerts.set(run.id, kind);
        scheduleFlush().catch(logWarning);
      }),
    );
    this.register(runner.on('preferences/changed', (preferences) => this.applyPreferences(preferences)));
    this.register(
      runner.onDidChange(() => {
        if (runner.mode === 'up')
          runner
            .call('preferences/get', {})
            .then((preferences) => this.applyPreferences(preferences), logWarning);
      }),
    );
  }

  private applyPreferences({ muted }: Preferences): void {
    this.muted = muted;
    setContext('muted', muted);
  }

  private async showPendingAlerts(): Promise<void> {
    const { inbox, pages } = this.app;
    await sleep(BATCH_DELAY_MS);
    const kinds = new Map(this.pendingAlerts);
    this.pendingAlerts.clear();
    if (kinds.size === 0) return;
    await inbox.refresh();
    const alerts = inbox.rows.flatMap((run) => {
      const kind = kinds.get(run.id);
      // A toast would cover the page's buttons. Reminders and failures are suppressed only for the active run.
      const isAlreadyVisible = kind === 'waiting' ? pages.isRunVisible(run.id) : run.id === pages.activeRun;
      return kind && !isAlreadyVisible && !isSnoozed(run, Date.now()) ? [{ kind, run }] : [];
    });
    const [first] = alerts;
    if (!first || this.muted) return;
    const { id } = first.run;
    const buttons =
      alerts.length === 1
        ? [{ title: 'Open', command: 'yourturn.openRun' }]
        : [{ title: 'Show Inbox', command: 'yourturn.inbox.focus' }];
    const isUrgent = alerts.some(({ kind }) => URGENT_ALERT_KINDS.includes(kind));
    const showMessage = isUrgent ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
    // Not awaited, so that an open toast does not block the next one.
    void showMessage(formatAlertMessage(alerts), ...buttons, {
      title: 'Mute',
      command: 'yourturn.mute',
    }).then(
      (choice) =>
        choice && vscode.commands.executeCommand(choice.command, ...(alerts.length === 1 ? [id] : [])),
    );
  }
}
