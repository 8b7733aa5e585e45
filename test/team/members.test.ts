import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createMachines, postMethod } from '../support/members.ts';
import { startPostgres } from '../support/postgres.ts';
import { buildStepFile, buildSuccessorFile, expectCliError, summarizeRuns } from '../support/scenario.ts';
import { createTeam } from '../support/team.ts';
import { waitUntil } from '../support/test-environment.ts';

const AUTOMATIONS = {
  open: 'Anyone may.',
  named: buildStepFile('assignees: [reviewer@example.com]'),
  owned: buildStepFile('owner: reviewer@example.com'),
  draft: 'Draft it.',
  review: buildStepFile('by: reviewer\nassignees: [reviewer@example.com]\ntriggers: { finished: draft }'),
  own: 'Draft it.',
  other: buildStepFile(
    'by: reviewer\nassignees: [lead@example.com, reviewer@example.com]\nself-approval: false\ntriggers: { finished: own }',
  ),
  unjudged: 'Draft it.',
  nameless: buildStepFile('by: reviewer\ntriggers: { finished: unjudged }'),
  build: buildStepFile(`by: command\nrun: >-\n  echo '{"branch":"work"}' > "$YOURTURN_OUTPUT"`),
  inspect: buildSuccessorFile('build'),
  crash: buildStepFile('by: command\nrun: exit 1'),
  mend: buildStepFile('triggers: { failed: crash }'),
};

describe('team members', function () {
  this.timeout(120_000);
  const machines = createMachines();
  let postgres, team, replica, checkout, lead, reviewer, leadToken;

  const startRun = async (automation) =>
    (await postMethod(replica.url, leadToken, 'runs/start', { scope: 'acme/app', automation })).body.id;
  const startReview = async () =>
    (
      await postMethod(replica.url, leadToken, 'runs/submit', {
        id: await startRun('draft'),
        response: 'Drafted.',
      })
    ).body.started[0].id;
  const expectFailure = ({ testEnv, repo }, code, ...args) => expectCliError(testEnv, repo, code, ...args);

  before(async () => {
    postgres = await startPostgres();
    const server = machines.createWithCheckout({});
    checkout = server.repo;
    team = createTeam(server.testEnv, await postgres.createDatabase());
    leadToken = await team.addMember('lead@example.com', 'acme/app', '--admin');
    const reviewerToken = await team.addMember('reviewer@example.com');
    replica = await team.startReplica({ flags: ['--checkout', checkout.path] });
    [lead, reviewer] = [machines.createWithCheckout(AUTOMATIONS), machines.createWithCheckout(AUTOMATIONS)];
    await Promise.all([lead.connect(replica.url, leadToken), reviewer.connect(replica.url, reviewerToken)]);
    await lead.runCliJson('push');
  });

  after(async () => {
    await machines.close();
    postgres?.close();
  });

  for (const [role, automation, command, code] of [
    ['member', 'open', 'submit', 0],
    ['admin', 'named', 'submit', 4],
    ['member', 'named', 'submit', 0],
    ['admin', 'review', 'approve', 4],
    ['admin', 'review', 'reject', 4],
    ['member', 'review', 'approve', 0],
    ['member', 'named', 'stop', 4],
    ['member', 'owned', 'stop', 0],
    ['admin', 'owned', 'stop', 0],
  ] as const)
    it(`${code ? 'rejects' : 'accepts'} the ${role}'s ${command} of "${automation}"`, async () => {
      const id = await (automation === 'review' ? startReview() : startRun(automation));
      const result = await (role === 'admin' ? lead : reviewer).runCli(command, id, '-m', 'Mine.');
      assert.equal(result.code, code, result.stderr);
    });

  it('does not start a chain whose review has no assignees, and forbids pause and push for members', async () => {
    assert.match((await lead.runCli('run', 'unjudged')).stderr, /"nameless" has no assignees/);
    await expectFailure(reviewer, 4, 'pause', 'open');
    await expectFailure(reviewer, 4, 'push');
  });

  it('records a claim and a hand-over in the timeline', async () => {
    const id = await startRun('named');
    await expectFailure(lead, 4, 'claim', id);
    assert.equal((await reviewer.runCliJson('claim', id)).holder, 'reviewer@example.com');
    await expectFailure(reviewer, 2, 'hand-over', id, 'stranger@example.com');
    await reviewer.runCliJson('hand-over', id, 'Lead@example.com', '-m', 'Away today.');
    await expectFailure(reviewer, 3, 'claim', id);
    await lead.runCliJson('submit', id, '-m', 'Covered.');
    assert.match((await reviewer.runCli('show', id)).stdout, /claimed[^]*handed over[^]*Away today\./i);
  });

  it('sets `mayAnswer` on each inbox row to match the enforced permission', async () => {
    const [{ id }] = (await lead.runCliJson('submit', await startRun('own'))).started;
    const claimedId = await startRun('open');
    await reviewer.runCliJson('claim', claimedId);
    const getAnswerPermissions = async ({ runCliJson }) => {
      const inbox = await runCliJson('inbox');
      return [id, claimedId].map((runId) => inbox.find((row) => row.id === runId).team.mayAnswer);
    };
    assert.deepEqual(await Promise.all([lead, reviewer].map(getAnswerPermissions)), [
      [false, true],
      [true, true],
    ]);
    await expectFailure(lead, 4, 'approve', id);
    await reviewer.runCliJson('approve', id);
    await lead.runCliJson('submit', claimedId);
  });

  it('lets a member rerun a failed run only if that stops no other run, and sets `mayRerun`', async () => {
    const id = await startRun('crash');
    await expectFailure(lead, 1, 'wait', id);
    const canRerun = async ({ runCliJson }) =>
      (await runCliJson('inbox')).find((row) => row.id === id).team.mayRerun;
    assert.deepEqual(await Promise.all([lead, reviewer].map(canRerun)), [true, false]);
    await expectFailure(reviewer, 4, 'rerun', id);
    await lead.runCliJson('submit', (await lead.runCliJson('runs', 'mend'))[0].id);
    assert.equal(await canRerun(reviewer), true);
    await expectFailure(reviewer, 1, 'wait', (await reviewer.runCliJson('rerun', id)).id);
  });

  it('rejects an id prefix that matches both a local run and a team run', async () => {
    reviewer.testEnv.personal.write('errand.md', 'Run it.');
    const { id } = await reviewer.runCliJson('run', 'errand');
    while (!(await startRun('owned')).startsWith(id[0]));
    assert.match((await expectFailure(reviewer, 2, 'submit', id[0])).message, /prefix .* is ambiguous/);
    assert.equal((await reviewer.runCliJson('submit', id.slice(0, -1))).run.id, id);
    await reviewer.runCliJson('stop', await startRun('owned'), '--all');
    reviewer.testEnv.personal.remove('errand.md');
  });

  it('omits the team server warning in a connected repository', async () => {
    assert.match((await machines.createWithCheckout(AUTOMATIONS).runCli('check')).stdout, /team server/);
    assert.doesNotMatch((await lead.runCli('check')).stdout, /team server/);
    const { code, stderr } = await lead.runCli('run', 'named');
    assert.deepEqual([code, stderr], [0, '']);
  });

  it('runs only personal automations on the local runner', async () => {
    const changedStep = buildStepFile('triggers: [{ changed: "*.txt" }]');
    lead.testEnv.personal.write('mine.md', changedStep);
    lead.repo.write('.automations/theirs.md', changedStep);
    const connection = lead.testEnv.connect(lead.repo);
    await connection.call('session/watch', {});
    await waitUntil(async () => {
      lead.repo.write('note.txt', String(Math.random()));
      // The trigger has a 500 ms debounce.
      await sleep(600);
      return (await lead.runCliJson('runs', 'mine')).length > 0;
    });
    await lead.runCliJson('run', 'open');
    const { runs } = await lead.runCliJson('export');
    assert.deepEqual([...new Set(runs.map((run) => run.name ?? run.automation))], ['mine']);
    lead.testEnv.personal.remove('mine.md');
  });

  it("shows a run's branch from the member's checkout once it is fetched", async () => {
    checkout.runGit('fetch', lead.repo.path, 'main');
    checkout.runGit('checkout', '-b', 'work', 'FETCH_HEAD');
    checkout.write('work.md', 'One line.\n');
    checkout.runGit('add', '--all');
    checkout.runGit('commit', '--message=Work');
    await lead.runCliJson('wait', await startRun('build'));
    const [{ id }] = await lead.runCliJson('runs', 'inspect');
    const connection = lead.testEnv.connect(lead.repo);
    for (const method of ['runs/changes', 'runs/worktree'])
      await assert.rejects(connection.call(method, { id }), /Fetch the branch work first/);

    lead.repo.runGit('fetch', checkout.path, 'work:refs/remotes/origin/work');
    const { files } = await connection.call('runs/changes', { id });
    assert.deepEqual(
      files.map((file) => [file.path, file.added]),
      [['work.md', 1]],
    );
    const worktree = await connection.call('runs/worktree', { id });
    assert.equal(readFileSync(path.join(worktree.path, 'work.md'), 'utf8'), 'One line.\n');
    assert.equal(await connection.call('runs/changes', { id: await startRun('open') }), null);
  });

  it('imports local history into the server idempotently, and only for an admin', async () => {
    const laptop = machines.createWithCheckout(AUTOMATIONS);
    const { id } = await laptop.runCliJson('run', 'open');
    await laptop.runCliJson('submit', id, '-m', 'From before.');
    const file = path.join(laptop.testEnv.root, 'history.json');
    await laptop.runCliJson('export', file);
    await expectFailure(reviewer, 4, 'import', file, '--team');
    assert.deepEqual(await lead.runCliJson('import', file, '--team'), { runs: 1, skipped: 0 });
    assert.deepEqual(await lead.runCliJson('import', file, '--team'), { runs: 0, skipped: 1 });
    assert.equal((await reviewer.runCliJson('show', id)).summary, 'From before.');
  });

  it('denies access to a removed member, and lets an admin answer their review', async () => {
    const id = await startReview();
    await team.runMemberCommand('remove', 'reviewer@example.com', '--repository', 'acme/app');
    await waitUntil(() => expectFailure(reviewer, 4, 'show', id));
    await expectFailure(reviewer, 4, 'approve', id);
    assert.equal((await lead.runCliJson('approve', id)).run.answeredBy.name, 'lead@example.com');
  });

  it('reports an offline server, saves the unsent answer, and still runs personal automations', async () => {
    const id = await startRun('open');
    lead.testEnv.personal.write('errand.md', 'Run it.');
    replica.child.kill('SIGKILL');
    await replica.exited;

    const personalRun = await lead.runCliJson('run', 'errand');
    const inbox = await lead.runCli('inbox');
    assert.match(inbox.stderr, /^Offline: /);
    assert.ok(inbox.stdout.includes(personalRun.id));
    assert.deepEqual(summarizeRuns([(await lead.runCliJson('submit', personalRun.id, '-m', 'Ran.')).run]), [
      'errand done',
    ]);
    await expectFailure(lead, 1, 'run', 'open');
    const { message } = await expectFailure(lead, 1, 'submit', id, '-m', 'Hard-won words.');
    const savedAnswerPath = /saved in (.+)/.exec(message)![1]!;
    assert.equal(readFileSync(savedAnswerPath, 'utf8'), 'Hard-won words.');

    await team.startReplica({ port: replica.port });
    assert.equal((await lead.runCliJson('submit', id, '-F', savedAnswerPath)).run.summary, 'Hard-won words.');
  });
});
