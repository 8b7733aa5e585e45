import type { Insight } from '../../../protocol/views.ts';
import { isProjectRoot } from '../../../workspace/paths.ts';
import type { CliCommand } from '../../command.ts';
import { createPersonalOption, parseCount } from '../../options.ts';
import { type Column, formatTable } from '../../output/table.ts';
import { formatRoundedDuration } from '../../../presentation/time.ts';

const createCountColumn = (heading: string, getValue: (row: Insight) => number): Column<Insight> => ({
  heading,
  value: (row) => (getValue(row) > 0 ? String(getValue(row)) : null),
});

const createDurationColumn = (
  heading: string,
  getValue: (row: Insight) => number | null,
): Column<Insight> => ({
  heading,
  value(row) {
    const ms = getValue(row);
    return ms === null ? null : formatRoundedDuration(ms);
  },
});

const COLUMNS: Column<Insight>[] = [
  { heading: 'AUTOMATION', value: (row) => row.automation, style: () => 'bold', isTruncatable: true },
  createCountColumn('RUNS', (row) => row.runs),
  createCountColumn('OPEN', (row) => row.open),
  createCountColumn('BY PEOPLE', (row) => row.byPeople),
  createCountColumn('FIXED', (row) => row.fixed),
  createCountColumn('SKIPPED', (row) => row.skipped),
  createCountColumn('BY DEADLINE', (row) => row.byDeadline),
  createCountColumn('BY RULE', (row) => row.byRule),
  createCountColumn('SENT BACK', (row) => row.sentBack),
  createCountColumn('REJECTED', (row) => row.rejected),
  createCountColumn('FAILED', (row) => row.failed),
  createCountColumn('STOPPED', (row) => row.stopped),
  createDurationColumn('MEDIAN', (row) => row.medianWaitMs),
  createDurationColumn('P90', (row) => row.p90WaitMs),
  createDurationColumn('TOTAL', (row) => row.totalMs),
];

const REPOSITORY_COLUMN: Column<Insight> = {
  heading: 'IN',
  value: (row) => row.repository ?? 'personal',
  isTruncatable: true,
};

export const statsCommand: CliCommand = {
  usage: 'stats [automation]',
  summary: 'Show how runs ended and how long they waited',
  details: 'Steps are sorted by total time, longest first.',
  examples: ['yourturn stats', 'yourturn stats review --days 30'],
  define: (command, cli) =>
    command
      .option('--days <n>', 'only the last <n> days', parseCount)
      .addOption(createPersonalOption())
      .action(async (name: string | undefined, options: { days?: number; personal?: boolean }) => {
        // Outside a repository it covers all repositories, as `runs` does.
        const isGlobal = name === undefined && !options.personal && !isProjectRoot(cli.root);
        const scopeParams = isGlobal ? {} : cli.resolveAutomationParams(name, options);
        const rows = await cli.call('insights/get', { ...scopeParams, days: options.days });
        const sorted = rows.toSorted((a, b) => b.totalMs - a.totalMs);
        const columns = isGlobal ? [...COLUMNS, REPOSITORY_COLUMN] : COLUMNS;
        await cli.print(rows, () => (rows.length > 0 ? formatTable(sorted, columns) : ['No runs.']));
      }),
};
