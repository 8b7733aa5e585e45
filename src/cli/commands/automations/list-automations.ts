import { formatCount } from '../../../definition/count.ts';
import type { AutomationView } from '../../../protocol/views.ts';
import type { CliCommand } from '../../command.ts';
import { type Column, formatTable } from '../../output/table.ts';
import { type Style, formatHint, formatTimeFromNow, toSingleLine } from '../../output/text.ts';

const STATE_STYLES: Partial<Record<AutomationView['state'], Style>> = {
  paused: 'yellow',
  broken: 'red',
  deleted: 'dim',
};

const COLUMNS: Column<AutomationView>[] = [
  { heading: 'AUTOMATION', value: (row) => row.name, style: () => 'bold' },
  { heading: 'BY', value: (row) => row.by, isOptional: true },
  {
    heading: 'STATE',
    value: (row) => (row.unallowed ? `${row.state}, not allowed` : row.state),
    style: (row) => STATE_STYLES[row.state],
  },
  { heading: 'STARTS', value: (row) => row.triggers.join('; ') || 'manually', isTruncatable: true },
  { heading: 'NEXT', value: (row) => row.nextTick && formatTimeFromNow(row.nextTick) },
  { heading: 'OPEN', value: (row) => (row.openRuns > 0 ? String(row.openRuns) : null) },
  {
    heading: 'IN',
    value: (row) => (row.scope === 'personal' ? 'personal' : row.repository),
    isTruncatable: true,
    isOptional: true,
  },
];

export const listCommand: CliCommand = {
  usage: 'list',
  summary: "List this repository's automations and your own",
  examples: ['yourturn list', 'yourturn list --all'],
  define: (command, cli) =>
    command
      .option('--all', 'include other repositories and deleted automations')
      .action(async ({ all }: { all?: boolean }) => {
        const automations = await cli.call('automations/list', { folders: [cli.root], all });
        await cli.print(automations, async () => {
          if (automations.length === 0)
            return ['No automations found.', formatHint('Create one', 'new <name>')];
          const problemCount = automations.flatMap((automation) => automation.problems).length;
          const advice =
            problemCount > 0 ? ['', formatHint(`See ${formatCount(problemCount, 'problem')}`, 'check')] : [];
          const notices = automations.flatMap(({ name, notices: automationNotices }) =>
            automationNotices.map((notice) => toSingleLine(`${name}: ${notice}`)),
          );
          return [...(await formatTable(automations, COLUMNS)), ...notices, ...advice];
        });
      }),
};
