import { existsSync } from 'node:fs';
import path from 'node:path';
import { Connection } from '../client/connection.ts';
import { type AutomationFile, getAutomationKey } from '../definition/catalog.ts';
import type { AutomationView } from '../protocol/views.ts';
import { listAutomationFiles, parseAutomationName } from '../workspace/automation-files.ts';

/**
 * The language server's access to the runner. Editing does not start a runner, except for a rename whose run history
 * must be moved.
 */
export class RunnerGateway {
  private readonly options: { dist: string; home: string; via: 'editor' };
  private readonly connection: Connection;
  private readonly pendingRenames = new Map<string, { entry: AutomationFile; to: string }>();
  private views: Promise<Map<string, AutomationView>> | undefined;
  private directories: string[] = [];

  constructor(dist: string, home: string, onChange: () => void) {
    this.options = { dist, home, via: 'editor' };
    this.connection = new Connection({ ...this.options, getDirectories: () => [], start: false, watch: {} });
    const invalidateViews = (): void => {
      if (this.views) onChange();
      this.views = undefined;
    };
    this.connection.on('runs/changed', invalidateViews);
    this.connection.on('automations/changed', invalidateViews);
    this.connection.onState(({ kind }) => kind === 'connected' && invalidateViews());
  }

  /** Returns the runner's view of `entry`. `root` is its checkout path, if that checkout is registered. */
  async getAutomationView(
    entry: AutomationFile,
    root: string | undefined,
  ): Promise<AutomationView | undefined> {
    if (root !== undefined && !this.directories.includes(root))
      [this.directories, this.views] = [[root, ...this.directories], undefined];
    this.views ??= this.connection.call('automations/list', { folders: this.directories }).then(
      (views) => new Map(views.map((view) => [getAutomationKey(view), view])),
      () => new Map(),
    );
    return (await this.views).get(getAutomationKey(entry));
  }

  async startRun(automation: string, location: { cwd: string } | { scope: string }): Promise<string> {
    const { id, state } = await this.withConnection((connection) =>
      connection.call('runs/start', { automation, ...location }),
    );
    return `Run ${id} is ${state}.`;
  }

  /**
   * Records a pending rename. The editor may not apply it, so the run history moves only after the file is renamed.
   */
  expectRename(entry: AutomationFile, to: string): void {
    this.pendingRenames.set(entry.path, { entry, to });
  }

  async applyCompletedRenames(): Promise<void> {
    for (const [from, { entry, to }] of this.pendingRenames) {
      const files = listAutomationFiles(path.dirname(from)).map(({ file }) => file);
      if (files.includes(from) || !files.includes(to)) continue;
      this.pendingRenames.delete(from);
      if (!existsSync(path.join(this.options.home, 'store.db'))) continue;
      const params = {
        scope: entry.scope,
        from: entry.name,
        to: parseAutomationName(path.basename(to)) ?? '',
      };
      await this.withConnection((connection) => connection.call('automations/renamed', params));
    }
  }

  close(): void {
    this.connection.close();
  }

  private withConnection<T>(callback: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = new Connection({ ...this.options, getDirectories: () => [] });
    return callback(connection).finally(() => connection.close());
  }
}
