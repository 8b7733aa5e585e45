import type { Command } from 'commander';
import type { CliCommand } from '../../command.ts';
import type { CliContext } from '../../context.ts';
import { confirmAction } from '../../input/prompts.ts';
import { createPersonalOption, createYesOption } from '../../options.ts';
import { formatHint, formatPath, toSingleLine } from '../../output/text.ts';

export const deleteCommand: CliCommand = {
  usage: 'delete <automation>',
  summary: "Delete an automation's file",
  details: 'Its open runs can still be answered, and its history is kept.',
  examples: ['yourturn delete standup'],
  define: (command, cli) =>
    command
      .addOption(createPersonalOption())
      .addOption(createYesOption())
      .action(async (name: string, options: { personal?: boolean; yes?: boolean }) => {
        const params = cli.resolveAutomationParams(name, options);
        const buildQuestion = async () => {
          // Fails on an unknown name before prompting.
          await cli.call('runs/list', { ...params, limit: 1 });
          return `Open runs and history are kept. Delete the file of ${params.automation}?`;
        };
        if (!(await confirmAction(options, buildQuestion))) return;
        const deleted = await cli.call('automations/delete', params);
        await cli.print(deleted, () => [`Deleted ${formatPath(deleted.file)}`]);
      }),
};

const definePauseAction = (paused: boolean) => (command: Command, cli: CliContext) =>
  command.addOption(createPersonalOption()).action(async (name: string, options: { personal?: boolean }) => {
    const automation = await cli.call('automations/pause', {
      ...cli.resolveAutomationParams(name, options),
      paused,
    });
    await cli.print(automation, () => [`${paused ? 'Paused' : 'Resumed'} ${toSingleLine(automation.name)}.`]);
  });

export const pauseCommand: CliCommand = {
  usage: 'pause <automation>',
  summary: "Pause an automation's triggers",
  details: 'Its open runs stay open, and it can still be run manually.',
  examples: ['yourturn pause standup'],
  define: definePauseAction(true),
};

export const resumeCommand: CliCommand = {
  usage: 'resume <automation>',
  summary: "Resume an automation's triggers",
  details: 'Events that occurred while it was paused are not replayed.',
  examples: ['yourturn resume standup'],
  define: definePauseAction(false),
};

export const renameCommand: CliCommand = {
  usage: 'rename <automation> <name>',
  summary: 'Rename an automation and keep its history',
  details: 'The files that refer to it are rewritten too.',
  examples: ['yourturn rename prepare prepare-release'],
  define: (command, cli) =>
    command
      .addOption(createPersonalOption())
      .action(async (name: string, to: string, options: { personal?: boolean }) => {
        const renamed = await cli.call('automations/rename', {
          ...cli.resolveAutomationParams(name, options),
          to: cli.resolveAutomationName(to),
        });
        await cli.print(renamed, async () => {
          const automations = await cli.call('automations/list', { folders: [cli.root] });
          const updatedFiles = new Set<string | null>(renamed.updated);
          const needsAllow = automations.some(({ unallowed, file }) => unallowed && updatedFiles.has(file));
          return [
            `Renamed to ${formatPath(renamed.file)}`,
            ...renamed.updated.map((file) => `Updated ${formatPath(file)}`),
            ...(needsAllow
              ? [formatHint('An updated file is a new version and must be allowed', 'allow')]
              : []),
          ];
        });
      }),
};
