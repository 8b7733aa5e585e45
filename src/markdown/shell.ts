import type { PlaceholderValues } from './placeholders.ts';

const SHELL_LANGUAGES =
  'sh bash zsh fish shell console shell-session shellsession terminal powershell pwsh ps1 bat cmd';
const PROMPT_PATTERN = /^\$ /;
const SHELL_SAFE_PATTERN = /^[\p{L}\p{M}\p{N}_.,:/@+=-]+$/u;

export const isShellLanguage = (language: string): boolean => SHELL_LANGUAGES.split(' ').includes(language);

/** Returns the commands of a terminal transcript without prompts and output. Returns any other `block` unchanged. */
export function extractCommands(block: string): string {
  const lines = block.split('\n');
  if (!PROMPT_PATTERN.test(lines.find((line) => !/^\s*(?:#|$)/.test(line)) ?? '')) return block;
  const commands: string[] = [];
  let isContinuation = false;
  let heredocEnd: string | undefined;
  for (const line of lines) {
    if (heredocEnd !== undefined) {
      commands.push(line);
      if (line.trim() === heredocEnd) heredocEnd = undefined;
    } else if (isContinuation || PROMPT_PATTERN.test(line)) {
      commands.push(line.replace(isContinuation ? /^> / : PROMPT_PATTERN, ''));
      isContinuation = /(?:\\|\||&&)$/.test(line);
      heredocEnd = /(?<!<)<<-? ?['"]?(\w+)/.exec(line)?.[1];
    }
  }
  return commands.join('\n');
}

/** Returns why a block containing `expressions` can be copied but not run, or undefined if it can run. */
export function getCopyOnlyReason(expressions: string[], values: PlaceholderValues): string | undefined {
  for (const expression of expressions) {
    const value = values[expression];
    if (typeof value !== 'string') return `${expression} is missing.`;
    if (value === '') return `${expression} is empty.`;
    if (!SHELL_SAFE_PATTERN.test(value)) return `${expression} contains shell metacharacters.`;
  }
  return undefined;
}

/** Finds `<name>` placeholders that the user must replace, which a shell would parse as redirections. */
export function findAnglePlaceholders(command: string): string[] {
  const placeholders = new Set(command.match(/(?<!<)<[a-z](?:[\w .-]{0,40}\w)?>/gi));
  return [...placeholders].filter((placeholder) => !command.includes(`</${placeholder.slice(1)}`));
}

/** Encodes a multi-line `command` as a single `eval` line, which bash or zsh runs in the current shell. */
export function toSingleLineCommand(command: string): string {
  const escapes: Record<string, string> = {
    '\n': '\\n',
    '\t': '\\t',
    '\\': '\\\\',
    "'": '\\047',
    '!': '\\041',
  };
  return `eval $'${command.replace(/[\n\t\\'!]/g, (character) => escapes[character] ?? character)}'`;
}
