import { AppError } from '../../../core/errors.ts';
import type { Params } from '../../../protocol/methods.ts';
import type { CliCommand } from '../../command.ts';
import type { CliContext } from '../../context.ts';
import { createPersonalOption } from '../../options.ts';
import { formatRunWithHints } from '../../output/runs.ts';
import { formatTable } from '../../output/table.ts';
import { formatHint, formatTimeFromNow, quoteShellArgument, toSingleLine } from '../../output/text.ts';

type AutomationParams = Omit<Params<'cases/replay'>, 'name'>;

async function saveCase(cli: CliContext, id: string, name: string | undefined): Promise<void> {
  const saved = await cli.call('cases/save', { id, name });
  await cli.print(saved, async () => {
    const { automation } = await cli.call('runs/get', { id });
    return [
      `Saved the case ${toSingleLine(saved.name)}.`,
      formatHint(
        'Replay it',
        `case replay ${quoteShellArgument(automation)} ${quoteShellArgument(saved.name)}`,
      ),
    ];
  });
}

async function listCases(cli: CliContext, params: Partial<AutomationParams>): Promise<void> {
  const cases = await cli.call('cases/list', params);
  await cli.print(cases, () =>
    cases.length === 0
      ? ['No cases.', formatHint('Save a completed agent run', 'case save <run> [name]')]
      : formatTable(cases, [
          { heading: 'AUTOMATION', value: (row) => row.automation },
          { heading: 'CASE', value: (row) => row.name, style: () => 'bold' },
          { heading: 'RUN', value: (row) => row.run },
          { heading: 'SAVED', value: (row) => formatTimeFromNow(row.savedAt) },
          {
            heading: 'SUMMARY',
            value: (row) => row.summary.trim().split('\n', 1).join(''),
            isTruncatable: true,
          },
        ]),
  );
}

async function replayCase(cli: CliContext, params: AutomationParams, name: string): Promise<void> {
  const run = await cli.call('cases/replay', { ...params, name });
  await cli.print(run, () => [
    ...formatRunWithHints(run),
    formatHint('Compare it with the case', `show ${run.id}`),
  ]);
}

async function removeCase(cli: CliContext, params: AutomationParams, name: string): Promise<void> {
  await cli.call('cases/remove', { ...params, name });
  await cli.print({ name }, () => [`Removed the case ${toSingleLine(name)}.`]);
}

export const caseCommand: CliCommand = {
  usage: 'case <action> [target] [name]',
  summary: "Save an agent's run as a case, and replay it",
  details: 'A replay runs the current definition with the saved input and starts no next steps.',
  examples: [
    'yourturn case save k3f9 empty-report',
    'yourturn case list',
    'yourturn case replay triage empty-report',
    'yourturn case remove triage empty-report',
  ],
  define: (command, cli) =>
    command
      .addOption(createPersonalOption())
      .action(
        (
          action: string,
          target: string | undefined,
          name: string | undefined,
          options: { personal?: boolean },
        ) => {
          if (action === 'list' && name === undefined)
            return listCases(cli, cli.resolveAutomationParams(target, options));
          if (action === 'save' && target) return saveCase(cli, target, name);
          if (action === 'replay' && target && name)
            return replayCase(cli, cli.resolveAutomationParams(target, options), name);
          if (action === 'remove' && target && name)
            return removeCase(cli, cli.resolveAutomationParams(target, options), name);
          throw new AppError(
            'invalid',
            'Use one of: case save <run> [name], list [automation], replay <automation> <name>, remove <automation> <name>.',
          );
        },
      ),
};
