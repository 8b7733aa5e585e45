import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { DIST_DIRECTORY, type TestEnvironment, type TestRepository } from './test-environment.ts';

// Node cannot open a pseudo-terminal, and `script` differs between Linux and macOS.
const PTY_SCRIPT = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';

/** Runs the CLI in a pseudo-terminal and types `answer` when `prompt` appears. */
export async function runCliInTerminal(
  testEnv: TestEnvironment,
  repo: TestRepository,
  args: string[],
  { answer = '', columns = 80, prompt = '[y/N]' } = {},
) {
  const shell = ['sh', '-c', `stty cols ${columns} rows 24 && exec "$@"`, 'sh'];
  const command = [...shell, process.execPath, path.join(DIST_DIRECTORY, 'cli.js'), ...args];
  const child = spawn('python3', ['-c', PTY_SCRIPT, ...command], { cwd: repo.path, env: testEnv.env });
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    const hadPrompt = screen.includes(prompt);
    screen += text;
    if (!hadPrompt && screen.includes(prompt)) child.stdin.write(`${answer}\r`);
  });
  await once(child, 'close');
  return { code: child.exitCode, screen: screen.replaceAll('\r', '') };
}
