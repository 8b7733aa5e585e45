import { Command, type CommanderError } from 'commander';
import { readBuild } from '../protocol/build-info.ts';
import { COMMANDS } from './commands/index.ts';
import type { CliContext } from './context.ts';
import { attachAdvice } from './errors.ts';

const HELP_FOOTER = `
Examples:
  yourturn new prepare                      Create the first step
  yourturn new publish --after prepare      Create the next step
  yourturn run prepare --context "v1.4"     Start the chain
  yourturn submit <run> -m "Tagged."        Answer it and start the next step

A <run> is a run's id or any unique prefix of it.
State is kept in $YOURTURN_HOME (~/.yourturn).
Exit codes: 1 failure, 2 bad usage or input, 3 conflict, 4 not permitted.`;

const JSON_HELP = 'print one JSON value, errors included';

const createExitHandler = (advice: string) => (error: CommanderError) => {
  throw attachAdvice(error, advice);
};

export function createProgram(cli: CliContext): Command {
  const program = new Command('yourturn')
    .description('Automations done by a person: steps that wait for you, and start the next one when done.')
    .version(readBuild(cli.dist).version)
    .option('--json', JSON_HELP)
    .addHelpText('after', HELP_FOOTER)
    // Otherwise the root command would consume the `-V` in `submit -m -V`, and likewise `--json`.
    .enablePositionalOptions()
    .exitOverride(createExitHandler('See the commands: yourturn --help'))
    .configureOutput({ outputError: () => {} })
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
    })
    .hook('preAction', (_, command) => {
      cli.json = command.optsWithGlobals().json === true;
    });

  for (const [heading, commands] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const { usage, summary, details, examples, define } of commands) {
      const command = program.command(usage).summary(summary);
      command.description(details ? `${summary}. ${details}` : `${summary}.`);
      command.exitOverride(
        createExitHandler(`For example: ${examples[0]}\nSee its options: yourturn help ${command.name()}`),
      );
      define(command, cli);
      command.option('--json', JSON_HELP);
      command.addHelpText('after', ['\nExamples:', ...examples.map((line) => `  ${line}`)].join('\n'));
    }
  }
  return program
    .commandsGroup('Help:')
    .helpCommand('help [command]', "Show a command's options and examples");
}
