import type { Command } from 'commander';
import type { CliContext } from './context.ts';

export interface CliCommand {
  /** The name and the arguments, as in `stop <run>`. */
  usage: string;
  /** One line, without a trailing period. */
  summary: string;
  details?: string;
  examples: string[];
  /** Adds the options and the action. */
  define: (command: Command, cli: CliContext) => void;
}
