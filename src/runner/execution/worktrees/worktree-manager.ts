import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { recordWorktree } from '../../../core/agents/agent-tools.ts';
import type { Records } from '../../../core/records.ts';
import { Mutex } from '../../../store/mutex.ts';
import { loadRuns } from '../../../store/queries.ts';
import { listRecords } from '../../../store/records.ts';
import { createPrivateDirectory, getWorktreesDirectory, isPathInside } from '../../../workspace/paths.ts';
import { runGit } from '../../../workspace/run-git.ts';
import type { Engine } from '../../engine/engine.ts';
import { logError } from '../../logger.ts';
import { ScheduledTask } from '../../scheduling/scheduled-task.ts';
import type { ClientRegistry } from '../../transports/clients.ts';

/** Editor windows need time to reconnect to a new runner and report which worktrees they have open. */
const INITIAL_CLEANUP_DELAY_MS = 10_000;
const CLEANUP_INTERVAL_MS = 3_600_000;

function getWorktreePath(home: string, root: string, branch: string): string {
  const hash = createHash('sha256').update(`${root}\0${branch}`).digest('hex').slice(0, 8);
  return path.join(getWorktreesDirectory(home), `${branch.replace(/[^\w.-]+/g, '-').slice(-60)}-${hash}`);
}

/** Returns the path of the managed worktree for `branch`, if it exists. */
export function findWorktreePath(home: string, root: string, branch: string | null): string | undefined {
  const directory = branch === null ? undefined : getWorktreePath(home, root, branch);
  return directory !== undefined && existsSync(directory) ? directory : undefined;
}

interface WorktreeDependencies {
  home: string;
  engine: Pick<Engine, 'database' | 'execute' | 'onCommit'>;
  clients: Pick<ClientRegistry, 'all'>;
  /** True while a process of `chain` is running. */
  isChainBusy: (chain: string) => boolean;
}

/** Manages the worktrees in which chains use branches, so that the user's working tree is never modified. */
export class WorktreeManager {
  readonly cleanupTask = new ScheduledTask('Cleaning up worktrees', () =>
    this.mutex.runExclusive(() => this.cleanUpWorktrees()),
  );
  private readonly dependencies: WorktreeDependencies;
  /** Concurrent git commands would conflict on git's lock files. */
  private readonly mutex = new Mutex();
  /** The chains that have a worktree. `cleanupCandidates` are those that may have ended. */
  private readonly chainIds = new Set<string>();
  private readonly cleanupCandidates = new Set<string>();
  /** When to check all worktrees. Closing a window or saving a file raises no event, so this is periodic. */
  private fullCleanupAt = Date.now() + INITIAL_CLEANUP_DELAY_MS;

  constructor(dependencies: WorktreeDependencies) {
    this.dependencies = dependencies;
    dependencies.engine.onCommit(({ updated }) => {
      for (const { endedAt, chain } of updated) if (endedAt !== null) this.scheduleCleanup(chain);
    });
    this.cleanupTask.scheduleAt(this.fullCleanupAt);
  }

  /** Schedules the removal of the worktrees of `chain`, if it has ended. */
  scheduleCleanup(chain: string): void {
    if (!this.chainIds.has(chain)) return;
    this.cleanupCandidates.add(chain);
    this.cleanupTask.scheduleAt(0);
  }

  /** Returns a directory with `branch` checked out. With `startPoint`, creates `branch` at that commit. */
  open(root: string, chain: string, branch: string, startPoint?: string): Promise<string> {
    const { engine, home } = this.dependencies;
    return this.mutex.runExclusive(async () => {
      const directory = getWorktreePath(home, root, branch);
      this.chainIds.add(chain);
      this.fullCleanupAt = Math.min(this.fullCleanupAt, Date.now() + CLEANUP_INTERVAL_MS);
      this.cleanupTask.scheduleAt(this.fullCleanupAt);
      if (existsSync(directory)) return directory;
      await engine.execute(recordWorktree, { directory, value: { root, chain } });
      createPrivateDirectory(getWorktreesDirectory(home));
      const worktreeList = await runGit(root, ['worktree', 'list', '--porcelain']);
      // Git still lists a worktree whose directory was deleted, and would reject a second checkout of its branch.
      if (worktreeList.includes(path.basename(directory)))
        await runGit(root, ['worktree', 'remove', '--force', directory]);
      await runGit(root, [
        'worktree',
        'add',
        '--quiet',
        ...(startPoint === undefined
          ? ['--', directory, branch]
          : ['--no-track', '-b', branch, '--', directory, startPoint]),
      ]);
      return directory;
    });
  }

  private async cleanUpWorktrees(): Promise<number> {
    const { engine, home } = this.dependencies;
    const isFullCleanup = this.fullCleanupAt <= Date.now();
    const candidates = new Set(this.cleanupCandidates);
    this.cleanupCandidates.clear();
    const records = await engine.database.read((session) => listRecords(session, 'worktree'));
    const retainedChainIds: string[] = [];
    // Other replicas of a team server remove their own worktrees.
    for (const { owner: directory, value } of records.filter(({ owner }) =>
      isPathInside(getWorktreesDirectory(home), owner),
    )) {
      const isRemoved =
        (isFullCleanup || candidates.has(value.chain)) && (await this.removeWorktree(directory, value));
      if (!isRemoved) retainedChainIds.push(value.chain);
    }
    this.chainIds.clear();
    for (const chain of retainedChainIds) this.chainIds.add(chain);
    if (isFullCleanup)
      this.fullCleanupAt = retainedChainIds.length > 0 ? Date.now() + CLEANUP_INTERVAL_MS : Infinity;
    return this.fullCleanupAt;
  }

  /**
   * Removes the worktree in `directory` and keeps its branch. Returns false if it is in use or has uncommitted
   * changes.
   */
  private async removeWorktree(directory: string, { root, chain }: Records['worktree']): Promise<boolean> {
    const { engine, isChainBusy, clients } = this.dependencies;
    const openRuns = await engine.database.read((session) =>
      loadRuns(session, { type: 'openInChain', chain }),
    );
    const isInWindow = [...clients.all].some(
      (client) => client.isWindow && client.directories.includes(directory),
    );
    if (openRuns.length > 0 || isChainBusy(chain) || isInWindow) return false;
    try {
      if (existsSync(directory)) {
        const status = await runGit(directory, [
          'status',
          '--porcelain',
          '--branch',
          '--untracked-files=normal',
        ]);
        if (status.includes('\n') || status.includes('(no branch)')) return false;
      }
      if (existsSync(root)) await runGit(root, ['worktree', 'remove', directory]);
    } catch (error) {
      logError(`Removing ${directory}`, error);
    }
    await engine.execute(recordWorktree, { directory, value: undefined });
    return true;
  }
}
