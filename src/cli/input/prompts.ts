import { stripControlCharacters } from '../output/text.ts';
import { readResponse } from './response.ts';

/**
 * Returns whether to proceed. Prompts only on a TTY and only if `buildQuestion` returns a question. Declining sets
 * exit code 1.
 */
export async function confirmAction(
  options: { yes?: boolean },
  buildQuestion: () => Promise<string | undefined>,
): Promise<boolean> {
  if (options.yes || !process.stdin.isTTY || !process.stderr.isTTY) return true;
  const question = await buildQuestion();
  if (question === undefined) return true;
  const { createInterface } = await import('node:readline');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve('')).question(`${stripControlCharacters(question)} [y/N] `, resolve);
  });
  terminal.close();
  if (/^y(es)?$/i.test(answer.trim())) return true;
  process.stderr.write('Nothing was changed.\n');
  process.exitCode = 1;
  return false;
}

/**
 * Reads a secret from a pipe or a hidden prompt. An argument would be visible in the shell history and the process
 * list.
 */
export async function readSecret(label: string): Promise<string> {
  if (!process.stdin.isTTY) return readResponse('-');
  const { createInterface } = await import('node:readline');
  // Without an `output` stream, input is not echoed.
  const terminal = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write(`${stripControlCharacters(label)} (hidden): `);
  const value = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve('')).once('line', resolve);
  });
  terminal.close();
  process.stderr.write('\n');
  return value;
}
