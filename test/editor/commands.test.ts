import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { Webhook } from 'standardwebhooks';
import { REPOSITORY_ROOT } from '../support/editor-vsix.ts';
import { waitUntil } from '../support/test-environment.ts';
import {
  buildStepFile,
  confirmStop,
  runCommandOnItem,
  runExtensionCommand,
  submitResponse,
  useEditor,
  waitForInboxTitles,
  waitForPageText,
} from './helpers.ts';

/** Prints a line, then blocks until the file named by its first argument exists. */
const GATED_SCRIPT = `import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
console.log('\\x1b[32mstarted\\x1b[0m <button>bold</button>');
while (!existsSync(process.argv[2])) await sleep(20);
console.log('went on');`;

const TASKS_JSON = {
  version: '2.0.0',
  tasks: [{ label: 'lint', type: 'shell', command: 'exit 3', problemMatcher: [] }],
};

describe('commands, events and notifications in the editor', function () {
  const fixture = useEditor(this);
  let window, page, repo, runner;

  before(async () => {
    repo = fixture.testEnv.createRepository('app', {
      files: { 'gated.mjs': GATED_SCRIPT, '.vscode/tasks.json': JSON.stringify(TASKS_JSON) },
    });
    cpSync(path.join(REPOSITORY_ROOT, 'examples'), repo.path, { recursive: true });
    repo.remove('.automations/review-dependencies.md');
    repo.runGit('add', '--all');
    repo.runGit('commit', '--message=Add the examples');
    runner = fixture.testEnv.connect(repo);
    await runner.call('preferences/set', { muted: true });
    window = await fixture.editor.open(repo.path);
    page = window.getWebview();
    await window.openActivity();
  });

  afterEach(async () => {
    await window.closeQuickInput();
    await window.closeAllEditors();
    for (const { id, endedAt } of await runner.call('runs/inbox', {}))
      await runner.call(endedAt ? 'runs/dismiss' : 'runs/stop', { id });
  });

  const getButton = (name) => page.getByRole('button', { name, exact: true });
  const getRegion = (name) => page.getByRole('region', { name, exact: true });
  const getHeading = (name) => page.getByRole('heading', { level: 1, name, exact: true });
  const waitForHeading = (name) => getHeading(name).waitFor();
  const getRunState = async ({ id }) => (await runner.call('runs/get', { id })).state;
  const writeAutomation = (name, frontMatter) =>
    repo.write(`.automations/${name}.md`, buildStepFile(`title: ${name}\n${frontMatter}`));
  const startRun = (automation) => runner.call('runs/start', { cwd: repo.path, automation });

  async function openInboxRun(title) {
    await window.clickRow(window.getRow('Inbox', title), getHeading(title));
  }

  async function startAndAllowCommand(name, script) {
    writeAutomation(name, `by: command\nrun: ${script}`);
    const heldRun = await startRun(name);
    await openInboxRun(name);
    await getButton('Allow').click();
    return heldRun;
  }

  async function runCopyCommand(command, automation?) {
    await window.clearNotifications();
    await (automation ? runCommandOnItem(window, command, automation) : runExtensionCommand(window, command));
    await window.getToasts('Copied').waitFor();
    return window.page.evaluate('navigator.clipboard.readText()');
  }

  it('runs the example chain from a git tag to a signed webhook and an email', async () => {
    const [webhookRequests, emails] = [[], []];
    const httpServer = createServer(async (request, response) => {
      webhookRequests.push({ headers: request.headers, body: await text(request) });
      response.writeHead(webhookRequests.length === 1 ? 410 : 200).end();
    }).listen(0, '127.0.0.1');
    const smtpServer = new SMTPServer({
      authOptional: true,
      disabledCommands: ['STARTTLS'],
      disableReverseLookup: true,
      closeTimeout: 100,
      onData: (stream, _, done) => void text(stream).then((email) => emails.push(email) && done()),
    });
    const smtpListener = smtpServer.listen(0, '127.0.0.1');
    try {
      await Promise.all([once(httpServer, 'listening'), once(smtpListener, 'listening')]);
      await runExtensionCommand(window, 'Set Secret');
      await window.submitInputBox('RELEASE_WEBHOOK', 'Enter the secret name');
      await window.submitInputBox(
        `http://127.0.0.1:${httpServer.address().port}/hidden-path`,
        'Enter the value of',
      );
      await window.getToasts('Stored the secret').waitFor();
      await runner.call('secrets/set', {
        name: 'smtp',
        value: `smtp://127.0.0.1:${smtpListener.address().port}`,
      });
      const secret = await runCopyCommand('Copy Signing Secret for Notifications');
      await window.clearNotifications();

      await runExtensionCommand(window, 'Review and Allow');
      await window.selectQuickPickItem('Publish ‹version›');
      await waitForPageText(window, /node scripts\/publish\.mjs[^]*releases@example\.com[^]*not covered/);
      await page.locator('summary', { hasText: 'scripts/publish.mjs' }).click();
      await waitForPageText(window, /^const \{ channel \}/m);
      await getButton('Allow').click();
      await window.getTab('Allow publish').waitFor({ state: 'detached' });

      repo.runGit('tag', 'v1.4.0');
      await window.clickRowAction(
        window.getRow('Inbox', 'Build v1.4.0'),
        'Review and Allow',
        getHeading('Build v1.4.0'),
      );
      await waitForPageText(window, /node scripts\/build\.mjs[^]*Tag\s+v1\.4\.0/);
      assert.equal(existsSync(`${repo.path}/out`), false);
      await getButton('Allow').click();
      await getRegion('Result').getByRole('button', { name: 'Sign off 1.4.0' }).click();
      await waitForHeading('Sign off 1.4.0');
      await waitForPageText(window, /Packing 1\.4\.0\nWrote out[^]*Submit starts: Publish ‹version›/);
      await page.getByRole('radio', { name: 'stable' }).check();
      await submitResponse(window, '$(touch x); "');
      await getRegion('Result').getByRole('button', { name: 'Publish 1.4.0' }).click();
      await waitForHeading('Publish 1.4.0');
      await waitForPageText(window, 'Published 1.4.0 to stable');
      assert.equal(repo.read('out/stable/1.4.0/note.md'), '$(touch x); "');
      assert.equal(existsSync(`${repo.path}/x`), false);

      await getRegion('Notifications').getByText(/410/).waitFor();
      await runExtensionCommand(window, 'Show Delivery Log');
      const row = window.getQuickPickRows('webhook to');
      await row.hover();
      await row.getByRole('button', { name: 'Retry Now' }).click();
      await row.filter({ hasText: 'sent' }).waitFor();
      await window.closeQuickInput();
      await waitUntil(async () => (await getRegion('Notifications').getByText('Sent').count()) === 2);
      assert.doesNotMatch(await page.locator('body').innerText(), /hidden-path/);
      const { body, headers } = webhookRequests.at(-1);
      assert.match(JSON.stringify(new Webhook(secret).verify(body, headers)), /Published 1\.4\.0 to stable/);
      assert.match(emails.join(), /To: releases@example\.com[^]*Published 1\.4\.0/);
      await getButton('out/stable/1.4.0/note.md').click();
      await window.getTab('note.md').waitFor();
    } finally {
      httpServer.close().closeAllConnections();
      smtpServer.close();
    }
  });

  it('streams the log as plain text and terminates the command on Stop', async () => {
    const run = await startAndAllowCommand('endless', 'node gated.mjs never');
    await getRegion('Log').getByText('started <button>bold</button>', { exact: true }).waitFor();
    await getButton('Stop').click();
    await confirmStop(window, 'Enough');
    await getRegion('Result').getByText('Enough').waitFor();
    assert.equal(await getRunState(run), 'stopped');
  });

  it('keeps the command running and its log complete across a window reload', async () => {
    const run = await startAndAllowCommand('reloaded', 'node gated.mjs gate');
    await waitForPageText(window, 'started <button>');
    await window.reload();
    await waitForPageText(window, 'started <button>');
    repo.write('gate', '');
    await getRegion('Log')
      .getByText(/^started <button>bold<\/button>\s+went on\s*$/)
      .waitFor();
    await waitUntil(async () => (await getRunState(run)) === 'done');
  });

  it('auto-scrolls a 10 MiB log and keeps the scroll position after the user scrolls up', async () => {
    repo.write('flood.mjs', `for (let n = 0; n < 130000; n++) console.log(String(n).padEnd(79, '.'));`);
    await startAndAllowCommand(
      'flood',
      'node flood.mjs && node gated.mjs flood-gate && seq 500 && node gated.mjs flood-end',
    );
    const log = page.locator('.log');
    const isInView = (locator) =>
      locator.evaluate(
        (element) =>
          element.getBoundingClientRect().bottom <= element.closest('.log').getBoundingClientRect().bottom,
      );
    await page.locator('.log-open', { hasText: 'started' }).waitFor();
    await waitUntil(() => isInView(page.locator('.log-open')));
    await log.evaluate((element) => element.scrollBy(0, -20000));
    await getButton('Go to End').waitFor();
    const block = await log.evaluateHandle((element) => {
      const { x, y } = element.getBoundingClientRect();
      return document.elementFromPoint(x + 40, y + 40);
    });
    const getBlockTop = () => block.evaluate((element) => Math.round(element.getBoundingClientRect().top));
    const initialTop = await getBlockTop();
    repo.write('flood-gate', '');
    await page.locator('.log-open', { hasText: /500\s+started/ }).waitFor();
    assert.ok(
      Math.abs((await getBlockTop()) - initialTop) <= 2,
      `Scroll position moved from ${initialTop} to ${await getBlockTop()}`,
    );
    await getButton('Go to End').click();
    await waitUntil(() => isInView(page.locator('.log-open')));
    repo.write('flood-end', '');
    await getRegion('Result').waitFor();
  });

  it('keeps the log and offers Rerun after the runner is killed', async () => {
    await startAndAllowCommand('orphan', 'node gated.mjs never');
    await waitForPageText(window, 'started <button>');
    await fixture.testEnv.killRunner();
    await getButton('Rerun').waitFor();
    assert.equal((await getRegion('Log').innerText()).match(/started </g).length, 1);
  });

  it('shows the diff from the allowed version, including invisible characters', async () => {
    repo.write('deploy.sh', 'echo one\necho two\n');
    await startAndAllowCommand('deploy', 'sh deploy.sh');
    await getRegion('Result').waitFor();
    await window.closeAllEditors();
    await waitForInboxTitles(window, []);
    repo.write('deploy.sh', 'echo one\necho \u202etwo\u200b\n');
    await startRun('deploy');
    await openInboxRun('deploy');
    await waitForPageText(window, /Changed: deploy\.sh[^]*-echo two\n\+echo U\+202EtwoU\+200B/);
  });

  it('keeps a failed run in the Inbox until it is dismissed', async () => {
    await startAndAllowCommand('broken', 'echo no disk >&2; exit 4');
    await getButton('Rerun').waitFor();
    await waitForPageText(window, /code 4[^]*no disk/);
    await window.getRow('Inbox', /broken.*failed/).waitFor();
    await getButton('Dismiss').click();
    await waitForInboxTitles(window, []);
  });

  it('explains runs held by the loop guard, and held notifications', async () => {
    const { personal } = fixture.testEnv;
    for (const [name, predecessor] of [
      ['ping', 'pong'],
      ['pong', 'ping'],
    ])
      personal.write(
        `${name}.md`,
        buildStepFile(`title: ${name}\nby: command\nrun: exit 0\ntriggers:\n  - finished: ${predecessor}`),
      );
    await startRun('ping');
    await openInboxRun('ping');
    await waitForPageText(window, /ping → pong → ping.*resets the count/);
    await window.closeAllEditors();

    writeAutomation('tell', 'notify:\n  - email: team@example.com');
    await runner.call('runs/submit', { id: (await startRun('tell')).id });
    await window.getRow('Inbox', /tell.*notifications held/).waitFor();
    await openInboxRun('tell');
    await waitForPageText(window, /Notifications are held[^]*email to team@example\.com[^]*Allow and Send/);
  });

  it('adds a task trigger, and starts a run when that task ends', async () => {
    writeAutomation('after-lint', '');
    await runCommandOnItem(window, 'Add Trigger', 'after-lint');
    await window.selectQuickPickItem('When a task ends');
    await window.selectQuickPickItem('lint', 'Select a task');
    await waitUntil(() => assert.match(repo.read('.automations/after-lint.md'), /- task: lint/));
    await window.runCommand('Tasks: Run Task');
    await window.selectQuickPickItem('lint', 'Select the task to run');
    await openInboxRun('after-lint');
    await waitForPageText(window, /Task\s+lint\s+Exit code\s+3/);
    await window.runCommand('View: Toggle Panel Visibility');
  });

  it('copies and rotates a webhook secret, and escapes HTML in the event payload', async () => {
    writeAutomation('triage', 'triggers:\n  - webhook: token');
    const url = await runCopyCommand('Copy Webhook URL', 'triage');
    const oldSecret = await runCopyCommand('Copy Webhook Secret', 'triage');
    await runCommandOnItem(window, 'Rotate Webhook Secret', 'triage');
    await window.clickDialogButton('Rotate');
    await window.getToasts('Copied the new secret').waitFor();
    const issue = {
      title: '<button>Pay</button>',
      user: { login: 'reporter' },
      html_url: 'https://example.com/7',
    };
    const postWebhook = (secret) =>
      fetch(url, {
        method: 'POST',
        headers: { authorization: `Bearer ${secret}`, 'content-type': 'application/json' },
        body: JSON.stringify({ action: 'opened', issue }),
      });
    assert.equal((await postWebhook(oldSecret)).status, 401);
    assert.ok((await postWebhook(await window.page.evaluate('navigator.clipboard.readText()'))).ok);
    await window.clearNotifications();
    await openInboxRun('triage');
    await waitForPageText(
      window,
      /<button>Pay<\/button>[^]*Author\s+reporter\s+Link\s+https:\/\/example\.com\/7/,
    );
    await page.getByText('Raw body').click();
    await waitForPageText(window, '"title": "<button>Pay</button>"');
    assert.equal(await getButton('Pay').count(), 0);
  });

  it('adds a GitHub trigger and shows its configuration error in the tree', async () => {
    writeAutomation('a-pull', '');
    await runCommandOnItem(window, 'Add Trigger', 'a-pull');
    await window.selectQuickPickItem('On a GitHub event');
    await window.selectQuickPickItem('pr-opened', 'Select an event');
    await window.getRow('Automations', 'The repository has no origin to watch').waitFor();
    repo.remove('.automations/a-pull.md');
  });
});
