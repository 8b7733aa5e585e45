import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { waitUntil } from '../support/wait-until.ts';

const extension = vscode.extensions.getExtension('yourturn.yourturn')!;
const workspaceDirectory = vscode.workspace.workspaceFolders![0].uri.fsPath;

/** Runs the CLI on the editor's runtime, as for a user without Node.js installed. */
async function runCliJson(...args) {
  const cliPath = path.join(extension.extensionPath, 'dist', 'cli.js');
  const options = { cwd: workspaceDirectory, env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' } };
  const { stdout } = await promisify(execFile)(process.execPath, [cliPath, ...args, '--json'], options);
  return JSON.parse(stdout);
}

const getWebviewTabTitles = () =>
  vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter((tab) => tab.input instanceof vscode.TabInputWebview)
    .map((tab) => tab.label);

describe('extension host', () => {
  before('wait for automatic activation', () => waitUntil(() => extension.isActive, 50_000));

  afterEach(async () => {
    await vscode.commands.executeCommand('workbench.action.closeAllEditors');
    for (const run of await runCliJson('inbox')) await runCliJson('stop', run.id);
  });

  it('registers exactly the commands that the manifest lists', async () => {
    const { commands, views } = extension.packageJSON.contributes;
    const viewCommandPattern = new RegExp(`^(${views.yourturn.map((view) => view.id).join('|')})\\.`);
    const registeredCommands = (await vscode.commands.getCommands(true)).filter(
      (id) => id.startsWith('yourturn.') && !viewCommandPattern.test(id),
    );
    assert.deepEqual(new Set(registeredCommands), new Set(commands.map(({ command }) => command)));
  });

  it('reuses the page when a run is opened twice', async () => {
    const { id } = await runCliJson('run', 'draft');
    await vscode.commands.executeCommand('yourturn.openRun', id);
    await vscode.commands.executeCommand('yourturn.openRun', id);
    await waitUntil(() => assert.match(getWebviewTabTitles().join('\n'), /^.*Write the draft.*$/));
  });

  it('opens the successor of a submitted run with `yourturn.openNext`', async () => {
    const { id } = await runCliJson('run', 'draft');
    await runCliJson('submit', id, '-m', 'Drafted.');
    await waitUntil(async () => {
      void vscode.commands.executeCommand('yourturn.openNext');
      assert.match(getWebviewTabTitles().join('\n'), /Publish it/);
    });
  });

  it('adds `yourturn` to the PATH of new terminals', async () => {
    const { id } = await runCliJson('run', 'draft');
    const terminal = vscode.window.createTerminal({ cwd: workspaceDirectory });
    terminal.sendText('yourturn inbox --json > inbox.json');
    const inbox = await waitUntil(() =>
      JSON.parse(readFileSync(path.join(workspaceDirectory, 'inbox.json'), 'utf8')),
    );
    terminal.dispose();
    assert.deepEqual(
      inbox.map((run) => run.id),
      [id],
    );
  });
});
