import assert from 'node:assert/strict';
import { createMachines } from '../support/members.ts';
import { startPostgres } from '../support/postgres.ts';
import {
  TWO_STEP_CHAIN,
  buildStepFile,
  buildSuccessorFile,
  expectCliError,
  summarizeRuns,
} from '../support/scenario.ts';
import { createTeam } from '../support/team.ts';

const AUTOMATIONS = {
  ...TWO_STEP_CHAIN,
  measure: buildStepFile('fields:\n  size: { type: number, required: true }'),
  report: buildSuccessorFile('measure', 'It was {{previous.fields.size}}.'),
  draft: 'Draft it.',
  legal: buildSuccessorFile('draft'),
  style: buildSuccessorFile('draft'),
  review: buildStepFile(`by: reviewer
assignees: [developer@example.com]
triggers: { finished-all: [legal, style] }
send-back: { to: draft }`),
  ship: buildSuccessorFile('review'),
  chore: 'Sweep.',
};

const getRunIds = (runs) => runs.map(({ id }) => id);

/** Each scenario must behave identically on a local runner and on a team server. */
const SCENARIOS = {
  async 'passes the response to the next step and accepts only the first answer'({
    runCliJson,
    expectFailure,
  }) {
    const { id } = await runCliJson('run', 'prepare');
    const { started } = await runCliJson('submit', id.slice(0, -1), '-m', 'Tagged.');
    assert.deepEqual([summarizeRuns(started), started[0].previous.summary], [['publish waiting'], 'Tagged.']);
    await runCliJson('submit', id, '-m', 'Tagged.');
    assert.match(
      (await expectFailure(3, 'submit', id, '-m', 'Other.')).message,
      /developer@example\.com[^]*saved in/,
    );
  },

  async 'validates fields and passes them to the next step'({ runCliJson, expectFailure }) {
    const { id } = await runCliJson('run', 'measure');
    assert.match(
      JSON.stringify((await expectFailure(2, 'submit', id, '--field', 'size=big')).fields),
      /size/,
    );
    const { started } = await runCliJson('submit', id, '--field', 'size=3');
    assert.match(started[0].instructions, /It was 3\./);
  },

  async 'stops and reruns'({ runCliJson, expectFailure }) {
    const { id } = await runCliJson('run', 'prepare');
    assert.equal((await runCliJson('stop', id, '-m', 'Not now.')).state, 'stopped');
    await expectFailure(3, 'submit', id, '-m', 'Late.');
    const rerun = await runCliJson('rerun', id);
    assert.deepEqual([rerun.state, rerun.supersedes], ['waiting', id]);
  },

  async 'records a stopped run for a paused successor'({ runCliJson }) {
    assert.equal((await runCliJson('pause', 'publish')).state, 'paused');
    const { started } = await runCliJson('submit', (await runCliJson('run', 'prepare')).id, '-m', 'Done.');
    assert.deepEqual(summarizeRuns(started), ['publish stopped']);
    assert.equal((await runCliJson('resume', 'publish')).state, 'active');
  },

  async 'joins two lanes, sends back, and approves round 2'({ runCliJson }) {
    async function advanceToReview(id) {
      const [first, second] = (await runCliJson('submit', id, '-m', 'Drafted.')).started;
      assert.deepEqual((await runCliJson('submit', first.id, '-m', 'Fine.')).started, []);
      return (await runCliJson('submit', second.id, '-m', 'Fine.')).started[0];
    }
    const first = await advanceToReview((await runCliJson('run', 'draft')).id);
    const [draft] = (await runCliJson('send-back', first.id, '-m', 'Too long.')).started;
    assert.equal(draft.review.feedback, 'Too long.');
    const second = await advanceToReview(draft.id);
    assert.equal(second.round, 2);
    assert.deepEqual(summarizeRuns((await runCliJson('approve', second.id)).started), ['ship waiting']);
  },

  async 'searches responses'({ runCliJson }) {
    const { id } = await runCliJson('run', 'chore');
    await runCliJson('submit', id, '-m', 'Found 100% of the Zebras.');
    assert.deepEqual(getRunIds(await runCliJson('runs', '--search', '100% of the zebra')), [id]);
    assert.deepEqual(await runCliJson('runs', '--search', 'F%d'), []);
  },

  async 'paginates project and personal runs without gaps'({ runCliJson, testEnv, repo }) {
    testEnv.personal.write('errand.md', 'Run it.');
    const connection = testEnv.connect(repo);
    const cwd = repo.path;
    for (const automation of [
      'chore',
      'errand',
      'errand',
      'errand',
      'chore',
      'errand',
      'chore',
      'chore',
      'chore',
    ])
      await connection.call('runs/start', { cwd, automation });
    const allIds = getRunIds(await runCliJson('runs', '--limit', '500'));
    assert.ok(allIds.length >= 9);
    const pagedIds = getRunIds(await runCliJson('runs', '--limit', '2'));
    for (
      let page;
      (page = await connection.call('runs/list', { cwd, limit: 2, before: pagedIds.at(-1) })).length > 0;
    )
      pagedIds.push(...getRunIds(page));
    assert.deepEqual(pagedIds, allIds);
  },
};

for (const deployment of ['one machine', 'a team server'])
  describe(`chains on ${deployment}`, function () {
    this.timeout(120_000);
    const machines = createMachines();
    let postgres, user;

    before(async () => {
      user = machines.createWithCheckout(AUTOMATIONS);
      user.expectFailure = (code, ...args) => expectCliError(user.testEnv, user.repo, code, ...args);
      if (deployment === 'one machine') return;
      postgres = await startPostgres();
      const team = createTeam(machines.createEnvironment(), await postgres.createDatabase());
      const token = await team.addMember('developer@example.com', 'acme/app', '--admin');
      await user.connect((await team.startReplica()).url, token);
      await user.runCliJson('push');
    });

    after(async () => {
      await machines.close();
      postgres?.close();
    });

    for (const [name, scenario] of Object.entries(SCENARIOS)) it(name, () => scenario(user));
  });
