import type { RunRow } from '../../../protocol/views.ts';
import type { Command } from '../../app.ts';
import { quoteTitle } from '../../../presentation/format.ts';
import { getRunActions } from '../../../presentation/item-presentation.ts';
import { confirmAction } from '../../prompts/quick-input.ts';
import { formatRerunSummary } from '../../../presentation/rerun-summary.ts';
import { resolveRun } from '../../prompts/run.ts';

function formatRerunDetail(affectedRuns: RunRow[]): string {
  const intro = 'Starts a new run with the same input and the current definition. The original run is kept.';
  return affectedRuns.length === 0 ? intro : `${intro}\n\n${formatRerunSummary(affectedRuns)}`;
}

export const rerunStep: Command = async (app, target) => {
  const filter = (run: RunRow) => getRunActions(run).includes('rerun');
  const { id, title } = await resolveRun(app, target, {
    title: 'Rerun',
    filter,
    emptyMessage: 'No run has ended yet.',
  });
  const affectedRuns = await app.runner.call('runs/previewRerun', { id });
  await confirmAction(`Rerun ${quoteTitle(title)}?`, formatRerunDetail(affectedRuns), 'Rerun');
  app.pages.open((await app.runner.call('runs/rerun', { id })).id);
};
