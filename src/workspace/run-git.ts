import { execFile, spawnSync } from 'node:child_process';
import { AppError } from '../core/errors.ts';
import { type Environment, getMinimalEnvironment } from './environment.ts';

const MAX_OUTPUT_BYTES = 256 * 2 ** 20;

interface GitOptions {
  env?: Environment;
  timeout?: number;
}

/**
 * Runs git in `cwd` and returns its unmodified stdout. `env` defaults to `process.env`. Rejects with the error of
 * `execFile`, to which it adds `stderr`.
 */
export function runGitBinary(
  cwd: string,
  args: string[],
  { input, ...options }: GitOptions & { input?: string } = {},
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      'git',
      ['-C', cwd, ...args],
      { ...options, encoding: 'buffer', maxBuffer: MAX_OUTPUT_BYTES, windowsHide: true },
      (error: Error | null, stdout, stderr) =>
        error ? reject(Object.assign(error, { stderr: stderr.toString() })) : resolve(stdout),
    );
    // Ignores stdin errors, because git reports a failure through its exit status.
    if (input !== undefined) child.stdin?.on('error', () => undefined).end(input);
  });
}

/** Runs git in `cwd` without credential prompts and returns its trimmed stdout. Rejects with an `AppError`. */
export async function runGit(
  cwd: string,
  args: string[],
  { env = getMinimalEnvironment(process.env), timeout }: GitOptions = {},
): Promise<string> {
  try {
    const stdout = await runGitBinary(cwd, args, { env: { ...env, GIT_TERMINAL_PROMPT: '0' }, timeout });
    return stdout.toString().trimEnd();
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    // `execFile` rejected an argument, so git did not start.
    if (stderr === undefined) throw error;
    const subcommand = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
    throw new AppError('unavailable', `git ${subcommand} failed: ${stderr.trim() || message}`);
  }
}

/** Runs git in `cwd` with `process.env`. Returns its stdout, or undefined if git fails or is not installed. */
export function tryRunGitSync(cwd: string, args: string[]): string | undefined {
  const { status, stdout } = spawnSync('git', ['-C', cwd, ...args], { encoding: 'utf8', windowsHide: true });
  return status === 0 ? stdout : undefined;
}

/** Returns the commit hash of `revision`, or undefined if it does not resolve. */
export const resolveCommit = (cwd: string, revision: string): Promise<string | undefined> =>
  runGit(cwd, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]).catch(
    () => undefined,
  );
