import type { RunRow } from '../../../protocol/views.ts';
import type { App, Command } from '../../app.ts';
import { quoteTitle } from '../../../presentation/format.ts';
import { type RunAction, getRunActions } from '../../../presentation/item-presentation.ts';
import { cancelWithMessage, pickValue, promptForText } from '../../prompts/quick-input.ts';
import { resolveRun } from '../../prompts/run.ts';

const resolveTeamRun = (app: App, target: unknown, action: RunAction, title: string): Promise<RunRow> =>
  resolveRun(app, target, {
    title,
    filter: (run) => getRunActions(run).includes(action),
    emptyMessage: `There are no waiting team runs that you can ${action === 'handOver' ? 'hand over' : action}.`,
    inboxOnly: true,
  });

export const claimRun: Command = async (app, target) => {
  const { id } = await resolveTeamRun(app, target, 'claim', 'Claim Run');
  await app.runner.call('runs/claim', { id });
};

export const releaseRun: Command = async (app, target) => {
  const { id } = await resolveTeamRun(app, target, 'release', 'Release Run');
  await app.runner.call('runs/claim', { id, release: true });
};

export const handOverRun: Command = async (app, target) => {
  const run = await resolveTeamRun(app, target, 'handOver', 'Hand Over Run');
  const title = `Hand Over ${quoteTitle(run.title)}`;
  const choices = (await app.runner.call('teams/list', {})).flatMap(({ member, projects }) => {
    const runProjects = projects.filter(({ id }) => run.team?.projects.includes(id));
    return (runProjects[0]?.members ?? [])
      .filter((name) => name !== member && name !== run.holder)
      .filter((name) => runProjects.every(({ members }) => members.includes(name)))
      .map((name) => ({ label: name, value: name }));
  });
  if (choices.length === 0) cancelWithMessage('No other team member can receive this run.');
  const to = await pickValue(title, 'Select a team member', choices);
  const note = await promptForText({ title, prompt: `Note for ${to} (optional). Your draft is not shared.` });
  await app.runner.call('runs/handOver', { id: run.id, to, note: note.trim() || undefined });
};
