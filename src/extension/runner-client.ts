import * as vscode from 'vscode';
import { Connection } from '../client/connection.ts';
import { AppError, getErrorMessage, isAppError } from '../core/errors.ts';
import type { Role } from '../definition/catalog.ts';
import type { Trigger } from '../definition/types.ts';
import type { Method, Params, Reply } from '../protocol/methods.ts';
import type { AutomationView, RepositoryView } from '../protocol/views.ts';
import { findHome, getPersonalDirectory, isProjectRoot } from '../workspace/paths.ts';
import { Disposable, setContext } from './common/disposable.ts';
import {
  getAutomationsDirectory,
  getWorkspaceFolderPaths,
  getWorkspaceRoots,
  listFileNames,
  watchDirectories,
} from './common/workspace-paths.ts';

/** `dormant`: this user has no automations and no store, so no runner is started. */
export type RunnerMode = 'untrusted' | 'dormant' | 'starting' | 'up' | 'down';

/** `role` is this user's role in the team project, for items that run on a team server. */
export type WithRole<View> = View & { role?: Role };

export interface Overview {
  repositories: WithRole<RepositoryView>[];
  automations: WithRole<AutomationView>[];
}

export const UNTRUSTED_MESSAGE =
  'This workspace is not trusted. You can view its automations but not run them.';

/** This window's connection to the runner, and the only code that decides whether connecting is permitted. */
export class RunnerClient extends Disposable {
  readonly home = findHome();
  readonly on: Connection['on'];
  mode: RunnerMode = vscode.workspace.isTrusted ? 'starting' : 'untrusted';
  /** The cause, while `mode` is `down`. */
  errorMessage: string | undefined;

  private readonly changeEmitter = this.register(new vscode.EventEmitter<void>());
  /** Fires when the mode, the workspace folders, or files that no runner watches may have changed. */
  readonly onDidChange = this.changeEmitter.event;
  private readonly connection: Connection;
  private readonly log: vscode.LogOutputChannel;
  private watchers: vscode.Disposable | undefined;

  constructor(distDirectory: string, log: vscode.LogOutputChannel) {
    super();
    this.log = log;
    this.connection = new Connection({
      dist: distDirectory,
      via: 'editor',
      getDirectories: getWorkspaceFolderPaths,
      watch: { window: true },
    });
    this.on = this.connection.on.bind(this.connection);
    this.register(
      this.connection.onState((state) => {
        if (state.kind === 'down') return this.setMode('down', state.message);
        this.setMode('up');
        this.reportWindowFocus();
      }),
    );
    this.register(vscode.workspace.onDidGrantWorkspaceTrust(() => this.refresh()));
    this.register(vscode.workspace.onDidChangeWorkspaceFolders(() => this.refresh()));
    this.register(vscode.window.onDidChangeWindowState(() => this.reportWindowFocus()));
  }

  getTrustedConnection(): Connection {
    if (!vscode.workspace.isTrusted) throw new AppError('forbidden', UNTRUSTED_MESSAGE);
    return this.connection;
  }

  async call<M extends Method>(method: M, params: Params<M>): Promise<Reply<M>> {
    return this.getTrustedConnection().call(method, params);
  }

  /** Rechecks workspace trust, workspace folders and files, and connects if a runner is now needed. */
  refresh(): void {
    if (!vscode.workspace.isTrusted) return this.setMode('untrusted');
    const isInUse = [this.home, ...getWorkspaceRoots().map(getAutomationsDirectory)].some(
      (directory) => listFileNames(directory).length > 0,
    );
    if (!isInUse && this.mode !== 'up') return this.setMode('dormant');
    if (this.mode !== 'up' && this.mode !== 'down') this.setMode('starting');
    this.connection.sendHello().then(
      () => this.setMode('up'),
      (error: unknown) => this.setMode('down', getErrorMessage(error)),
    );
  }

  /** Returns all repositories and automations. Without a runner, reads those of this window from disk. */
  async getOverview(): Promise<Overview> {
    if (this.mode === 'dormant') return { repositories: [], automations: [] };
    const directories = getWorkspaceFolderPaths();
    if (this.mode === 'up') {
      try {
        const [repositories, automations, teams] = await Promise.all([
          this.call('repositories/list', { folders: directories }),
          this.call('automations/list', { folders: directories, all: true }),
          this.call('teams/list', {}),
        ]);
        const roles = new Map(teams.flatMap(({ projects }) => projects).map(({ id, role }) => [id, role]));
        return {
          repositories: repositories.map((repository) => ({ ...repository, role: roles.get(repository.id) })),
          automations: automations.map((automation) => ({
            ...automation,
            role: roles.get(automation.scope),
          })),
        };
      } catch (error) {
        if (!isAppError(error) || error.code !== 'unavailable') throw error;
      }
    }
    if (this.mode === 'starting') {
      await this.waitForChange();
      return this.getOverview();
    }
    const { readOverview } = await import('../workspace/overview.ts');
    return readOverview(this.home, directories);
  }

  /** True if an automation has a trigger of `kind`. Always false in an untrusted workspace. */
  async hasTriggerKind(kind: Trigger['kind']): Promise<boolean> {
    if (this.mode === 'untrusted') return false;
    return (await this.getOverview()).automations.some(({ triggerKinds }) => triggerKinds.includes(kind));
  }

  override dispose(): void {
    super.dispose();
    this.watchers?.dispose();
    this.connection.close();
  }

  private waitForChange(): Promise<void> {
    return new Promise((resolve) => {
      const listener = this.onDidChange(() => {
        listener.dispose();
        resolve();
      });
    });
  }

  private setMode(mode: RunnerMode, errorMessage?: string): void {
    if (mode !== this.mode || errorMessage !== this.errorMessage)
      this.log.info(`Runner: ${errorMessage ?? mode}`);
    this.mode = mode;
    this.errorMessage = errorMessage;
    setContext('mode', mode);
    this.watchers?.dispose();
    this.watchers = this.watchFiles();
    this.changeEmitter.fire();
  }

  /** Watches the directories that no runner watches. */
  private watchFiles(): vscode.Disposable {
    const roots = getWorkspaceRoots();
    const refreshState = () => this.refresh();
    if (this.mode === 'dormant')
      return watchDirectories([...roots.map(getAutomationsDirectory), this.home], refreshState);
    if (this.mode === 'untrusted' || this.mode === 'down') {
      return watchDirectories([...roots.map(getAutomationsDirectory), getPersonalDirectory(this.home)], () =>
        this.changeEmitter.fire(),
      );
    }
    // A directory that is not a project is registered when its first automation is created.
    return watchDirectories(
      roots.filter((root) => !isProjectRoot(root)).map(getAutomationsDirectory),
      refreshState,
    );
  }

  /** Routes alerts to the most recently focused window. */
  private reportWindowFocus(): void {
    if (!vscode.window.state.focused) return;
    if (this.mode === 'dormant') this.refresh();
    if (this.mode !== 'up') return;
    this.call('session/watch', { window: true, focused: true }).catch((error: unknown) => {
      this.log.warn(getErrorMessage(error));
    });
  }
}
