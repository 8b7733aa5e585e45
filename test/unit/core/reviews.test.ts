import assert from 'node:assert/strict';
import { approveRun } from '../../../src/core/reviews/approve-run.ts';
import { rejectRun } from '../../../src/core/reviews/reject-run.ts';
import { previewSendBack, sendBackRun } from '../../../src/core/reviews/send-back.ts';
import { setAutomationPaused } from '../../../src/core/runs/automation-state.ts';
import { snoozeRun } from '../../../src/core/runs/inbox.ts';
import { computeRunStatistics } from '../../../src/core/runs/insights.ts';
import { rerunStep } from '../../../src/core/runs/rerun-step.ts';
import { getRunCapabilities } from '../../../src/core/runs/run-capabilities.ts';
import { HOUR_MS, InMemoryEngine, buildActor, buildFile, buildSuccessorFile } from './in-memory-engine.ts';

const MINUTE_MS = 60_000;

/** Starts the chain draft → review → ship and leaves the review waiting. */
function startReview(extraFrontMatter = '', files = {}, fields = {}) {
  const engine = new InMemoryEngine({
    draft: buildFile(),
    review: buildSuccessorFile('draft', `by: reviewer\n${extraFrontMatter}`),
    ship: buildSuccessorFile('review'),
    ...files,
  });
  engine.startRun('draft', { context: 'v2' });
  engine.submitRun('draft', 'First try', { fields });
  return engine;
}
const sendReviewBack = (engine, overrides = {}) =>
  engine.executeOnRun('review', sendBackRun, { note: 'Too long.', ...overrides });

describe('reviews', () => {
  for (const [outcome, note] of [
    ['approved', ''],
    ['fixed', 'Typo fixed.'],
    ['skipped', ''],
  ]) {
    it(`forwards the reviewed result when ${outcome}`, () => {
      const { run, started } = startReview().approveRun('review', { outcome, note });
      assert.deepEqual(
        [run.state, run.outcome, started[0].previous.summary, started[0].previous.note],
        ['done', outcome, 'First try', note || null],
      );
    });
  }

  for (const [title, handler, overrides] of [
    ['a fix', approveRun, { outcome: 'fixed' }],
    ['a send-back', sendBackRun, {}],
    ['a rejection', rejectRun, {}],
  ]) {
    it(`requires a note for ${title}`, () => {
      const engine = startReview();
      engine.assertAppError(
        () => engine.executeOnRun('review', handler, { note: ' ', ...overrides }),
        'invalid',
        /requires a note/,
      );
    });
  }

  it('forwards the approved fields and keeps the originals', () => {
    const engine = startReview(
      'fields:\n  version: {}\n  tag: { required: false }',
      { draft: buildFile('fields:\n  version: {}\n  tag: {}\n  size: {}') },
      { version: '1', tag: 'x', size: 'S' },
    );
    assert.deepEqual(engine.getLatestRun('review').defaults, { version: '1', tag: 'x' });
    const { run, started } = engine.approveRun('review', { fields: { version: '2', tag: '' } });
    assert.deepEqual(
      [started[0].previous.fields, run.previous.fields.version],
      [{ version: '2', size: 'S' }, '1'],
    );
  });

  it('pins the commit and conflicts when the branch has moved', () => {
    const engine = startReview();
    engine.assertAppError(
      () => engine.approveRun('review', { commit: 'aaa', tip: 'bbb' }),
      'conflict',
      /has moved/,
    );
    assert.equal(
      engine.approveRun('review', { commit: 'bbb', tip: 'bbb' }).started[0].previous.commit,
      'bbb',
    );
  });

  it('rejects submit on a review, and approve or reject on a person step', () => {
    const engine = startReview();
    engine.assertAppError(() => engine.submitRun('review'), 'invalid', /is a review/);
    engine.approveRun('review');
    engine.assertAppError(() => engine.approveRun('ship'), 'invalid', /not a review/);
    engine.assertAppError(
      () => engine.executeOnRun('ship', rejectRun, { note: 'No.' }),
      'invalid',
      /does not offer Reject/,
    );
  });

  it('closes the chain permanently when rejected', () => {
    const engine = startReview('', { side: buildSuccessorFile('draft') });
    engine.executeOnRun('review', rejectRun, { note: 'No.' });
    assert.deepEqual(engine.getRunStates(), ['draft done', 'review rejected', 'side stopped']);
    for (const name of ['draft', 'review', 'side'])
      engine.assertAppError(() => engine.executeOnRun(name, rerunStep), 'conflict', /permanently closed/);
  });

  it('requires `approvals` distinct users to approve the same values', () => {
    const engine = startReview('approvals: 2\nfields:\n  version: { default: "1" }');
    const approveAs = (name, fields = {}) =>
      engine.approveRun('review', { actor: buildActor(name), fields }).run.state;
    assert.deepEqual(
      [
        approveAs('a@example.com'),
        approveAs('A@example.com'),
        approveAs('b@example.com', { version: '2' }),
        approveAs('a@example.com'),
      ],
      ['waiting', 'waiting', 'waiting', 'done'],
    );
    assert.equal(engine.getLatestRun('ship').previous.fields.version, '2');
  });

  for (const [extraFrontMatter, expectedMessage] of [
    ['self-approval: false', /Someone else/],
    ['assignees: lead@example.com', /Only lead@example.com/],
  ]) {
    it(`enforces ${extraFrontMatter}`, () => {
      const engine = startReview(extraFrontMatter);
      engine.assertAppError(() => engine.approveRun('review'), 'forbidden', expectedMessage);
      assert.deepEqual(engine.executeOnRun('review', getRunCapabilities).actions, ['stop', 'snooze']);
      assert.equal(engine.approveRun('review', { actor: buildActor('lead@example.com') }).run.state, 'done');
    });
  }
});

describe('send-back', () => {
  it('reruns the target with its input and the feedback, then starts review round 2', () => {
    const engine = startReview('', { side: buildSuccessorFile('draft') });
    const firstReviewId = engine.getLatestRun('review').id;
    assert.deepEqual(
      engine.executeOnRun('review', previewSendBack).map(({ name }) => name),
      ['draft', 'review', 'side'],
    );
    const [replacementRun] = sendReviewBack(engine).started;
    assert.deepEqual(
      [replacementRun.input, replacementRun.review],
      [
        { context: 'v2' },
        { feedback: 'Too long.', previousSummary: 'First try', round: 2, requestedBy: 'dev@example.com' },
      ],
    );
    engine.submitRun('draft');
    assert.deepEqual(engine.getRunStates(), [
      'draft done*',
      'review sent-back*',
      'side stopped*',
      'draft done',
      'review waiting',
      'side waiting',
    ]);
    assert.deepEqual(
      [engine.getLatestRun('review').round, engine.getLatestRun('review').supersedes],
      [2, firstReviewId],
    );
    engine.assertAppError(
      () => engine.executeCommand(approveRun, { id: firstReviewId, outcome: 'approved' }),
      'conflict',
      /out of date/,
    );
  });

  it('counts send-backs per target and enforces the limit', () => {
    const engine = startReview('send-back: { limit: 2 }');
    for (const count of [0, 1]) {
      assert.equal(engine.executeOnRun('review', getRunCapabilities).sendBack.targets[0].count, count);
      sendReviewBack(engine);
      engine.submitRun('draft');
    }
    engine.assertAppError(() => sendReviewBack(engine), 'conflict', /2\/2/);
    assert.deepEqual(engine.executeOnRun('review', getRunCapabilities).actions, [
      'approve',
      'reject',
      'stop',
      'snooze',
    ]);
  });

  it('is idempotent', () => {
    const engine = startReview();
    assert.deepEqual(
      sendReviewBack(engine).started.map(({ id }) => id),
      sendReviewBack(engine).started.map(({ id }) => id),
    );
    assert.equal(engine.runs.length, 3);
  });

  it('targets the branch author instead of the nearest step', () => {
    const commandFrontMatter = 'by: command\nrun: make';
    const engine = new InMemoryEngine({
      code: buildFile(commandFrontMatter),
      test: buildSuccessorFile('code', commandFrontMatter),
      review: buildSuccessorFile('test', 'by: reviewer'),
    });
    engine.allowAutomations();
    engine.startRun('code');
    engine.executeQueuedRun('code', { branch: 'fix' });
    engine.executeQueuedRun('test');
    assert.equal(sendReviewBack(engine).started[0].name, 'code');
  });

  it('rejects a target that is not an earlier non-review step', () => {
    const engine = startReview('', { side: buildSuccessorFile('draft') });
    for (const to of ['side', 'ship', 'review'])
      engine.assertAppError(() => sendReviewBack(engine, { to }), 'invalid', /not an earlier step/);
    const reviewOnlyEngine = new InMemoryEngine({ review: buildFile('by: reviewer') });
    reviewOnlyEngine.startRun('review');
    reviewOnlyEngine.assertAppError(() => sendReviewBack(reviewOnlyEngine), 'invalid', /no earlier step/);
  });

  it('still supports Reject when send-back is false', () => {
    const engine = startReview('send-back: false');
    engine.assertAppError(() => sendReviewBack(engine), 'invalid', /does not offer/);
    assert.equal(engine.executeOnRun('review', rejectRun, { note: 'No.' }).run.state, 'rejected');
  });
});

describe('deadlines', () => {
  const startReviewWithDeadline = (then, extraFrontMatter = '') =>
    startReview(`deadline: { after: 1h, then: ${then} }\n${extraFrontMatter}`);

  for (const [then, expected] of [
    ['wait', ['draft done', 'review waiting']],
    ['proceed', ['draft done', 'review done', 'ship waiting']],
    ['send-back', ['draft done*', 'review sent-back*', 'draft waiting']],
    ['reject', ['draft done', 'review rejected']],
  ]) {
    it(`applies "${then}" with the deadline as the actor`, () => {
      const engine = startReviewWithDeadline(then);
      engine.advanceTime(HOUR_MS);
      assert.deepEqual(engine.getRunStates(), expected);
      assert.equal(engine.getLatestRun('review').answeredBy?.kind, then === 'wait' ? undefined : 'deadline');
    });
  }

  it('does not affect a run that was answered in time', () => {
    const engine = startReviewWithDeadline('reject');
    engine.advanceTime(10 * MINUTE_MS);
    engine.approveRun('review', { note: 'Fine.' });
    engine.advanceTime(2 * HOUR_MS);
    assert.deepEqual(
      [engine.getLatestRun('review').state, engine.getLatestRun('review').note],
      ['done', 'Fine.'],
    );
  });

  it('alerts when missed during sleep and acts after a 10-minute grace period', () => {
    const engine = startReviewWithDeadline('reject');
    const states = [5 * HOUR_MS, 9 * MINUTE_MS, MINUTE_MS].map(
      (ms) => (engine.advanceTime(ms), engine.getLatestRun('review').state),
    );
    assert.deepEqual(states, ['waiting', 'waiting', 'rejected']);
    assert.ok(engine.alerts.some(({ kind }) => kind === 'overdue'));
  });

  it('is not postponed by a snooze', () => {
    const engine = startReviewWithDeadline('proceed');
    engine.executeOnRun('review', snoozeRun, { forMs: 5 * HOUR_MS });
    engine.advanceTime(HOUR_MS);
    assert.equal(engine.getLatestRun('review').state, 'done');
  });

  for (const [then, extraFrontMatter, expectedReason] of [
    ['proceed', 'fields:\n  ticket: {}', /ticket/],
    ['send-back', 'send-back: { limit: 1 }', /limit/],
  ]) {
    it(`leaves the run waiting when "${then}" fails`, () => {
      const engine = startReviewWithDeadline(then, extraFrontMatter);
      if (then === 'send-back') {
        sendReviewBack(engine);
        engine.submitRun('draft');
      }
      engine.advanceTime(HOUR_MS);
      assert.deepEqual(
        [engine.getLatestRun('review').state, engine.getLatestRun('review').wakeAt],
        ['waiting', null],
      );
      assert.match(engine.getLatestRun('review').reason, expectedReason);
    });
  }

  it('notifies the escalation contact once', () => {
    const engine = startReview('deadline: { after: 1h, escalate: lead@example.com }');
    engine.advanceTime(HOUR_MS);
    engine.advanceTime(HOUR_MS);
    assert.deepEqual(
      engine.getLatestRun('review').deliveries.map((id) => engine.getRecord('delivery', id).target),
      ['lead@example.com'],
    );
  });
});

describe('auto-answer', () => {
  const AUTO_ANSWER_YAML = 'auto-answer: { after: 2, window: 4, corrections: 0.25, sample: 3 }';
  /**
   * Runs the chain once per code. A user approves (a) or fixes (f) a waiting review. Returns the initial of each
   * answering actor kind.
   */
  const runChains = (engine, answerCodes) =>
    [...answerCodes]
      .map((answerCode) => {
        engine.startRun('draft');
        engine.submitRun('draft');
        if (engine.getLatestRun('review').state === 'waiting')
          engine.approveRun('review', answerCode === 'f' ? { outcome: 'fixed', note: 'x' } : {});
        return engine.getLatestRun('review').answeredBy.kind[0];
      })
      .join('');
  const createAutoAnswerEngine = () =>
    new InMemoryEngine({
      draft: buildFile(),
      review: buildSuccessorFile('draft', `by: reviewer\n${AUTO_ANSWER_YAML}`),
    });

  it('approves after the threshold and still samples runs for manual review', () =>
    assert.equal(runChains(createAutoAnswerEngine(), 'aaaaaaa'), 'pprrprr'));
  it('does not approve while the correction rate is above the threshold', () =>
    assert.equal(runChains(createAutoAnswerEngine(), 'faaaa'), 'ppppr'));

  for (const edit of [
    { draft: buildFile('title: New') },
    { review: buildSuccessorFile('draft', `by: reviewer\n${AUTO_ANSWER_YAML}`, 'New.') },
  ]) {
    it(`resets the statistics when ${Object.keys(edit).join()} is edited`, () => {
      const engine = createAutoAnswerEngine();
      runChains(engine, 'aaa');
      engine.saveFiles(edit);
      assert.equal(runChains(engine, 'aaa'), 'ppr');
    });
  }
});

describe('destinations', () => {
  const DESTINATIONS_YAML =
    'destinations:\n  - { label: Ship it, to: ship }\n  - { label: Polish, to: polish }';
  const getSuccessorStates = (engine) => engine.getRunStates().slice(2);

  for (const [title, files, to, expected] of [
    [
      'starts the chosen step and marks the others as not selected',
      { polish: buildSuccessorFile('review'), buff: buildSuccessorFile('polish') },
      'ship it',
      ['ship waiting', 'polish not-selected', 'buff not-selected'],
    ],
    [
      'marks intermediate steps as not selected',
      { polish: buildSuccessorFile('review'), ship: buildSuccessorFile('polish') },
      'ship',
      ['ship waiting', 'polish not-selected'],
    ],
    [
      'does not exclude a destination downstream of the chosen step',
      { polish: buildSuccessorFile('review'), ship: buildSuccessorFile('polish', '  - finished: review') },
      'polish',
      ['polish waiting'],
    ],
    [
      'does not exclude a step that is also reachable from the chosen step',
      { polish: buildSuccessorFile('review'), tell: buildSuccessorFile('polish', '  - finished: ship') },
      'ship',
      ['ship waiting', 'polish not-selected'],
    ],
    [
      'starts successors that are unrelated to the choice',
      { polish: buildSuccessorFile('review'), log: buildSuccessorFile('review') },
      'ship',
      ['ship waiting', 'polish not-selected', 'log waiting'],
    ],
  ]) {
    it(title, () => {
      const engine = startReview(DESTINATIONS_YAML, files);
      engine.approveRun('review', { to });
      assert.deepEqual(getSuccessorStates(engine), expected);
    });
  }

  it('requires a destination that is not paused', () => {
    const engine = startReview(DESTINATIONS_YAML, { polish: buildSuccessorFile('review') });
    engine.executeCommand(setAutomationPaused, { automation: engine.getEntry('ship'), paused: true });
    engine.assertAppError(() => engine.approveRun('review'), 'invalid', /Ship it \(ship\) or Polish/);
    engine.assertAppError(() => engine.approveRun('review', { to: 'ship' }), 'conflict', /paused/);
  });
});

describe('insights', () => {
  it('counts answers by actor kind and excludes stopped runs from rates', () => {
    const buildTally = (state, answeredBy, outcome, durations) => ({
      state,
      answeredBy,
      outcome,
      durations,
      count: durations.length,
    });
    const { byPeople, byDeadline, byRule, successRate, medianWaitMs, p90WaitMs, stopped } =
      computeRunStatistics([
        buildTally('done', 'person', 'approved', [100, 2]),
        buildTally('done', 'deadline', 'skipped', [1000]),
        buildTally('done', 'rule', 'approved', [0]),
        buildTally('sent-back', 'person', '', [30]),
        buildTally('stopped', '', '', [99_999]),
      ]);
    assert.deepEqual(
      [byPeople, byDeadline, byRule, stopped, successRate, medianWaitMs, p90WaitMs],
      [2, 1, 1, 1, 0.8, 30, 1000],
    );
  });
});
