import { Option } from 'commander';
import { type RunState, STATES } from '../../../core/run.ts';
import type { CliCommand } from '../../command.ts';
import { createChoiceOption, parseCount } from '../../options.ts';
import { formatRunTable } from '../../output/runs.ts';
import { applyStyle, formatHint } from '../../output/text.ts';

interface ListRunsOptions {
  state?: RunState;
  chain?: string;
  search?: string;
  before?: string;
  limit: number;
  all?: boolean;
  personal?: boolean;
}

export const runsCommand: CliCommand = {
  usage: 'runs [automation]',
  summary: "List this repository's and your personal runs",
  examples: [
    'yourturn runs release --state done',
    'yourturn runs --chain k3f9',
    'yourturn runs --all --search rollback',
  ],
  define: (command, cli) =>
    command
      .addOption(createChoiceOption('--state <state>', 'filter by state', STATES))
      .option('--chain <run>', "only this run's chain, across repositories")
      .option('--search <text>', 'filter by text')
      .option('--limit <n>', 'maximum number of runs', parseCount, 50)
      .option('--before <run>', 'list runs older than this run')
      .option('--all', 'include all repositories')
      .addOption(new Option('--personal', 'only personal runs').conflicts('all'))
      .action(async (automation: string | undefined, options: ListRunsOptions) => {
        const { state, chain, search, before, limit, all, personal } = options;
        // An automation name always resolves in this repository; the same name elsewhere is a different automation.
        const isGlobal = automation === undefined && !personal && (all || chain !== undefined);
        const scopeParams = isGlobal ? {} : cli.resolveAutomationParams(automation, options);
        const rows = await cli.call('runs/list', { ...scopeParams, state, chain, search, before, limit });
        await cli.print(rows, async () => {
          const last = rows.at(-1);
          if (!last)
            return [
              'No runs found.',
              ...(isGlobal || automation !== undefined
                ? []
                : [formatHint('Search all repositories', 'runs --all')]),
            ];
          const paginationHint =
            rows.length < limit ? [] : ['', applyStyle('dim', `For older runs, add: --before ${last.id}`)];
          return [...(await formatRunTable(rows)), ...paginationHint];
        });
      }),
};
