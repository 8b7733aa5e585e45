import { Option } from 'commander';
import type { RunView } from '../../../protocol/views.ts';
import type { CliCommand } from '../../command.ts';
import type { CliContext } from '../../context.ts';
import { collectList } from '../../options.ts';
import { stripControlCharacters, toSingleLine } from '../../output/text.ts';

interface AskOptions {
  field?: string[];
  button?: string[];
  approval?: boolean;
  wait: boolean;
}

function createAsk(
  cli: CliContext,
  text: string,
  { field: fields, button: buttons, approval }: AskOptions,
): Promise<RunView> {
  const cwd = cli.root;
  if (approval) return cli.call('asks/approval', { action: text, cwd });
  // A script cannot parse free text in place of the requested fields.
  const needsFields = fields !== undefined || buttons !== undefined;
  return cli.call('asks/question', { text, fields, buttons, needsFields, cwd });
}

/** Formats one field as its value, several as `name=value` lines, and none as the response text. */
function formatAnswer({ fields, summary, note }: RunView): string {
  const pairs = Object.entries(fields);
  if (pairs.length === 0) return summary || (note ?? '');
  return pairs
    .map(([name, value]) => (pairs.length > 1 ? `${name}=${String(value)}` : String(value)))
    .join('\n');
}

export const askCommand: CliCommand = {
  usage: 'ask <text>',
  summary: 'Ask a person from a script, and print the answer',
  details: 'Waits across runner restarts. Exits with 1 if the ask is refused or stopped.',
  examples: [
    'version=$(yourturn ask "Which version?" --field version)',
    'yourturn ask "Where to?" --button Staging --button Production',
    'yourturn ask "Drop the old tables" --approval && ./drop.sh',
  ],
  define: (command, cli) =>
    command
      .option('--field <name>', 'a field to fill in; repeat for multiple fields', collectList)
      .option('--button <label>', 'a choice to offer; repeat for each choice', collectList)
      .addOption(
        new Option('--approval', 'request approval of the action in <text>').conflicts(['field', 'button']),
      )
      .option('--no-wait', "print the ask's id and return")
      .action(async (text: string, options: AskOptions) => {
        const askRun = await createAsk(cli, text, options);
        const { id } = askRun;
        if (!options.wait) return cli.print(askRun, () => [id]);
        if (!cli.json) process.stderr.write(`Waiting for an answer. To read the ask: yourturn show ${id}\n`);
        // Uses `asks/wait`: with `runs/wait`, an asking agent would be resumed for an answer that it already
        // received.
        const { reason } = await cli.call('asks/wait', { id });
        const run = await cli.call('runs/get', { id });
        if (run.state !== 'done') process.exitCode = 1;
        if (run.state === 'done' || cli.json)
          return cli.print(run, () => [stripControlCharacters(formatAnswer(run)).trimEnd()]);
        const outcomeLabel = run.state === 'rejected' ? 'Refused' : 'Stopped';
        process.stderr.write(`${outcomeLabel}${reason ? `: ${toSingleLine(reason)}` : '.'}\n`);
      }),
};
