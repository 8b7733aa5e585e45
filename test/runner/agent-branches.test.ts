import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { buildAutomationFile, createAllowedProject, installExecutable } from '../support/agents.ts';
import { createTestEnvironment, waitUntil } from '../support/test-environment.ts';

const WRITE_SCRIPT =
  'if grep -q "Say please"; then echo please >> note.txt; else echo hello > note.txt; fi; echo Written';
const buildAgentStep = (changes, script = WRITE_SCRIPT) =>
  buildAutomationFile({ title: 'Write a note', by: 'agent', changes, run: script });
const buildSuccessorStep = (name, frontMatter) =>
  buildAutomationFile({ triggers: [{ finished: name }], ...frontMatter });

describe('agents on branches', () => {
  let testEnv;
  beforeEach(() => (testEnv = createTestEnvironment()));
  afterEach(() => testEnv.close());

  const listWorktrees = () => readdirSync(path.join(testEnv.home, 'worktrees'));

  it("tests, sends back and approves a branch without modifying the user's working tree", async () => {
    const { repo, runner, runToEnd, waitForInboxRun, waitForRunEnd } = await createAllowedProject(testEnv, {
      write: buildAgentStep('branch'),
      test: buildSuccessorStep('write', { by: 'command', run: 'cat note.txt' }),
      review: buildSuccessorStep('test', { by: 'reviewer' }),
      ship: buildSuccessorStep('review', { by: 'command', run: 'git rev-parse HEAD' }),
    });
    repo.write('mine.txt', 'unsaved');
    const { branch } = await runToEnd('write');
    const firstReview = await waitForInboxRun();
    assert.deepEqual([firstReview.previous.summary, firstReview.previous.branch], ['hello', branch]);
    const { files } = await runner.call('runs/changes', { id: firstReview.id });
    assert.deepEqual(
      files.map((file) => [file.path, file.status]),
      [['note.txt', 'added']],
    );

    await testEnv.runCliJson(repo, 'send-back', firstReview.id, '-m', 'Say please');
    const secondReview = await waitForInboxRun();
    assert.deepEqual(
      [secondReview.round, secondReview.previous.summary, secondReview.previous.branch],
      [2, 'hello\nplease', branch],
    );

    const { started } = await testEnv.runCliJson(repo, 'approve', secondReview.id);
    const shipped = await waitForRunEnd(started[0].id);
    const tipCommit = repo.runGit('rev-parse', branch);
    assert.deepEqual([shipped.previous.commit, shipped.summary], [tipCommit, tipCommit]);
    await waitUntil(() => listWorktrees().length === 0);
    assert.equal(repo.runGit('log', '--format=%s', `main..${branch}`), 'Write a note\nWrite a note');
    assert.equal(repo.runGit('status', '--porcelain', '--branch'), '## main\n?? mine.txt');
  });

  it('fails a step when the branch moved after approval', async () => {
    const { repo, runToEnd, waitForInboxRun, waitForRunEnd } = await createAllowedProject(testEnv, {
      write: buildAgentStep('branch'),
      review: buildSuccessorStep('write', { by: 'reviewer' }),
      ready: buildSuccessorStep('review', { by: 'command', run: 'git commit --quiet --allow-empty -m Late' }),
      ship: buildSuccessorStep('ready', { by: 'command', run: 'echo shipped' }),
    });
    await runToEnd('write');
    const { started } = await testEnv.runCliJson(repo, 'approve', (await waitForInboxRun()).id);
    await waitForRunEnd(started[0].id);
    const [ship] = await testEnv.runCliJson(repo, 'runs', 'ship');
    assert.match((await waitForRunEnd(ship.id, 'failed')).reason, /has moved since/);
  });

  it('keeps a worktree that is open in a window, even before the window reconnects to a new runner', async () => {
    const { repo, runner, runToEnd } = await createAllowedProject(testEnv, {
      write: buildAgentStep('branch'),
      review: buildSuccessorStep('write', { by: 'reviewer' }),
    });
    await runToEnd('write');
    await runToEnd('write');
    const [keptWorktree, closedWorktree] = listWorktrees().map((name) => ({
      path: path.join(testEnv.home, 'worktrees', name),
    }));
    const connectWindow = async (directory) => {
      const window = testEnv.connect(directory, { via: 'editor', watch: { window: true } });
      await window.call('runs/inbox', {});
      return window;
    };
    const windows = await Promise.all([keptWorktree, closedWorktree].map(connectWindow));
    await runner.call('runs/stop', { id: (await runner.call('runs/inbox', {}))[0].id, all: true });
    for (const connection of [runner, ...windows]) connection.close();
    await testEnv.killRunner();
    await testEnv.runCliJson(repo, 'list');
    await connectWindow(keptWorktree);
    await waitUntil(() => assert.deepEqual(listWorktrees(), [path.basename(keptWorktree.path)]));
  }).timeout(60_000);

  it("keeps a worktree with uncommitted changes, and commits a failed agent's changes", async () => {
    const { repo, runToEnd, waitForInboxRun } = await createAllowedProject(testEnv, {
      write: buildAgentStep('branch'),
      review: buildSuccessorStep('write', { by: 'reviewer' }),
      broken: buildAgentStep('branch', 'echo half > half.txt; exit 1'),
    });
    await runToEnd('write');
    const review = await waitForInboxRun();
    const [keptWorktree] = listWorktrees();
    testEnv.getDirectory('home').write(`worktrees/${keptWorktree}/idea.txt`, 'mine');
    await testEnv.runCliJson(repo, 'reject', review.id, '-m', 'No');

    const { branch } = await runToEnd('broken', 'failed');
    await waitUntil(() => assert.deepEqual(listWorktrees(), [keptWorktree]));
    assert.ok(existsSync(path.join(testEnv.home, 'worktrees', keptWorktree, 'idea.txt')));
    assert.equal(repo.runGit('show', `${branch}:half.txt`), 'half');
  });

  describe('pull requests', () => {
    const PULL_REQUEST_URL = 'https://git.example.com/acme/app/pull/7';
    const MOCK_GH_SCRIPT = `cd "$(dirname "$0")"
      if [ "$2" = create ]; then echo "$* $(cat)" >> created; fi
      if [ -f created ]; then echo ${PULL_REQUEST_URL}; fi`;

    async function createProjectWithOrigin(automations, ghScript = MOCK_GH_SCRIPT) {
      installExecutable(testEnv, 'gh', ghScript);
      const fixture = await createAllowedProject(testEnv, automations);
      fixture.repo.runGit('init', '--bare', '../origin.git');
      fixture.repo.runGit('remote', 'add', 'origin', path.join(testEnv.root, 'origin.git'));
      return {
        ...fixture,
        getPushedCommits: () =>
          testEnv.getDirectory('origin.git').runGit('for-each-ref', '--format=%(objectname)'),
      };
    }

    it('opens one pull request, pushes later rounds to it, and opens none for a replay', async () => {
      const { repo, runner, runToEnd, waitForInboxRun, waitForRunEnd, getPushedCommits } =
        await createProjectWithOrigin({
          write: buildAgentStep('pull-request'),
          review: buildSuccessorStep('write', { by: 'reviewer' }),
        });
      const { id, branch, links } = await runToEnd('write');
      assert.deepEqual(links, [{ title: 'Pull request', url: PULL_REQUEST_URL }]);
      await runner.call('cases/save', { id, name: 'first' });
      await testEnv.runCliJson(repo, 'send-back', (await waitForInboxRun()).id, '-m', 'Say please');
      assert.deepEqual((await waitForInboxRun()).previous.links, links);

      const replay = await runner.call('cases/replay', {
        cwd: repo.path,
        automation: 'write',
        name: 'first',
      });
      assert.deepEqual((await waitForRunEnd(replay.id)).links, []);
      assert.equal(getPushedCommits(), repo.runGit('rev-parse', branch));
      assert.equal(
        testEnv.getDirectory('bin').read('created'),
        `pr create --head=${branch} --title=Write a note --body-file=- Written\n`,
      );
    });

    it('does not push without changes or while the agent waits for an answer', async () => {
      const { repo, runToEnd, startRun, waitForInboxRun, waitForRunEnd, getPushedCommits } =
        await createProjectWithOrigin({
          idle: buildAgentStep('pull-request', 'echo Fine as it is'),
          asks: buildAgentStep(
            'pull-request',
            'test -f note.txt || { echo hello > note.txt; yourturn ask --no-wait "Go on?"; }',
          ),
        });
      assert.deepEqual((await runToEnd('idle')).links, []);
      const id = await startRun('asks');
      const ask = await waitForInboxRun();
      await waitUntil(
        async () => (await testEnv.callRunner(repo, 'runs/get', { id })).reason === 'Waiting for an answer.',
      );
      assert.equal(getPushedCommits(), '');
      await testEnv.runCliJson(repo, 'submit', ask.id, '-m', 'Yes');
      assert.equal((await waitForRunEnd(id)).links[0].url, PULL_REQUEST_URL);
    });

    it('names the branch in the failure reason when gh fails', async () => {
      const { runToEnd } = await createProjectWithOrigin(
        { write: buildAgentStep('pull-request') },
        'echo "Run: gh auth login" >&2; exit 4',
      );
      const { reason, branch } = await runToEnd('write', 'failed');
      assert.match(reason, new RegExp(`The changes are on ${branch}.*gh auth login`));
    });
  });
});
