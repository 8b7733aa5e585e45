import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { computeChainStatus } from '../../../src/core/chains/chain-status.ts';
import { isAppError } from '../../../src/core/errors.ts';
import { approveRun } from '../../../src/core/reviews/approve-run.ts';
import { rejectRun } from '../../../src/core/reviews/reject-run.ts';
import { sendBackRun } from '../../../src/core/reviews/send-back.ts';
import { ENDED_STATES, isRunOpen } from '../../../src/core/run.ts';
import { allowRun } from '../../../src/core/runs/allow.ts';
import { setAutomationPaused } from '../../../src/core/runs/automation-state.ts';
import { claimQueuedRun, handleProcessExit } from '../../../src/core/runs/execution.ts';
import { rerunStep } from '../../../src/core/runs/rerun-step.ts';
import { stopRun } from '../../../src/core/runs/stop-run.ts';
import { submitRun } from '../../../src/core/runs/submit-run.ts';
import { HOUR_MS, InMemoryEngine, buildFile } from './in-memory-engine.ts';

const SEND_BACK_LIMIT = 2;

const stepArbitrary = fc.record({
  by: fc.constantFrom('person', 'person', 'reviewer', 'reviewer', 'command'),
  trigger: fc.constantFrom('one', 'one', 'one', 'either', 'join', 'join', 'failed', 'loop', 'never'),
  picks: fc.tuple(fc.nat(), fc.nat()),
  deadline: fc.constantFrom('wait', 'proceed', 'send-back', 'reject'),
  hasDestinations: fc.boolean(),
  isSkipped: fc.nat(7).map((n) => n === 0),
});

/** Builds steps s0, s1, … that each follow earlier steps, with an occasional loop. */
function buildFiles(steps) {
  const predecessors = steps.map(({ picks, trigger }, index) =>
    index === 0
      ? []
      : [...new Set(picks.map((pick) => pick % index))].slice(0, /either|join/.test(trigger) ? 2 : 1),
  );
  const hasPath = (from, to) =>
    predecessors[to].some((predecessor) => predecessor === from || hasPath(from, predecessor));
  const texts = steps.map(({ by, trigger, picks, deadline, hasDestinations, isSkipped }, index) => {
    const names = predecessors[index].map((predecessor) => `s${predecessor}`);
    const singleTriggers = names.map((name) =>
      trigger === 'failed' ? `failed: ${name}` : `{ finished: ${name}, if: "${trigger !== 'never'}" }`,
    );
    const triggers = trigger === 'join' && names.length > 1 ? [`finished-all: [${names}]`] : singleTriggers;
    if (trigger === 'loop') triggers.push(`finished: s${index + (picks[1] % (steps.length - index))}`);
    const destinations = steps
      .flatMap((_, to) => (hasPath(index, to) ? `{ label: To ${to}, to: s${to} }` : []))
      .slice(-3);
    const usesDestinations = by === 'reviewer' && hasDestinations && destinations.length > 1;
    const lines = [
      `by: ${by}\nrun: make\nsend-back: { limit: ${SEND_BACK_LIMIT} }`,
      triggers.length > 0 && `triggers:\n${triggers.map((triggerLine) => `  - ${triggerLine}`).join('\n')}`,
      usesDestinations ? `destinations: [${destinations}]` : `deadline: { after: 1h, then: ${deadline} }`,
      isSkipped && !usesDestinations && 'skip-if: "true"',
    ];
    return [`s${index}`, buildFile(lines.filter(Boolean).join('\n'))];
  });
  return Object.fromEntries(texts);
}

const pickItem = (items, pick) => items[pick % items.length];

function advanceRun(engine, run, pick) {
  const { id, state, by, version } = run;
  if (state === 'held') return engine.executeCommand(allowRun, { id });
  if (state === 'queued') return engine.executeCommand(claimQueuedRun, { id });
  if (state === 'running')
    return engine.executeCommand(handleProcessExit, {
      id,
      outcome: pick % 5 === 0 ? { error: 'It broke.' } : {},
    });
  if (by === 'person') return engine.executeCommand(submitRun, { id });
  return engine.executeCommand(approveRun, {
    id,
    outcome: 'approved',
    to: pickItem(engine.getRecord('definition', version)?.destinations ?? [], pick)?.to,
  });
}

const ACTIONS = {
  advanceRun,
  sendBackRun: (engine, { id }, pick) =>
    engine.executeCommand(sendBackRun, {
      id,
      note: 'Again.',
      to: pick % 2 ? undefined : pickItem(engine.runs, pick).name,
    }),
  rejectRun: (engine, { id }) => engine.executeCommand(rejectRun, { id, note: 'No.' }),
  stopRun: (engine, { id }) => engine.executeCommand(stopRun, { id }),
  rerunStep: (engine, _, pick) => engine.executeCommand(rerunStep, { id: pickItem(engine.runs, pick).id }),
  answerLate: (engine, _, pick) => advanceRun(engine, pickItem(engine.runs, pick), pick),
  setPaused: (engine, _, pick) =>
    engine.executeCommand(setAutomationPaused, {
      automation: pickItem(engine.catalog.listActiveEntries(), pick),
      paused: pick % 3 === 0,
    }),
  advanceTime: (engine) => engine.advanceTime(HOUR_MS),
};
const WEIGHTS = {
  advanceRun: 24,
  sendBackRun: 6,
  rerunStep: 3,
  advanceTime: 3,
  answerLate: 2,
  stopRun: 1,
  setPaused: 1,
  rejectRun: 1,
};
const actionArbitrary = fc.tuple(
  fc.constantFrom(...Object.entries(WEIGHTS).flatMap(([name, weight]) => Array(weight).fill(name))),
  fc.nat(),
  fc.nat(),
);

function checkInvariants(engine, previousRuns) {
  const { runs } = engine;
  const timeline = engine.timeline.map((entry) => ({
    ...entry,
    run: runs.find(({ seq }) => seq === entry.run).id,
  }));
  const runsById = new Map(runs.map((run) => [run.id, run]));
  const endedRunIds = timeline
    .filter(({ event }) => [...ENDED_STATES, 'approved', 'fixed', 'skipped'].includes(event))
    .map(({ run }) => run);
  assert.deepEqual(
    endedRunIds.toSorted(),
    runs.filter((run) => !isRunOpen(run)).map(({ id }) => id),
    'a run ends once',
  );
  for (const previousRun of previousRuns.filter((run) => !isRunOpen(run)))
    assert.equal(runsById.get(previousRun.id).state, previousRun.state, 'an ended run keeps its state');

  if (previousRuns.some(({ state }) => state === 'rejected'))
    assert.equal(runs.length, previousRuns.length, 'nothing starts after a rejection');
  if (runs.some(({ state }) => state === 'rejected'))
    assert.ok(!runs.some(isRunOpen), 'no run is open after a rejection');

  for (const run of runs) {
    assert.ok(!(run.superseded && (isRunOpen(run) || run.inInbox)), 'a superseded run is never open');
    assert.ok(
      run.superseded || !run.parents.some((id) => runsById.get(id).superseded),
      'no current run has a superseded parent',
    );
    assert.ok(
      (run.previous?.lanes ?? []).every(({ id }) => runsById.get(id).state === 'done'),
      'every lane of a join is done',
    );
  }
  const joinStarts = timeline.filter(
    ({ run, event, detail }) =>
      event === 'started' && detail.startsWith('After') && runsById.get(run).parents.length > 1,
  );
  const joinKeys = joinStarts.map(
    ({ run }) => `${runsById.get(run).name} ${runsById.get(run).parents.toSorted()}`,
  );
  assert.equal(new Set(joinKeys).size, joinKeys.length, 'no join starts twice for one set of runs');

  const targets = timeline
    .filter(({ detail }) => detail?.startsWith('Sent back from'))
    .map(({ run }) => runsById.get(run).name);
  for (const name of targets)
    assert.ok(
      targets.filter((target) => target === name).length <= SEND_BACK_LIMIT,
      'the send-back limit is not exceeded',
    );

  const { status, reason } = engine.executeCommand(computeChainStatus, { chain: runs[0].id });
  assert.equal(status === 'open', runs.some(isRunOpen));
  if (status === 'complete')
    assert.ok(
      runs.every((run) => run.superseded || ['done', 'not-selected'].includes(run.state)),
      'a complete chain has only done, not-selected or superseded runs',
    );
  else if (status !== 'open')
    assert.match(reason, /"s\d+"/, 'the reason of an incomplete chain names a step');
}

describe('random chains with random actions', () => {
  it('preserves every invariant', async function () {
    this.timeout(300_000);
    const coveredCases = new Set();
    await fc.assert(
      fc.property(
        fc.array(stepArbitrary, { minLength: 3, maxLength: 8, size: 'max' }),
        fc.array(actionArbitrary, { maxLength: 40, size: 'max' }),
        (steps, actions) => {
          const engine = new InMemoryEngine(buildFiles(steps));
          assert.deepEqual(
            engine.catalog
              .listActiveEntries()
              .filter((entry) => !entry.definition)
              .flatMap((entry) => entry.diagnostics),
            [],
          );
          engine.startRun('s0');
          for (const [name, runIndex, pick] of actions) {
            const previousRuns = engine.runs;
            try {
              ACTIONS[name](
                engine,
                pickItem(previousRuns.filter(isRunOpen), runIndex) ?? previousRuns.at(-1),
                pick,
              );
            } catch (error) {
              if (!isAppError(error)) throw error;
            }
            checkInvariants(engine, previousRuns);
          }
          for (const run of engine.runs)
            coveredCases
              .add(run.state)
              .add(run.answeredBy?.kind)
              .add(run.previous?.lanes && `join in round ${run.round}`);
        },
      ),
      { seed: 5, numRuns: Number(process.env.RANDOM_CHAINS ?? 400) },
    );
    for (const expectedCase of [...ENDED_STATES, 'deadline', 'rule', 'join in round 2'])
      assert.ok(coveredCases.has(expectedCase), `never reached: ${expectedCase}`);
  });
});
