import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { spawn } from 'cross-spawn';
import type { ProcessOutcome } from '../../../core/runs/execution.ts';
import { formatDuration } from '../../../definition/describe.ts';
import type { Execution } from '../../../definition/types.ts';
import type { Environment } from '../../../workspace/environment.ts';
import type { RunLog } from '../run-log.ts';
import { terminateProcessTree } from './process-tree.ts';
import { type Program, buildShellProgram } from './shell.ts';

const TIMEOUT_POLL_INTERVAL_MS = 1000;
const STREAM_DRAIN_TIMEOUT_MS = 250;
const MAX_TAIL_BYTES = 32 * 1024;

/** The context in which one attempt of a run executes. */
export interface ExecutionContext {
  id: string;
  cwd: string;
  environment: Environment;
  log: RunLog;
  /** Aborted, with a reason, when the run must terminate. */
  signal: AbortSignal;
  /** `remainingMs` decreases only while the machine is awake and the run is not waiting for an answer. */
  timeout: { limitMs: number; remainingMs: number; isPaused: () => boolean };
  onSpawn: (pid: number) => void;
}

export interface ProcessResult {
  /** The failure reason, or undefined on success. */
  error: string | undefined;
  /** True if the executable was not found. */
  isNotFound?: boolean;
  /** True if the process was stopped or timed out. */
  isInterrupted?: boolean;
  /** The tails of stdout, of stderr, and of both interleaved. */
  stdout: string;
  stderr: string;
  output: string;
}

/** Retains the last `MAX_TAIL_BYTES` of a stream. */
class TailBuffer {
  private bytes = Buffer.alloc(0);
  private isTruncated = false;

  append(chunk: Buffer): void {
    this.isTruncated ||= this.bytes.length + chunk.length > MAX_TAIL_BYTES;
    this.bytes = Buffer.concat([this.bytes, chunk.subarray(-MAX_TAIL_BYTES)]).subarray(-MAX_TAIL_BYTES);
  }

  get text(): string {
    const text = stripVTControlCharacters(this.bytes.toString()).trimEnd();
    return this.isTruncated ? `…\n${text.slice(text.indexOf('\n') + 1)}` : text;
  }
}

async function waitForTimeout(timeout: ExecutionContext['timeout'], signal: AbortSignal): Promise<string> {
  while (timeout.remainingMs > 0) {
    const intervalMs = Math.min(timeout.remainingMs, TIMEOUT_POLL_INTERVAL_MS);
    await sleep(intervalMs, undefined, { signal });
    if (!timeout.isPaused()) timeout.remainingMs -= intervalMs;
  }
  return `The process timed out after ${formatDuration(timeout.limitMs)}.`;
}

function describeSpawnError(error: NodeJS.ErrnoException, file: string): string {
  if (error.code === 'ENOENT') return `"${file}" was not found on the PATH.`;
  if (error.code === 'E2BIG')
    return 'The environment is too large (E2BIG). Read long values from standard input instead.';
  return `"${file}" could not be started: ${error.message}`;
}

/**
 * Runs a program until it exits. On abort or timeout, terminates its process tree. `onStdout` replaces the logging of
 * stdout.
 */
export async function runProcess(
  context: ExecutionContext,
  { file, args, isVerbatim }: Program,
  stdin: string,
  onStdout?: (chunk: Buffer) => void,
): Promise<ProcessResult> {
  const [stdout, stderr, output] = [new TailBuffer(), new TailBuffer(), new TailBuffer()];
  const buildResult = (error: string | undefined): ProcessResult => ({
    error,
    stdout: stdout.text,
    stderr: stderr.text,
    output: output.text,
  });
  const cleanupController = new AbortController();
  const { signal } = cleanupController;
  if (context.signal.aborted) return { ...buildResult(String(context.signal.reason)), isInterrupted: true };
  try {
    const startedAt = Date.now();
    const options = {
      cwd: context.cwd,
      env: context.environment,
      windowsHide: true,
      windowsVerbatimArguments: isVerbatim,
    };
    // Uses cross-spawn, because Node's `spawn` cannot start the .cmd files that npm installs on Windows.
    const child = spawn(file, args, { ...options, detached: process.platform !== 'win32' });
    const closed = new Promise((resolve) => child.once('close', resolve));
    const exited = once(child, 'exit') as Promise<[number | null, string | null]>;
    if (child.pid === undefined) await exited;
    context.onSpawn(child.pid ?? 0);
    // Ignores stdin errors, because a program may exit without reading it.
    child.stdin.on('error', () => undefined).end(stdin);
    child.stdout.on('data', (chunk: Buffer) => {
      for (const tail of [stdout, output]) tail.append(chunk);
      if (onStdout) onStdout(chunk);
      else context.log.append(chunk);
    });
    child.stderr.on('data', (chunk: Buffer) => {
      for (const tail of [stderr, output]) tail.append(chunk);
      context.log.append(chunk);
    });

    const stopped = once(context.signal, 'abort', { signal }).then(() => String(context.signal.reason));
    const termination = await Promise.race([exited, stopped, waitForTimeout(context.timeout, signal)]);
    if (typeof termination === 'string')
      await terminateProcessTree(context.id, { pid: child.pid, startedAt });
    // A background child process may keep the pipes open indefinitely.
    await Promise.race([closed, sleep(STREAM_DRAIN_TIMEOUT_MS, undefined, { signal })]);
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    if (typeof termination === 'string') return { ...buildResult(termination), isInterrupted: true };
    const [code, exitSignal] = termination;
    return buildResult(
      code === 0
        ? undefined
        : exitSignal
          ? `The process was terminated by ${exitSignal}.`
          : `The process exited with code ${code}.`,
    );
  } catch (error) {
    const spawnError = error as NodeJS.ErrnoException;
    return { ...buildResult(describeSpawnError(spawnError, file)), isNotFound: spawnError.code === 'ENOENT' };
  } finally {
    cleanupController.abort();
  }
}

/** Never interpolates data into `run`: data is passed on stdin and in the environment. */
export async function runScript(
  { run = '', shell }: Execution,
  context: ExecutionContext,
  stdin: string,
): Promise<ProcessOutcome> {
  const { error, stdout, output } = await runProcess(context, buildShellProgram(run, shell), stdin);
  return { error, summary: error === undefined ? stdout : output };
}
