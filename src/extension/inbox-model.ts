import * as vscode from 'vscode';
import { getErrorMessage } from '../core/errors.ts';
import type { TeamView } from '../protocol/methods/teams.ts';
import type { RunRow } from '../protocol/views.ts';
import { coalesceCalls } from '../ui/controllers/coalesce.ts';
import { Disposable, setContext } from './common/disposable.ts';
import { formatOfflineMessage } from '../presentation/format.ts';
import type { RunnerClient } from './runner-client.ts';

const COOLDOWN_MS = 100;
/** Lets an open run page, which receives the same event, reload before the potentially long Inbox query. */
const REFRESH_DELAY_MS = 30;

/**
 * The runs that need this user (listed first) or their teams. Shared by the view, the badge and the status bar item.
 */
export class InboxModel extends Disposable {
  rows: RunRow[] = [];
  teams: TeamView[] = [];
  private readonly changeEmitter = this.register(new vscode.EventEmitter<void>());
  readonly onDidChange = this.changeEmitter.event;
  /** Never rejects. Keeps the previous `rows` while the runner is down. */
  readonly refresh: () => Promise<void>;

  constructor(runner: RunnerClient, log: vscode.LogOutputChannel) {
    super();
    this.refresh = coalesceCalls(async () => {
      try {
        if (runner.mode === 'up')
          [this.rows, this.teams] = await Promise.all([
            runner.call('runs/inbox', {}),
            runner.call('teams/list', {}),
          ]);
      } catch (error) {
        log.warn(`Failed to refresh the Inbox: ${getErrorMessage(error)}`);
      }
      setContext('waiting', this.rows.length > 0);
      setContext('team', this.teams.length > 0);
      setContext(
        'teamAdmin',
        this.teams.some(({ projects }) => projects.some(({ role }) => role === 'admin')),
      );
      this.changeEmitter.fire();
    }, COOLDOWN_MS);
    for (const event of ['runs/changed', 'automations/changed', 'teams/changed'] as const) {
      this.register(runner.on(event, () => void setTimeout(() => void this.refresh(), REFRESH_DELAY_MS)));
    }
    this.register(runner.onDidChange(() => void this.refresh()));
  }

  /** The reason that team runs may be stale, or undefined if all teams are online. */
  get offlineMessage(): string | undefined {
    const reasons = this.teams.flatMap(({ offline }) => offline ?? []);
    return reasons.length > 0 ? formatOfflineMessage(reasons.join(' ')) : undefined;
  }
}
