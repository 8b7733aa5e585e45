import { formatCount } from '../../../definition/count.ts';
import type { CliCommand } from '../../command.ts';
import { formatProblem } from '../../output/problem.ts';

export const checkCommand: CliCommand = {
  usage: 'check',
  summary: 'Validate the automation files',
  details:
    'Does not start a runner, so it can be used in CI and git hooks. Exits with 2 if there is an error.',
  examples: ['yourturn check', 'yourturn check --strict'],
  define: (command, cli) =>
    command.option('--strict', 'fail on warnings too').action(async ({ strict }: { strict?: boolean }) => {
      const { readOverview } = await import('../../../workspace/overview.ts');
      const { automations } = readOverview(cli.home, [cli.root]);
      const problems = automations.flatMap((automation) => automation.problems);
      const errorCount = problems.filter(({ severity }) => severity === 'error').length;
      if (errorCount > 0 || (strict && problems.length > 0)) process.exitCode = 2;
      const summary =
        problems.length === 0
          ? 'no problems'
          : `${formatCount(errorCount, 'error')}, ${formatCount(problems.length - errorCount, 'warning')}`;
      await cli.print(problems, () => [
        ...problems.map(formatProblem),
        `Checked ${formatCount(automations.length, 'automation')}: ${summary}.`,
      ]);
    }),
};
