import assert from 'node:assert/strict';
import {
  buildStepFile,
  buildSuccessorFile,
  createProject,
  expectCliError,
  startAndSubmitRun,
  summarizeRuns,
  withTestEnvironment,
} from '../support/scenario.ts';

const LANE_AUTOMATIONS = {
  draft: 'Draft it.',
  legal: buildSuccessorFile('draft'),
  style: buildSuccessorFile('draft'),
  review: buildStepFile(`by: reviewer
triggers: { finished-all: [legal, style] }
send-back: { to: draft, limit: 1 }
destinations: [{ label: Ship, to: publish }, { label: Shelve, to: archive }]`),
  publish: buildSuccessorFile('review'),
  archive: buildSuccessorFile('review'),
};

const COMMIT_FRONT_MATTER = `by: command
run: >-
  git checkout -qB work $(git rev-parse -q --verify work) && file=$(git rev-list --count HEAD).txt &&
  echo text > $file && git add $file && git commit -qm Work && git checkout -q main &&
  echo '{"branch":"work"}' > "$YOURTURN_OUTPUT"`;

const getCliStdout = async (testEnv, repo, ...args) => (await testEnv.runCli(repo, ...args)).stdout;

/** Submits the draft run `id` and both lanes, and returns the review run. */
async function advanceToReview(connection, id, round) {
  const { started } = await connection.call('runs/submit', { id, response: `Draft ${round}` });
  const joinRuns = [];
  for (const lane of started) {
    const response = `${lane.automation} ${round}`;
    joinRuns.push(...(await connection.call('runs/submit', { id: lane.id, response })).started);
  }
  assert.deepEqual(summarizeRuns(joinRuns), ['review waiting']);
  return joinRuns[0];
}

describe('reviews from the CLI', () => {
  it(
    'joins two lanes, sends back, and approves to a destination in round 2',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', LANE_AUTOMATIONS);
      const connection = testEnv.connect(repo);
      const first = await advanceToReview(connection, (await testEnv.runCliJson(repo, 'run', 'draft')).id, 1);
      assert.match(
        await getCliStdout(testEnv, repo, 'show', first.id),
        /legal 1[^]*style 1[^]*Ship: publish[^]*Sent back 0\/1[^]*yourturn send-back/,
      );

      const [draft] = (await testEnv.runCliJson(repo, 'send-back', first.id, '-m', 'Too long.')).started;
      assert.match(
        await getCliStdout(testEnv, repo, 'show', draft.id),
        /Sent back by developer@example.com\n {2}Too long\./,
      );
      const second = await advanceToReview(connection, draft.id, 2);
      const { started } = await connection.call('runs/page', { id: first.id });
      assert.deepEqual(summarizeRuns(started), ['draft done']);
      const page = await getCliStdout(testEnv, repo, 'show', second.id);
      assert.match(page, /legal 2[^]*Round 1: sent-back[^]*Too long\.[^]*Sent back 1\/1/);
      assert.match(page, /yourturn send-back \w+ --to …/);

      await expectCliError(testEnv, repo, 2, 'approve', second.id);
      assert.match(
        await getCliStdout(testEnv, repo, 'approve', second.id, '--to', 'Ship'),
        /done \(approved\)[^]*waiting/,
      );
      const chain = await getCliStdout(testEnv, repo, 'chain', second.id);
      assert.match(chain, /^Chain \w+: open[^]*^draft [^]*Joins legal and style[^]*round 2/m);
      assert.match(chain, /^archive .*\n(?: .*\n)*? .*not-selected/m);
      assert.match(await getCliStdout(testEnv, repo, 'chain', 'draft'), /Chooses .*publish \(Ship\)/);
      assert.match(
        await getCliStdout(testEnv, repo, 'stats', 'review', '--days', '1'),
        /BY PEOPLE +SENT BACK.*\nreview +2 +1 +1 /,
      );
    }),
  );

  it(
    'returns the same errors as the editor for a stale round, a missing note and the send-back limit',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', LANE_AUTOMATIONS);
      const editor = testEnv.connect(repo, { via: 'editor' });
      async function expectSameError(exitCode, pattern, method, params, ...args) {
        const { message } = await editor.call(method, params).then(
          () => assert.fail(`Expected ${method} to fail.`),
          (error) => error,
        );
        assert.match(message, pattern);
        assert.equal(
          (await expectCliError(testEnv, repo, exitCode, ...args)).message.split('\n')[0],
          message,
        );
      }
      const { id } = await advanceToReview(editor, (await testEnv.runCliJson(repo, 'run', 'draft')).id, 1);
      await expectSameError(2, /Send back/, 'runs/sendBack', { id }, 'send-back', id);
      await expectSameError(2, /Reject/, 'runs/reject', { id }, 'reject', id);
      const { started } = await editor.call('runs/sendBack', { id, note: 'Again.' });
      const second = (await advanceToReview(editor, started[0].id, 2)).id;
      await expectSameError(
        3,
        /out of date/,
        'runs/approve',
        { id, to: 'Ship' },
        'approve',
        id,
        '--to',
        'Ship',
      );
      await expectSameError(
        3,
        /1\/1/,
        'runs/sendBack',
        { id: second, note: 'More.' },
        'send-back',
        second,
        '-m',
        'More.',
      );
      assert.match(await getCliStdout(testEnv, repo, 'reject', second, '-m', 'No.'), /rejected[^]*closed/);
    }),
  );

  it(
    'records the outcomes "fixed", with its field, and "skipped"',
    withTestEnvironment(async (testEnv) => {
      const review = buildStepFile(
        'by: reviewer\ntriggers: { finished: draft }\nfields: { version: { default: "1" } }',
      );
      const repo = createProject(testEnv, 'app', { draft: 'Draft it.', review });
      const startReview = async () => (await startAndSubmitRun(testEnv, repo, 'draft')).started[0].id;
      const { run } = await testEnv.runCliJson(
        repo,
        'approve',
        await startReview(),
        '--fixed',
        '-m',
        'Bumped.',
        '--field',
        'version=2',
      );
      assert.deepEqual([run.outcome, run.note, run.fields], ['fixed', 'Bumped.', { version: '2' }]);
      assert.equal((await testEnv.runCliJson(repo, 'skip', await startReview())).run.outcome, 'skipped');
    }),
  );

  it(
    'reports a join blocked by a stopped lane',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', LANE_AUTOMATIONS);
      const [legal, style] = (await startAndSubmitRun(testEnv, repo, 'draft')).started;
      await testEnv.runCliJson(repo, 'stop', legal.id);
      for (const command of ['show', 'chain'])
        assert.match(
          await getCliStdout(testEnv, repo, command, style.id),
          /join at review is blocked\. "legal" was stopped/,
        );
    }),
  );

  it(
    'warns on `check` and `run` that a later step is assigned to another user',
    withTestEnvironment(async (testEnv) => {
      const review = buildStepFile(
        'by: reviewer\ntriggers: { finished: draft }\nassignees: lead@example.com',
      );
      const repo = createProject(testEnv, 'app', { draft: 'Draft it.', review });
      const expectedWarning =
        /warning: "review" is assigned to lead@example.com, and you are developer@example.com.*team server/;
      assert.match(await getCliStdout(testEnv, repo, 'check'), expectedWarning);
      assert.match((await testEnv.runCli(repo, 'run', 'draft')).stderr, expectedWarning);
    }),
  );

  it(
    "lists a branch's changes, in total and since the last round, and pins the approved commit",
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', {
        work: buildStepFile(COMMIT_FRONT_MATTER),
        review: buildStepFile('by: reviewer\ntriggers: { finished: work }'),
      });
      const connection = testEnv.connect(repo);
      async function waitForReviewId({ id }) {
        const { state, reason } = await connection.call('runs/wait', { id });
        assert.equal(state, 'done', reason);
        return (await connection.call('runs/inbox', {}))[0].id;
      }
      await testEnv.runCliJson(repo, 'allow');
      const first = await waitForReviewId(await testEnv.runCliJson(repo, 'run', 'work'));
      const staleCommit = repo.runGit('rev-parse', 'work');
      const id = await waitForReviewId(
        (await testEnv.runCliJson(repo, 'send-back', first, '-m', 'One more.')).started[0],
      );
      const listChangedFiles = async (sinceLastRound) =>
        (await connection.call('runs/changes', { id, sinceLastRound })).files.map(({ path }) => path);
      assert.deepEqual(await listChangedFiles(false), ['1.txt', '2.txt']);
      assert.deepEqual(await listChangedFiles(true), ['2.txt']);
      assert.match(await getCliStdout(testEnv, repo, 'show', id), /Changes on work\n {2}added 1\.txt \+1 -0/);
      await assert.rejects(connection.call('runs/approve', { id, commit: staleCommit }), /has moved/);
      assert.equal(
        (await testEnv.runCliJson(repo, 'approve', id)).run.commit,
        repo.runGit('rev-parse', 'work'),
      );
    }),
  );
});
