import assert from 'node:assert/strict';
import path from 'node:path';
import {
  buildTriggeredStep,
  createWatchedProject,
  waitForEvents,
  waitForHeldRun,
} from '../support/events.ts';
import { createTestEnvironment } from '../support/test-environment.ts';

describe('git trigger', () => {
  let testEnv;
  beforeEach(() => (testEnv = createTestEnvironment()));
  afterEach(() => testEnv.close());
  const createCommit = (repo, message) => repo.runGit('commit', '--allow-empty', '--message', message);
  const waitForEventValues = async (repo, name, count, key) =>
    (await waitForEvents(testEnv, repo, name, count)).map((event) => event[key]);

  it('fires for matching commits, checkouts, merges and tags', async () => {
    const { repo } = await createWatchedProject(testEnv, {
      commit: buildTriggeredStep('git: commit, match: "feature/*"'),
      checkout: buildTriggeredStep('git: checkout'),
      merge: buildTriggeredStep('git: [merge, commit], match: main'),
      tag: buildTriggeredStep('git: tag, match: "**/v*"'),
    });
    repo.runGit('switch', '--create', 'feature/a');
    createCommit(repo, 'Add a\n\nBecause.');
    const sha = repo.runGit('rev-parse', 'HEAD');
    repo.runGit('switch', 'main');
    repo.runGit('merge', '--no-ff', '--message=Take a', 'feature/a');
    repo.runGit('tag', 'other');
    repo.runGit('tag', '--message=First', 'app/v1');
    repo.runGit('pack-refs', '--all');
    assert.deepEqual(await waitForEventValues(repo, 'tag', 1, 'message'), ['First']);
    assert.deepEqual(await waitForEvents(testEnv, repo, 'commit', 1), [
      {
        event: 'commit',
        sha,
        branch: 'feature/a',
        title: 'Add a',
        message: 'Add a\n\nBecause.',
        author: 'Developer',
        email: 'developer@example.com',
        repository: 'app',
        folder: repo.path,
      },
    ]);
    assert.deepEqual(await waitForEventValues(repo, 'checkout', 2, 'branch'), ['feature/a', 'main']);
    assert.deepEqual(await waitForEventValues(repo, 'merge', 1, 'title'), ['Take a']);
    repo.runGit('tag', '--delete', 'app/v1');
    repo.runGit('tag', 'app/v2');
    assert.deepEqual(await waitForEventValues(repo, 'tag', 2, 'tag'), ['app/v1', 'app/v2']);
  });

  it("fires for a repository's first commit", async () => {
    const repo = testEnv.createRepository('new', {
      git: false,
      files: { '.automations/step.md': buildTriggeredStep('git: commit') },
    });
    repo.runGit('init');
    await testEnv.connect(repo).call('automations/list', { folders: [repo.path] });
    repo.runGit(
      '-c',
      'user.name=Me',
      '-c',
      'user.email=me@example.com',
      'commit',
      '--allow-empty',
      '-m',
      'First',
    );
    assert.equal((await waitForEvents(testEnv, repo, 'step', 1))[0].title, 'First');
  });

  it('fires a tag once, in the worktree at its commit, and ignores agent worktrees', async () => {
    const { repo } = await createWatchedProject(testEnv, { step: buildTriggeredStep('git: [tag, commit]') });
    const [userWorktree, agentWorktree] = [
      testEnv.getDirectory('second'),
      testEnv.getDirectory('home/worktrees/one'),
    ];
    for (const worktree of [userWorktree, agentWorktree]) {
      repo.runGit('worktree', 'add', '-b', path.basename(worktree.path), worktree.path);
      await testEnv.runCliJson(worktree, 'list');
    }
    createCommit(agentWorktree, 'Unseen');
    createCommit(userWorktree, 'Seen');
    userWorktree.runGit('tag', 'v1');
    await waitForEvents(testEnv, repo, 'step', 2);
    createCommit(repo, 'Last');
    assert.deepEqual(await waitForEventValues(repo, 'step', 3, 'folder'), [
      userWorktree.path,
      userWorktree.path,
      repo.path,
    ]);
  });

  it('catches up with one run after downtime, and skips events during a pause', async () => {
    const { repo, connection } = await createWatchedProject(testEnv, {
      step: buildTriggeredStep('git: commit'),
    });
    connection.close();
    await testEnv.killRunner();
    for (const message of ['One', 'Two', 'Three']) createCommit(repo, message);
    assert.deepEqual(await waitForEventValues(repo, 'step', 1, 'missed'), [3]);
    await testEnv.runCliJson(repo, 'pause', 'step');
    await testEnv.killRunner();
    createCommit(repo, 'Paused');
    await testEnv.runCliJson(repo, 'resume', 'step');
    createCommit(repo, 'Resumed');
    assert.deepEqual(await waitForEventValues(repo, 'step', 2, 'title'), ['Three', 'Resumed']);
  });

  it('ignores old fetched tags, and events while the trigger was removed', async () => {
    const { repo } = await createWatchedProject(testEnv, { step: buildTriggeredStep('git: tag') });
    testEnv.env.GIT_COMMITTER_DATE = '2020-01-01T00:00:00Z';
    const oldRepo = testEnv.createRepository('old');
    oldRepo.runGit('tag', 'plain');
    oldRepo.runGit('tag', '--message=Old', 'annotated');
    delete testEnv.env.GIT_COMMITTER_DATE;
    repo.remove('.automations/step.md');
    await testEnv.runCliJson(repo, 'list');
    repo.runGit('tag', 'unheard');
    repo.runGit('restore', '.');
    await testEnv.runCliJson(repo, 'list');
    repo.runGit('fetch', '--tags', oldRepo.path);
    repo.runGit('tag', 'mine', 'plain');
    assert.deepEqual(await waitForEventValues(repo, 'step', 1, 'tag'), ['mine']);
  });

  it('holds a command that triggers itself by committing', async () => {
    const loop =
      '---\nby: command\nrun: git commit --allow-empty -m Again\ntriggers:\n  - git: commit\n---\n';
    const { repo } = await createWatchedProject(testEnv, { loop });
    await testEnv.runCliJson(repo, 'allow');
    createCommit(repo, 'Go');
    await waitForHeldRun(testEnv, repo);
    assert.equal((await testEnv.runCliJson(repo, 'runs')).length, 11);
  });
});

describe('task trigger', () => {
  let testEnv;
  beforeEach(() => (testEnv = createTestEnvironment()));
  afterEach(() => testEnv.close());

  it('fires once for a task of its own checkout, with the exit code', async () => {
    const { repo, connection } = await createWatchedProject(testEnv, {
      always: buildTriggeredStep('task: [build, "npm: build"]'),
      broken: buildTriggeredStep('task: "npm: build", if: "input.event.exitCode != 0"'),
    });
    const reportTaskEnd = async (cwd, labels, exitCode) =>
      (await connection.call('events/task', { cwd, labels, exitCode })).map((run) => run.automation);
    assert.deepEqual(await reportTaskEnd(repo.path, ['npm: build', 'build'], 0), ['always']);
    assert.deepEqual(await reportTaskEnd(path.join(repo.path, '.automations'), ['npm: build'], 2), [
      'always',
      'broken',
    ]);
    assert.deepEqual(await reportTaskEnd(repo.path, ['npm: test'], 1), []);
    assert.deepEqual(await reportTaskEnd(testEnv.createRepository('other').path, ['npm: build'], 1), []);
    assert.equal((await waitForEvents(testEnv, repo, 'broken', 1))[0].exitCode, 2);
  });
});
