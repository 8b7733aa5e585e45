import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { Connection } from '../../src/client/connection.ts';
import type { Method, Params } from '../../src/protocol/methods.ts';
import { RpcSocket } from '../../src/protocol/rpc-socket.ts';
import { getSocketPath } from '../../src/protocol/socket-path.ts';
import { type RepositoryOptions, createDirectoryHandle, initRepository } from './repository.ts';
import { linkSharedRuntime } from './shared-runtime.ts';
import { waitUntil } from './wait-until.ts';

export { waitUntil };
export type { TestRepository } from './repository.ts';

/** The build under test. test/runner/launch-on-postgres.ts sets `TEST_DIST`. */
export const DIST_DIRECTORY = process.env.TEST_DIST ?? path.resolve(import.meta.dirname, '../../dist');

type WorkingDirectory = { path: string };

export interface LaunchOptions {
  env?: NodeJS.ProcessEnv;
  /** The build directory to use instead of `DIST_DIRECTORY`. */
  dist?: string;
  stdin?: string | Uint8Array;
}

/** Waits for `child` to exit and returns its exit code, stdout and stderr. */
export async function collectOutput(child: ChildProcess) {
  const [stdout, stderr] = await Promise.all([text(child.stdout!), text(child.stderr!), once(child, 'exit')]);
  return { code: child.exitCode, stdout, stderr };
}

/** Simulates one user's machine: a temporary home, git repositories, the built CLI and the runner that it starts. */
export function createTestEnvironment() {
  const root = realpathSync(mkdtempSync(path.join(tmpdir(), 'yt-')));
  const home = path.join(root, 'home');
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    YOURTURN_HOME: home,
    GIT_CONFIG_GLOBAL: path.join(root, 'gitconfig'),
    GIT_CONFIG_NOSYSTEM: '1',
    NO_COLOR: '1',
    FORCE_COLOR: undefined,
  };
  const connections: Connection[] = [];
  const children: ChildProcess[] = [];
  /** Cached because a runner suspended by SIGSTOP cannot report its pid. */
  let suspendedPid: number | undefined;

  async function isListening(): Promise<boolean> {
    const socket = await RpcSocket.open(getSocketPath(home));
    socket?.close();
    return socket !== undefined;
  }

  const testEnv = {
    root,
    home,
    env,
    /** The personal automations directory. */
    personal: createDirectoryHandle(path.join(home, 'automations'), env),
    createRepository: (name: string, options: RepositoryOptions = {}) =>
      initRepository(path.join(root, name), env, options),
    /** Returns a handle for an existing directory, such as a clone. */
    getDirectory: (name: string) => createDirectoryHandle(path.join(root, name), env),

    /** Starts the CLI without waiting for it to exit. */
    spawnCli(workingDirectory: WorkingDirectory, args: string[], launchOptions: LaunchOptions = {}) {
      const program = path.join(launchOptions.dist ?? DIST_DIRECTORY, 'cli.js');
      const options = { cwd: workingDirectory.path, env: { ...env, ...launchOptions.env } };
      const child = spawn(process.execPath, [program, ...args], options);
      // The CLI may exit before it has read all of stdin.
      child.stdin.on('error', () => {}).end(launchOptions.stdin);
      children.push(child);
      return child;
    },

    runCli: (workingDirectory: WorkingDirectory, ...args: string[]) =>
      collectOutput(testEnv.spawnCli(workingDirectory, args)),

    /** Runs the CLI with `--json`, asserts exit code 0 and returns the parsed output. */
    async runCliJson(workingDirectory: WorkingDirectory, ...args: string[]) {
      linkSharedRuntime(home, DIST_DIRECTORY);
      const { code, stdout, stderr } = await testEnv.runCli(workingDirectory, ...args, '--json');
      assert.equal(code, 0, `yourturn ${args.join(' ')}: ${stdout}${stderr}`);
      return JSON.parse(stdout);
    },

    connect(
      workingDirectory?: WorkingDirectory,
      options: Partial<ConstructorParameters<typeof Connection>[0]> = {},
    ) {
      if (options.start !== false && !options.dist) linkSharedRuntime(home, DIST_DIRECTORY);
      const getDirectories = () => (workingDirectory ? [workingDirectory.path] : []);
      const connection = new Connection({
        dist: DIST_DIRECTORY,
        via: 'cli',
        home,
        getDirectories,
        ...options,
      });
      connections.push(connection);
      return connection;
    },

    /** Calls `method` on a new connection, as the CLI would, but without the cost of a process. Use it to poll. */
    callRunner<M extends Method>(workingDirectory: WorkingDirectory, method: M, params: Params<M>) {
      const connection = testEnv.connect(workingDirectory);
      return connection.call(method, params).finally(() => connection.close());
    },

    /** The pid of this home's runner, if one is running. */
    async getRunnerPid(): Promise<number | undefined> {
      if (suspendedPid || !(await isListening())) return suspendedPid;
      const connection = testEnv.connect(undefined, { start: false });
      return connection
        .call('runner/status', {})
        .then(({ pid }) => pid)
        .finally(() => connection.close());
    },

    /**
     * Sends `signal` to this home's runner, if one is running. After a fatal signal, waits until it stops listening,
     * which happens before it releases the store.
     */
    async killRunner(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
      const pid = await testEnv.getRunnerPid();
      if (pid === undefined) return;
      process.kill(pid, signal);
      suspendedPid = signal === 'SIGSTOP' ? pid : undefined;
      if (signal === 'SIGSTOP' || signal === 'SIGCONT') return;
      await waitUntil(async () => (await testEnv.getRunnerPid()) !== pid);
    },

    async close(): Promise<void> {
      for (const connection of connections) connection.close();
      for (const child of children) child.kill('SIGKILL');
      await waitUntil(() => testEnv.killRunner());
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  return testEnv;
}

export type TestEnvironment = ReturnType<typeof createTestEnvironment>;
