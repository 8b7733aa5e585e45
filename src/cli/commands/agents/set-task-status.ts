import { AppError } from '../../../core/errors.ts';
import { TASK_STATUSES } from '../../../core/run.ts';
import type { CliCommand } from '../../command.ts';
import { formatTasks } from '../../output/agent.ts';

export const taskCommand: CliCommand = {
  usage: 'task <run> <task> <status>',
  summary: "Change the status of an agent's task",
  details: `\`show\` lists the tasks with their ids. The status is one of ${TASK_STATUSES.join(', ')}.`,
  examples: ['yourturn task k3f9 task-x80ds skipped'],
  define: (command, cli) =>
    command.action(async (id: string, name: string, statusArgument: string) => {
      const status = TASK_STATUSES.find((candidate) => candidate === statusArgument);
      if (!status)
        throw new AppError(
          'invalid',
          `Invalid status "${statusArgument}". Expected one of: ${TASK_STATUSES.join(', ')}.`,
        );
      const run = await cli.call('runs/setTask', { id, task: name, status });
      await cli.print(run, () => formatTasks(run));
    }),
};
