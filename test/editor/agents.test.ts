import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { REPOSITORY_ROOT } from '../support/editor-vsix.ts';
import { waitUntil } from '../support/test-environment.ts';
import {
  buildStepFile,
  runCommandOnItem,
  runExtensionCommand,
  startRunFromPalette,
  submitResponse,
  useEditor,
  waitForPageText,
} from './helpers.ts';

const AGENT_AUTOMATIONS = ['prepare-integration', 'finish-integration', 'make-change', 'audit-docs'];
// Configured through `run`, so a real agent CLI on PATH cannot take precedence.
const scriptedAgentCommand = `"${process.execPath}" "${path.join(REPOSITORY_ROOT, 'test/editor/scripted-agent.mjs')}"`;

describe('agents in the editor', function () {
  const fixture = useEditor(this);
  let repo, window, runner, page, client;

  before(async () => {
    const { testEnv, editor } = fixture;
    repo = testEnv.createRepository('app');
    cpSync(path.join(REPOSITORY_ROOT, 'examples'), repo.path, { recursive: true });
    for (const name of AGENT_AUTOMATIONS) {
      const file = `.automations/${name}.md`;
      repo.write(file, repo.read(file).replace('agent: claude', `run: '${scriptedAgentCommand} ${name}'`));
    }
    repo.runGit('add', '--all');
    repo.runGit('commit', '--message=Add the examples');
    runner = testEnv.connect(repo);
    await runner.call('preferences/set', { muted: true });
    for (const { automation, scope, version } of await runner.call('automations/unallowed', {
      cwd: repo.path,
    }))
      await runner.call('automations/allow', { automation, scope, version });
    window = await editor.open(repo.path);
    page = window.getWebview();
    await window.openActivity();
  });

  afterEach(() => client?.close());

  const getButton = (name) => page.getByRole('button', { name, exact: true });
  const getRegion = (name) => page.getByRole('region', { name, exact: true });
  const getResponseBox = () => page.getByRole('textbox', { name: /^(Note|Response)/ });
  const answerWithButton = async (name) => {
    await getButton(name).click();
    await getRegion('Result').waitFor();
  };

  async function openInboxRun(title, excludedId?) {
    const run = await waitUntil(
      async () =>
        (await runner.call('runs/inbox', {})).find(
          (candidate) => candidate.title.includes(title) && candidate.id !== excludedId,
        ) ?? false,
    );
    // The previous round's row may still be listed under the same title.
    const row = window.getRow('Inbox', run.round > 1 ? new RegExp(`${title}.*round ${run.round}`) : title);
    await window.clickRow(row, page.getByText(`Run ${run.id}`, { exact: true }));
    return run;
  }

  it('passes fields from an agent step to a person step to an agent step, then replays a case', async () => {
    await startRunFromPalette(window, 'Prepare the integration');
    await getRegion('Result').locator('strong', { hasText: 'one scope' }).waitFor();
    await getButton('Save as Case').click();
    await window.submitInputBox('chat', 'Enter a name for the case');
    await window.getToasts('Saved case').waitFor();

    await openInboxRun('Configure the connector');
    assert.match(await getRegion('Instructions').innerText(), /example.com\/hook[^]*chat:write/);
    await page.getByLabel('Connector ID').fill('C-42');
    await answerWithButton('Submit');
    await getRegion('Result').getByRole('button', { name: 'Finish the integration' }).click();
    await getRegion('Result').getByText('Announcing through C-42.').waitFor();

    await runExtensionCommand(window, 'Replay Case');
    await window.selectQuickPickItem('chat', 'Select a case');
    await waitForPageText(
      window,
      /Saved in the case “chat”[^]*chat:write[^]*This replay: Done[^]*chat:write[^]*No next step/,
    );
  });

  it('reuses the branch after a send-back and passes the approved commit to the next step', async () => {
    await runner.call('runs/start', {
      cwd: repo.path,
      automation: 'make-change',
      inputs: { change: 'Exports' },
    });
    const firstReview = await openInboxRun('Review the change');
    await getRegion('Changes').getByText('+1 −0').waitFor();
    await getResponseBox().fill('Name the format.');
    await getButton('Send Back').click();
    assert.match(await window.clickDialogButton('Send Back'), /run again[^]*Make the change/);
    await getRegion('Result').getByRole('button', { name: 'Make the change' }).waitFor();
    await openInboxRun('Review the change', firstReview.id);
    await getRegion('Changes').getByText('+2 −0').waitFor();
    const branch = await getRegion('Changes').locator('strong').innerText();
    await answerWithButton('Approve');
    await openInboxRun('Merge the change');
    assert.ok((await getRegion('Instructions').innerText()).includes(repo.runGit('rev-parse', branch)));
    assert.match(repo.runGit('show', `${branch}:CHANGELOG.md`), /- Exports\n- As CSV$/);
    assert.equal(repo.runGit('status', '--porcelain'), '');
  });

  it('answers an external agent configured by the MCP setup command, across a runner restart', async () => {
    await runExtensionCommand(window, 'Set Up MCP for Other Agents');
    await window.selectQuickPickItem('Other agent (JSON)');
    await window.getToasts('Copied the MCP configuration').waitFor();
    const { mcpServers } = JSON.parse(await window.page.evaluate('navigator.clipboard.readText()'));
    await window.clearNotifications();
    client = new Client({ name: 'outsider', version: '1' });
    await client.connect(new StdioClientTransport({ ...mcpServers.yourturn, cwd: repo.path }));
    const callTool = async (name, toolArguments) =>
      (await client.callTool({ name, arguments: toolArguments })).structuredContent;

    const question = await callTool('ask_person', {
      question: 'Where to?\n\nThe build is **green**. {{ run.id }}\n\n```sh\necho hello\n```',
      buttons: ['Staging', 'Production'],
      files: [path.join(repo.path, 'CHANGELOG.md')],
      url: 'https://example.com/build',
    });
    await fixture.testEnv.killRunner();
    await openInboxRun('Where to?');
    await waitForPageText(window, /Asked by outsider[^]*is green. \{\{ run.id \}\}/);
    assert.equal(await getButton('Run in Terminal').or(getRegion('Instructions')).count(), 0);
    await getButton('Send Response Only').click();
    await page.getByRole('alert').getByText('Answer with one of Staging, Production').waitFor();
    await getButton('Close').click();
    await getResponseBox().fill('After lunch.');
    await getButton('CHANGELOG.md').click();
    await window.getTab('CHANGELOG.md').waitFor();
    await answerWithButton('Staging');
    await window.closeAllEditors();
    const answer = await callTool('get_answer', { id: question.id });
    assert.deepEqual([answer.fields, answer.response], [{ answer: 'Staging' }, 'After lunch.']);

    const approval = await callTool('request_approval', {
      action: 'Drop a table',
      reason: 'Nothing reads it.',
      arguments: { table: 'orders' },
    });
    await openInboxRun('Drop a table');
    assert.match(await getRegion('Approval').innerText(), /Nothing reads it[^]*"table": "orders"/);
    assert.equal(await getButton('Skip').count(), 0);
    await getResponseBox().fill('Billing reads it.');
    await answerWithButton('Reject');
    const rejection = await callTool('get_answer', { id: approval.id });
    assert.deepEqual([rejection.status, rejection.reason], ['refused', 'Billing reads it.']);
  });

  it("opens an ask's file from the agent's worktree, and its URL in Simple Browser", async () => {
    const server = createServer((_, response) => response.end('A preview')).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
    try {
      repo.write(
        '.automations/sketch.md',
        buildStepFile(`by: agent\nchanges: branch\nrun: '${scriptedAgentCommand} sketch ${url}'`),
      );
      await fixture.testEnv.runCliJson(repo, 'allow', 'sketch');
      const { id } = await runner.call('runs/start', { cwd: repo.path, automation: 'sketch' });
      await openInboxRun('Will this do?');
      await getButton('sketch.txt').click();
      await window.page.locator('.view-line', { hasText: 'Only on the branch' }).waitFor();
      await getButton(url).click();
      await window.page
        .locator('.editor-group-container')
        .nth(1)
        .getByRole('tab', { name: 'Simple Browser' })
        .waitFor();
      await window.closeAllEditors();
      await runner.call('runs/stop', { id });
      for (const ask of await runner.call('runs/inbox', {}))
        if (ask.title === 'Will this do?') await runner.call('runs/stop', { id: ask.id });
    } finally {
      server.close();
    }
  });

  it('answers the asks of the example deploy script', async () => {
    const terminalOutput = window.runInTerminal('sh scripts/deploy.sh');
    await openInboxRun('Where should this build go?');
    await answerWithButton('Production');
    await openInboxRun('Deploy to Production');
    await answerWithButton('Approve');
    assert.match(await terminalOutput, /Deploying to Production/);
    await window.runCommand('View: Toggle Panel Visibility');
  });

  it('updates the task list live and creates an ask when the agent is stuck', async () => {
    await startRunFromPalette(window, 'Audit the docs');
    const getTaskItem = (text) => getRegion('Tasks').getByRole('listitem').filter({ hasText: text });
    await getTaskItem('release runbook').getByRole('button', { name: 'docs/releasing.md' }).waitFor();
    await getTaskItem('changelog').getByRole('button', { name: 'Is 1.3 out?' }).waitFor();
    await page.getByLabel('Status of Check the README').selectOption('done');
    await getRegion('Tasks').getByText('2 of 3 done').waitFor();
    await getRegion('Log').getByText('Stopping here.').waitFor();

    await openInboxRun('Is 1.3 out?');
    await submitResponse(window, 'I do not know the date.');
    await getRegion('Result').waitFor();
    await openInboxRun('stuck');
    await page.getByRole('button', { name: /^Finish/ }).click();
    await getRegion('Result').waitFor();
    await page.locator('header').getByRole('button').click();
    await getTaskItem('changelog').getByText('Skipped').waitFor();
    await getTaskItem('changelog').getByText('Answered').waitFor();
  });

  it('prompts for the agent and its `changes` mode, and shows both on the Allow page', async () => {
    await runCommandOnItem(window, 'Switch Kind', 'Check the facts');
    await window.selectQuickPickItem('Agent', 'Select the new step kind');
    const filter = window.getQuickInput('Select an agent').locator('.quick-input-box input');
    await filter.fill('Codex');
    await window.getQuickPickRows('Claude').waitFor({ state: 'detached' });
    await filter.press('Enter');
    await window.selectQuickPickItem('in a separate worktree', 'Select what the agent can change');
    await waitUntil(async () =>
      assert.match(repo.read('.automations/check-facts.md'), /agent: codex[^]*changes: branch/),
    );
    await runExtensionCommand(window, 'Review and Allow');
    await window.selectQuickPickItem('Check the facts');
    await waitForPageText(window, /Agent\s+Codex\s+May change\s+A new branch/);
  });
});
