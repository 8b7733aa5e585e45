import { stripVTControlCharacters } from 'node:util';
import { type Disposable, type Event, type Terminal, env, window, workspace } from 'vscode';
import { AppError } from '../../core/errors.ts';
import { findAnglePlaceholders, toSingleLineCommand } from '../../markdown/shell.ts';
import { formatCodeBlock } from '../../markdown/write.ts';
import type { RunPaths } from '../../ui/controllers/platform.ts';
import type { BlockResult } from '../../ui/messages/run.ts';
import { getRunRoot } from './links.ts';

const SHELL_INTEGRATION_TIMEOUT_MS = 8000;

/** Resolves with the first event that `matches`, or undefined if `terminal` closes or `timeoutMs` elapses first. */
function waitForEvent<T>(
  terminal: Terminal,
  event: Event<T>,
  matches: (value: T) => boolean,
  timeoutMs?: number,
): Promise<T | undefined> {
  return new Promise((resolve) => {
    const timer = timeoutMs === undefined ? undefined : setTimeout(finishWait, timeoutMs);
    const listeners: Disposable[] = [
      event((value) => matches(value) && finishWait(value)),
      window.onDidCloseTerminal((closedTerminal) => closedTerminal === terminal && finishWait()),
    ];
    function finishWait(value?: T) {
      clearTimeout(timer);
      for (const listener of listeners) listener.dispose();
      resolve(value);
    }
  });
}

async function promptForPlaceholders(command: string): Promise<string | undefined> {
  let filledCommand = command;
  for (const placeholder of findAnglePlaceholders(command)) {
    const prompt = `Enter a value for ${placeholder}. It is passed to the shell unescaped.`;
    const value = await window.showInputBox({
      title: 'Run in Terminal',
      prompt,
      value: placeholder,
      ignoreFocusOut: true,
    });
    if (value === undefined) return undefined;
    filledCommand = filledCommand.replaceAll(placeholder, () => value);
  }
  return filledCommand;
}

/** The terminal of one run. Its code blocks share it, so the working directory and variables persist between them. */
export class RunTerminal implements Disposable {
  #idleTerminal: Terminal | undefined;
  /** Terminals with a running command, including commands that the user typed. */
  readonly #busyTerminals = new WeakSet<Terminal>();
  readonly #listeners = [
    window.onDidStartTerminalShellExecution(({ terminal }) => this.#busyTerminals.add(terminal)),
    window.onDidEndTerminalShellExecution(({ terminal }) => this.#busyTerminals.delete(terminal)),
  ];

  /** Leaves the terminal and its running command open. */
  dispose(): void {
    for (const listener of this.#listeners) listener.dispose();
  }

  async runBlock(block: string, name: string, paths: RunPaths): Promise<BlockResult> {
    if (!workspace.isTrusted)
      throw new AppError('forbidden', 'Cannot run commands in an untrusted workspace.');
    const command = await promptForPlaceholders(block);
    if (command === undefined) return { status: 'Not run.' };
    const previous = this.#idleTerminal;
    const reusedTerminal =
      previous && !previous.exitStatus && !this.#busyTerminals.has(previous) ? previous : undefined;
    const terminal = reusedTerminal ?? window.createTerminal({ name, cwd: getRunRoot(paths) });
    // Prevents another block from being sent to this command's stdin or interrupting it.
    this.#idleTerminal = undefined;
    terminal.show();
    try {
      if (!reusedTerminal) {
        const matchesTerminal = (event: { terminal: Terminal }) => event.terminal === terminal;
        // Start the timeout only after the shell process exists, which can take seconds for a window's first
        // terminal.
        await terminal.processId;
        if (!terminal.shellIntegration)
          await waitForEvent(
            terminal,
            window.onDidChangeTerminalShellIntegration,
            matchesTerminal,
            SHELL_INTEGRATION_TIMEOUT_MS,
          );
      }
      return await executeInTerminal(terminal, command);
    } finally {
      this.#idleTerminal = terminal;
    }
  }
}

async function executeInTerminal(terminal: Terminal, command: string): Promise<BlockResult> {
  if (!terminal.shellIntegration) {
    terminal.sendText(command);
    return {
      status: 'Sent to the terminal. The output cannot be read because shell integration is unavailable.',
    };
  }
  // If sent line by line, a block can be reported as finished early, and its later lines can be consumed as stdin.
  const shouldJoinLines =
    /[\n\t]/.test(command) && /(?:bash|zsh)(?:\.exe)?$/.test(terminal.state.shell ?? env.shell);
  const execution = terminal.shellIntegration.executeCommand(
    shouldJoinLines ? toSingleLineCommand(command) : command,
  );
  const outputPromise = readOutput(execution.read());
  const endEvent = await waitForEvent(
    terminal,
    window.onDidEndTerminalShellExecution,
    (event) => event.execution === execution,
  );
  if (!endEvent) return { status: 'The terminal was closed.' };
  const { exitCode } = endEvent;
  const status =
    exitCode === undefined ? 'Ended.' : exitCode === 0 ? 'Finished.' : `Failed with exit code ${exitCode}.`;
  return { status, markdown: formatTranscript(command, await outputPromise, exitCode) };
}

const MAX_OUTPUT_LENGTH = 64 * 1024;
// oxlint-disable-next-line no-control-regex -- Shell integration marks its output with these sequences.
const OSC_SEQUENCE_PATTERN = /\u001b\][^\u0007\u001b]*(?:\u0007|\u001b\\)/g;

/** Returns the last `MAX_OUTPUT_LENGTH` characters of the output, as finally displayed in the terminal. */
async function readOutput(chunks: AsyncIterable<string>): Promise<string> {
  let tail = '';
  let isTruncated = false;
  for await (const chunk of chunks) {
    tail += chunk;
    isTruncated ||= tail.length > MAX_OUTPUT_LENGTH;
    tail = tail.slice(-MAX_OUTPUT_LENGTH);
  }
  const lines = stripVTControlCharacters(tail.replace(OSC_SEQUENCE_PATTERN, ''))
    .split('\n')
    // A progress bar redraws its line after each carriage return.
    .map((line) => line.trimEnd().split('\r').at(-1));
  if (isTruncated) lines.unshift('[earlier output truncated]');
  return lines.join('\n').replace(/^\n+/, '').trimEnd();
}

function formatTranscript(command: string, output: string, exitCode: number | undefined): string {
  const parts = [`$ ${command.replaceAll('\n', '\n> ')}`, output, exitCode ? `[exit code ${exitCode}]` : ''];
  return formatCodeBlock(parts.filter(Boolean).join('\n'), 'console');
}
