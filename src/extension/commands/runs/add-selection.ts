import * as vscode from 'vscode';
import type { Command } from '../../app.ts';
import { cancelWithMessage } from '../../prompts/quick-input.ts';
import { listCandidateRuns, pickRun } from '../../prompts/run.ts';

export const addSelection: Command = async (app) => {
  if (vscode.window.visibleTextEditors.length === 0)
    cancelWithMessage('Select some text in an editor first.');
  const title = 'Add Selection to Response';
  const emptyMessage = 'No run is waiting for a response.';
  const runs = await listCandidateRuns(app, {
    title,
    filter: ({ state }) => state === 'waiting',
    emptyMessage,
    inboxOnly: true,
  });
  const [onlyRun] = runs.length === 1 ? runs : [];
  await app.pages.addSelection((onlyRun ?? (await pickRun(title, runs))).id);
};
