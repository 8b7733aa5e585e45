import assert from 'node:assert/strict';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import type { EditorWindow } from '../support/editor.ts';
import { startPostgres } from '../support/postgres.ts';
import { createTeam } from '../support/team.ts';
import { createTestEnvironment, waitUntil } from '../support/test-environment.ts';
import {
  buildStepFile,
  openInboxRow,
  runCommandOnItem,
  runExtensionCommand,
  startRunFromPalette,
  submitResponse,
  useEditor,
  waitForInboxTitles,
  waitForPageText,
} from './helpers.ts';

const [ADMIN, REVIEWER] = ['admin@example.com', 'reviewer@example.com'];
const DRAFT = 'Checked against the changelog.';

const files = {
  '.automations/notes.md': buildStepFile('title: Write the notes'),
  '.automations/sign-off.md': buildStepFile(
    `title: Sign off\nby: reviewer\nassignees: [${REVIEWER}]\nself-approval: true\ntriggers:\n  - finished: notes`,
  ),
  '.automations/announce.md': buildStepFile('title: Announce\ntriggers:\n  - finished: sign-off'),
};

/** Starts a TCP proxy that acts as the load balancer. New connections go to its current `port`. */
async function startProxy(port: number) {
  const server = createServer((client) => {
    const replica = connect(proxy.port, '127.0.0.1');
    for (const [source, destination] of [
      [client, replica],
      [replica, client],
    ]) {
      source.pipe(destination);
      source.on('error', () => destination.destroy()).on('close', () => destination.destroy());
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const proxy = {
    port,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close(),
  };
  return proxy;
}

const getButton = (window: EditorWindow, name: string) =>
  window.getWebview().getByRole('button', { name, exact: true });
const getNoteBox = (window: EditorWindow) => window.getWebview().getByRole('textbox', { name: /^Note/ });

/** Finds and reads the row in a single `evaluate` call, because the tree recycles row elements on redraw. */
const waitForRowActions = (window: EditorWindow, view: string, text: string, expected: string[]) =>
  waitUntil(async () => {
    const actionLabels = await window.getView(view).evaluate((pane, rowText) => {
      const row = [...pane.querySelectorAll('[role=treeitem]')].find((element) =>
        element.textContent.includes(rowText),
      );
      return row && [...row.querySelectorAll('.actions [role=button]')].map((element) => element.ariaLabel);
    }, text);
    assert.deepEqual(actionLabels, expected);
  });

describe('team server in the editor', function () {
  const fixture = useEditor(this);
  const cleanups = [];
  let firstReplica, secondReplica, proxy, tokens, admin: EditorWindow, reviewer: EditorWindow;

  async function openMemberWindow(email: string) {
    const testEnv = createTestEnvironment();
    cleanups.push(() => testEnv.close());
    const repo = testEnv.createRepository('app', {
      files,
      email,
      origin: 'https://example.com/acme/app.git',
    });
    await testEnv.connect(repo).call('preferences/set', { muted: true });
    const window = await fixture.editor.open(repo.path, testEnv);
    await window.openActivity();
    return window;
  }

  async function connectWithToken(window: EditorWindow, token: string) {
    await runExtensionCommand(window, 'Connect to Team Server');
    await window.submitInputBox(proxy.url, 'Enter the team server URL');
    await window.getQuickInput('Enter your token').locator('input[type=password]').waitFor();
    await window.submitInputBox(token, 'Enter your token');
  }

  before(async () => {
    const postgres = await startPostgres();
    cleanups.push(() => postgres.close());
    const team = createTeam(fixture.testEnv, await postgres.createDatabase());
    tokens = [await team.addMember(ADMIN, 'acme/app', '--admin'), await team.addMember(REVIEWER)];
    [firstReplica, secondReplica] = [await team.startReplica(), await team.startReplica()];
    proxy = await startProxy(firstReplica.port);
    cleanups.push(proxy.close);
    admin = await openMemberWindow(ADMIN);
    reviewer = await openMemberWindow(REVIEWER);
  });

  after(async () => {
    for (const cleanup of cleanups.toReversed()) await cleanup();
  });

  it('connects each member to a different replica and lets only the admin push', async () => {
    await connectWithToken(reviewer, 'wrong');
    await reviewer.getToasts('rejected the token').waitFor();
    await connectWithToken(reviewer, tokens[1]);
    await reviewer.getRow('Automations', 'Nothing has been pushed yet').waitFor();
    proxy.port = secondReplica.port;
    await connectWithToken(admin, tokens[0]);
    await admin.getToasts(`Connected as ${ADMIN}`).waitFor();

    await runExtensionCommand(admin, 'Push Automations');
    await admin.clickDialogButton('Push');
    await admin.getToasts('Pushed 3 automations').waitFor();
    await reviewer.getRow('Automations', 'Edits take effect on push').waitFor();
    await waitForRowActions(admin, 'Automations', 'acme/app', ['Push Automations']);
    await waitForRowActions(reviewer, 'Automations', 'acme/app', []);
    for (const window of [admin, reviewer]) await window.clearNotifications();
  });

  it('lets another member claim, release, receive by hand-over and submit a run', async () => {
    await startRunFromPalette(admin, 'Write the notes');
    await openInboxRow(reviewer, 'Write the notes', /Write the notes.*unassigned/);
    await getButton(reviewer, 'Claim').click();
    await waitForPageText(admin, `Claimed by ${REVIEWER}`);
    assert.equal(await getButton(reviewer, 'Stop').count(), 0);
    await waitForRowActions(reviewer, 'Inbox', 'assigned to you', ['Snooze Run']);

    await getButton(reviewer, 'Release').click();
    await waitForPageText(admin, 'Unassigned');
    await getButton(admin, 'Hand Over').click();
    await admin.selectQuickPickItem(REVIEWER, 'Select a team member');
    await admin.submitInputBox('Away today.', 'Note for');
    await waitForPageText(reviewer, /Claimed by you[^]*Away today/);
    await submitResponse(reviewer, 'Exports are faster.');
    await waitForInboxTitles(admin, ['Sign off']);
  });

  it('hides review actions from an admin who is not an assignee', async () => {
    await openInboxRow(admin, 'Sign off', `assigned to ${REVIEWER}`);
    await waitForPageText(admin, `Only ${REVIEWER} can answer this`);
    for (const name of ['Approve', 'Send Back', 'Reject', 'Claim', 'Hand Over'])
      assert.equal(await getButton(admin, name).count(), 0, name);
    await waitForRowActions(admin, 'Inbox', 'Sign off', ['Snooze Run', 'Stop Run']);
    assert.equal(
      await admin
        .getWebview()
        .getByText(/Run ".*" not found/)
        .count(),
      0,
    );
    await getButton(admin, 'Show Chain').click();
    await admin.getTab(/Chain/).waitFor();
    await waitForPageText(admin, `Assigned to ${REVIEWER}`);
  });

  it('shows the offline state when the replica is killed, and keeps the draft on reconnect', async () => {
    await openInboxRow(reviewer, 'Sign off', /Sign off.*assigned to you/);
    await getNoteBox(reviewer).fill(DRAFT);
    proxy.port = firstReplica.port;
    firstReplica.child.kill('SIGKILL');
    await reviewer.getStatusBarItems().filter({ hasText: 'offline' }).waitFor();
    await reviewer
      .getView('Inbox')
      .getByText(/^Offline\./)
      .waitFor();
    await waitForPageText(reviewer, 'Offline.');
    await waitForInboxTitles(reviewer, ['Sign off']);
    await getNoteBox(reviewer).fill(`${DRAFT} Typed offline.`);
    await getButton(reviewer, 'Approve').click();
    await reviewer.getWebview().locator('.action-bar').getByRole('alert').waitFor();

    proxy.port = secondReplica.port;
    await reviewer.getStatusBarItems().filter({ hasText: 'Your turn: 1' }).waitFor();
    await reviewer
      .getWebview()
      .getByText(/^Offline\./)
      .waitFor({ state: 'detached' });
    assert.equal(await getNoteBox(reviewer).inputValue(), `${DRAFT} Typed offline.`);
    await getButton(reviewer, 'Approve').click();
    await waitForInboxTitles(admin, ['Announce']);
    await runCommandOnItem(admin, 'Open Run', 'Sign off');
    await waitForPageText(admin, `${DRAFT} Typed offline.`);
  });

  it('removes team runs from the Inbox on disconnect', async () => {
    await waitForInboxTitles(reviewer, ['Announce']);
    await runExtensionCommand(reviewer, 'Disconnect from Team Server');
    await reviewer.clickDialogButton('Disconnect');
    await waitForInboxTitles(reviewer, []);
  });
});
