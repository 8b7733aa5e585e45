import assert from 'node:assert/strict';
import { computeChainStatus } from '../../../src/core/chains/chain-status.ts';
import { sendBackRun } from '../../../src/core/reviews/send-back.ts';
import { rerunStep } from '../../../src/core/runs/rerun-step.ts';
import { stopRun } from '../../../src/core/runs/stop-run.ts';
import { InMemoryEngine, buildFile, buildJoinFile, buildSuccessorFile } from './in-memory-engine.ts';

/** Starts a chain with two waiting lanes after `draft`. */
function startLanes(files = {}) {
  const engine = new InMemoryEngine({
    draft: buildFile(),
    docs: buildSuccessorFile('draft', 'title: Docs'),
    legal: buildSuccessorFile('draft', 'title: Legal'),
    both: buildJoinFile('docs, legal'),
    ...files,
  });
  engine.startRun('draft');
  engine.submitRun('draft');
  return engine;
}
const finishLanes = (engine) => ['docs', 'legal'].forEach((lane) => engine.submitRun(lane, `${lane} ok`));
const getJoinStates = (engine) => engine.getRunStates().filter((state) => state.startsWith('both'));
const getChainStatus = (engine) => engine.executeCommand(computeChainStatus, { chain: engine.runs[0].id });

describe('joins', () => {
  it('starts when all lanes are done, with each summary under its title', () => {
    const engine = startLanes();
    assert.deepEqual(engine.submitRun('legal', 'Fine.').started, []);
    assert.equal(
      engine.submitRun('docs', 'Written.').started[0].previous.summary,
      '## Docs\n\nWritten.\n\n## Legal\n\nFine.',
    );
  });

  it('does not combine lanes from different chains', () => {
    const engine = startLanes();
    engine.submitRun('docs');
    engine.startRun('draft');
    engine.submitRun('draft');
    engine.submitRun('legal');
    assert.deepEqual(getJoinStates(engine), []);
  });

  it('starts once when all lanes finish in one command', () => {
    assert.deepEqual(
      getJoinStates(
        startLanes({
          docs: buildSuccessorFile('draft', 'skip-if: "true"'),
          legal: buildSuccessorFile('draft', 'skip-if: "true"'),
        }),
      ),
      ['both waiting'],
    );
  });

  it('starts again after a lane is rerun, reusing the result of the other lane', () => {
    const engine = startLanes();
    finishLanes(engine);
    engine.executeOnRun('docs', rerunStep);
    assert.match(engine.submitRun('docs', 'better').started[0].previous.summary, /better[^]*legal ok/);
    assert.deepEqual(getJoinStates(engine), ['both stopped*', 'both waiting']);
  });

  it('waits for both lanes again after a send-back to their predecessor', () => {
    const engine = startLanes({
      both: buildJoinFile('docs, legal', 'by: reviewer\nsend-back: { to: draft }'),
    });
    finishLanes(engine);
    engine.executeOnRun('both', sendBackRun, { note: 'Again.' });
    engine.submitRun('draft');
    assert.deepEqual(
      [engine.submitRun('docs').started.length, engine.submitRun('legal').started[0].round],
      [0, 2],
    );
    assert.deepEqual(getJoinStates(engine), ['both sent-back*', 'both waiting']);
  });

  it('creates one failed run when its file is missing, and reruns with both lanes', () => {
    const engine = startLanes();
    engine.saveFiles({ both: null });
    finishLanes(engine);
    assert.deepEqual(getJoinStates(engine), ['both failed']);
    engine.saveFiles({ both: buildJoinFile('docs, legal') });
    assert.equal(engine.executeOnRun('both', rerunStep).previous.lanes.length, 2);
  });

  it('is blocked by a stopped lane until that lane is rerun', () => {
    const engine = startLanes();
    engine.executeOnRun('legal', stopRun);
    assert.deepEqual(
      [getChainStatus(engine).status, getChainStatus(engine).blocked[0].reason],
      ['open', '"legal" was stopped.'],
    );
    engine.submitRun('docs');
    assert.equal(getChainStatus(engine).status, 'blocked');
    engine.executeOnRun('legal', rerunStep);
    assert.deepEqual(getChainStatus(engine).blocked, []);
  });

  it('is blocked by a lane whose condition is false', () => {
    const engine = startLanes({ legal: buildSuccessorFile('draft', '    if: "false"') });
    assert.match(getChainStatus(engine).blocked[0].reason, /"legal" did not start/);
  });

  const startDestinationReview = (destinations) => {
    const choices = destinations.map((to) => `  - { label: To ${to}, to: ${to} }`).join('\n');
    const engine = new InMemoryEngine({
      pick: buildFile(`by: reviewer\ndestinations:\n${choices}`),
      docs: buildSuccessorFile('pick'),
      legal: buildSuccessorFile('pick'),
      other: buildSuccessorFile('pick'),
      both: buildJoinFile('docs, legal'),
    });
    engine.startRun('pick');
    return engine;
  };

  it('does not wait for a lane that was not selected', () => {
    const engine = startDestinationReview(['docs', 'legal']);
    engine.approveRun('pick', { to: 'docs' });
    assert.deepEqual(
      engine.submitRun('docs').started[0].previous.lanes.map(({ automation }) => automation),
      ['docs'],
    );
  });

  it('is not selected when no lane is selected', () => {
    const engine = startDestinationReview(['docs', 'legal', 'other']);
    engine.approveRun('pick', { to: 'other' });
    assert.deepEqual(getJoinStates(engine), ['both not-selected']);
  });

  it('starts once when it is the chosen destination', () => {
    const engine = startDestinationReview(['both', 'other']);
    engine.approveRun('pick', { to: 'both' });
    assert.deepEqual(getJoinStates(engine), ['both waiting']);
  });
});
