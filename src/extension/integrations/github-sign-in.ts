import * as vscode from 'vscode';
import { getErrorMessage } from '../../core/errors.ts';
import { coalesceCalls } from '../../ui/controllers/coalesce.ts';
import { Disposable } from '../common/disposable.ts';
import type { RunnerClient } from '../runner-client.ts';

/** The narrowest scope that can read a private repository. */
const SCOPES = ['repo'];
const COOLDOWN_MS = 2000;

/** Sends this window's GitHub token to the runner while an automation has a GitHub trigger. */
export class GitHubSignIn extends Disposable {
  private readonly runner: RunnerClient;
  private sentToken: string | undefined;
  /** True if the runner or the session may have changed since the last sync. */
  private isStale = true;

  constructor(runner: RunnerClient, log: vscode.LogOutputChannel) {
    super();
    this.runner = runner;
    const syncToken = coalesceCalls(() => this.sendTokenSilently(), COOLDOWN_MS);
    const scheduleSync = () =>
      void syncToken().catch((error: unknown) =>
        log.warn(`Failed to send the GitHub token to the runner: ${getErrorMessage(error)}`),
      );
    const invalidateToken = () => {
      this.isStale = true;
      scheduleSync();
    };
    this.register(runner.on('automations/changed', scheduleSync));
    this.register(runner.onDidChange(invalidateToken));
    this.register(
      vscode.authentication.onDidChangeSessions(
        ({ provider }) => provider.id === 'github' && invalidateToken(),
      ),
    );
  }

  /**
   * Prompts the user to sign in. Forces a new session if the runner already has a token, since GitHub rejected it.
   */
  async signIn(): Promise<void> {
    const options = this.sentToken === undefined ? { createIfNone: true } : { forceNewSession: true };
    const session = await vscode.authentication.getSession('github', SCOPES, options);
    await this.sendToken(session?.accessToken);
  }

  private async sendTokenSilently(): Promise<void> {
    if (!this.isStale || this.runner.mode !== 'up' || !(await this.runner.hasTriggerKind('github'))) return;
    this.isStale = false;
    const session = await vscode.authentication.getSession('github', SCOPES, { silent: true });
    // A window that never had a session must not clear the token that another window sent.
    if (session || this.sentToken !== undefined) await this.sendToken(session?.accessToken);
  }

  private async sendToken(token: string | undefined): Promise<void> {
    await this.runner.call('github/signIn', { token });
    this.sentToken = token;
  }
}
