import type { RunView } from '../../../protocol/views.ts';
import type { CliCommand } from '../../command.ts';
import type { CliContext } from '../../context.ts';
import { collectParagraphs } from '../../options.ts';
import { formatRunLine } from '../../output/runs.ts';
import { toSingleLine } from '../../output/text.ts';

const printAssignment = (cli: CliContext, run: RunView): Promise<void> =>
  cli.print(run, () => [
    formatRunLine(run),
    run.holder === null ? 'Not claimed.' : `Assigned to ${toSingleLine(run.holder)}.`,
  ]);

export const claimCommand: CliCommand = {
  usage: 'claim <run>',
  summary: 'Claim a waiting team run',
  examples: ['yourturn claim k3f9', 'yourturn claim k3f9 --release'],
  define: (command, cli) =>
    command
      .option('--release', 'release the claim')
      .action(async (id: string, { release }: { release?: boolean }) =>
        printAssignment(cli, await cli.call('runs/claim', { id, release })),
      ),
};

export const handOverCommand: CliCommand = {
  usage: 'hand-over <run> <email>',
  summary: 'Hand a waiting run to another member',
  examples: ['yourturn hand-over k3f9 oncall@example.com -m "Away until Monday."'],
  define: (command, cli) =>
    command
      .option('-m, --message <note>', 'a note for the timeline', collectParagraphs)
      .action(async (id: string, to: string, { message }: { message?: string }) =>
        printAssignment(cli, await cli.call('runs/handOver', { id, to, note: message })),
      ),
};
