import path from 'node:path';
import { Option } from 'commander';
import { AppError } from '../../../core/errors.ts';
import type { NewAutomation } from '../../../definition/editing/create-automation.ts';
import { convertNameToTitle } from '../../../definition/names.ts';
import { STEP_KINDS, type StepKind, isAgentStep, isProcessStep } from '../../../definition/step-kinds.ts';
import { AGENT_PRESETS } from '../../../definition/types.ts';
import { AUTOMATIONS_DIRECTORY, getPersonalDirectory } from '../../../workspace/paths.ts';
import type { CliCommand } from '../../command.ts';
import { collectList, createChoiceOption } from '../../options.ts';
import { formatProblem } from '../../output/problem.ts';
import { formatHint, formatPath, quoteShellArgument } from '../../output/text.ts';

interface CreateOptions {
  by: StepKind;
  after?: string[];
  title?: string;
  run?: string;
  agent?: NewAutomation['agent'];
  template?: string;
  personal?: boolean;
}

async function getTemplateText(name: string): Promise<string> {
  const { TEMPLATES } = await import('../../../definition/templates.ts');
  const template = TEMPLATES.find((candidate) => candidate.name === name);
  if (template) return template.text;
  const available = TEMPLATES.map((candidate) => `  ${candidate.name}: ${candidate.description}`);
  throw new AppError(
    'not-found',
    [`Template "${name}" not found. Available templates:`, ...available].join('\n'),
  );
}

async function buildBlankText(
  name: string,
  { by, after = [], title, run, agent }: CreateOptions,
): Promise<string> {
  const { createAutomationText } = await import('../../../definition/editing/create-automation.ts');
  return createAutomationText({
    title: title ?? convertNameToTitle(name),
    by,
    run,
    agent,
    triggers: after.map((finished) => ({ finished })),
  });
}

export const newCommand: CliCommand = {
  usage: 'new <name>',
  summary: 'Create an automation file',
  examples: [
    'yourturn new prepare --title "Prepare the release"',
    'yourturn new publish --after prepare',
    'yourturn new triage --by agent --agent codex',
    'yourturn new standup --personal',
  ],
  define: (command, cli) =>
    command
      .addOption(createChoiceOption('--by <kind>', 'who performs the step', STEP_KINDS).default('person'))
      .option('--after <automation>', 'start after this automation is done', collectList)
      .option('--title <text>', 'the title (default: derived from the name)')
      .option('--run <command>', 'the command line of a command or agent step')
      .addOption(
        createChoiceOption(
          '--agent <name>',
          'with --by agent: the CLI to run (default: claude)',
          AGENT_PRESETS,
        ).conflicts('run'),
      )
      .addOption(
        new Option('--template <name>', 'start from a template; an unknown name lists them').conflicts([
          'by',
          'after',
          'title',
          'run',
          'agent',
        ]),
      )
      .option('--personal', 'create it in your home directory instead of the repository')
      .action(async (nameArgument: string, options: CreateOptions) => {
        if (options.run !== undefined && !isProcessStep(options)) {
          throw new AppError('invalid', '--run requires --by command or --by agent.');
        }
        if (options.agent !== undefined && !isAgentStep(options))
          throw new AppError('invalid', '--agent requires --by agent.');
        const name = nameArgument.replace(/\.md$/i, '');
        const text = await (options.template === undefined
          ? buildBlankText(name, {
              ...options,
              after: options.after?.map((predecessor) => cli.resolveAutomationName(predecessor)),
            })
          : getTemplateText(options.template));
        const { createAutomationFile } = await import('../../../workspace/automation-files.ts');
        const directory = options.personal
          ? getPersonalDirectory(cli.home)
          : path.join(cli.root, AUTOMATIONS_DIRECTORY);
        const file = createAutomationFile(directory, name, text);
        const automations = await cli.call('automations/list', { folders: [cli.root] });
        const created = automations.find((automation) => automation.file === file);
        await cli.print(created ?? { name, file }, () => [
          `Created ${formatPath(file)}`,
          ...(created?.problems ?? []).map(formatProblem),
          formatHint(
            'Add its instructions to the file, then run it',
            `run ${quoteShellArgument(name)}${options.personal ? ' --personal' : ''}`,
          ),
        ]);
      }),
};
