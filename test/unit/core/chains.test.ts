import assert from 'node:assert/strict';
import { markAutomationRemoved, setAutomationPaused } from '../../../src/core/runs/automation-state.ts';
import { previewRerun, rerunStep } from '../../../src/core/runs/rerun-step.ts';
import { getRunCapabilities } from '../../../src/core/runs/run-capabilities.ts';
import { stopRun } from '../../../src/core/runs/stop-run.ts';
import {
  InMemoryEngine,
  buildActor,
  buildFile,
  buildSuccessorFile,
  defineStateTests,
} from './in-memory-engine.ts';

const finishStepA = (engine, overrides = {}) => {
  engine.startRun('a');
  engine.submitRun('a', 'ok', overrides);
};
const buildConditionalFile = (condition) => buildSuccessorFile('a', `    if: '${condition}'`);
const riskFieldFile = buildFile('fields:\n  risk: { type: number }');

describe('successors of a finished run', () => {
  defineStateTests([
    [
      'starts each successor once',
      {
        a: buildFile(),
        b: buildSuccessorFile('a', '  - finished: a'),
        c: buildSuccessorFile('a'),
        d: buildSuccessorFile('b'),
      },
      finishStepA,
      ['a done', 'b waiting', 'c waiting'],
    ],
    [
      'starts no step in another repository',
      { a: buildFile(), 'api/a': buildFile(), 'api/b': buildSuccessorFile('a') },
      finishStepA,
      ['a done'],
    ],
    [
      'starts a step whose trigger names the repository',
      { a: buildFile(), 'api/b': buildSuccessorFile('a', '    repository: acme/app') },
      finishStepA,
      ['a done', 'api/b waiting'],
    ],
    [
      'starts a step whose trigger matches the repository by glob',
      { a: buildFile(), 'api/b': buildSuccessorFile('a', '    repository: acme/*') },
      finishStepA,
      ['a done', 'api/b waiting'],
    ],
    [
      'starts no personal step that has no repository',
      { a: buildFile(), 'personal/b': buildSuccessorFile('a') },
      finishStepA,
      ['a done'],
    ],
    [
      'starts a personal step of the same repository',
      { a: buildFile(), 'personal/b': buildSuccessorFile('a', 'repository: acme/app') },
      finishStepA,
      ['a done', 'personal/b waiting'],
    ],
    [
      'starts only personal steps after a personal step',
      { 'personal/a': buildFile(), 'personal/b': buildSuccessorFile('a'), b: buildSuccessorFile('a') },
      (engine) => (engine.startRun('personal/a'), engine.submitRun('a')),
      ['personal/a done', 'personal/b waiting'],
    ],
    [
      'starts only steps whose condition is true',
      {
        a: riskFieldFile,
        b: buildConditionalFile('previous.fields.risk > 3'),
        c: buildConditionalFile('previous.fields.risk <= 3'),
      },
      (engine) => finishStepA(engine, { fields: { risk: '4' } }),
      ['a done', 'b waiting'],
    ],
    [
      'creates a failed run when a condition cannot be evaluated',
      { a: buildFile(), b: buildConditionalFile('previous.fields.risk > 3') },
      finishStepA,
      ['a done', 'b failed'],
    ],
    [
      'creates a failed run for an invalid successor',
      { a: buildFile(), b: buildSuccessorFile('a', 'by: persn') },
      finishStepA,
      ['a done', 'b failed'],
    ],
    [
      'creates a failed run for a successor that became unparsable',
      { a: buildFile(), b: buildSuccessorFile('a') },
      (engine) => (
        engine.startRun('a'),
        engine.saveFiles({ b: buildFile('title: [[[') }),
        engine.submitRun('a')
      ),
      ['a done', 'b failed'],
    ],
    [
      'creates a failed run for a successor whose file is missing',
      { a: buildFile(), b: buildSuccessorFile('a') },
      (engine) => (engine.startRun('a'), engine.saveFiles({ b: null }), engine.submitRun('a')),
      ['a done', 'b failed'],
    ],
    [
      'starts nothing for a successor that was removed intentionally',
      { a: buildFile(), b: buildSuccessorFile('a') },
      (engine) => (
        engine.startRun('a'),
        engine.executeCommand(markAutomationRemoved, { automation: engine.getEntry('b') }),
        engine.saveFiles({ b: null }),
        engine.submitRun('a')
      ),
      ['a done'],
    ],
    [
      'starts nothing for a step whose trigger was removed',
      { a: buildFile(), b: buildSuccessorFile('a') },
      (engine) => (engine.startRun('a'), engine.saveFiles({ b: buildFile() }), engine.submitRun('a')),
      ['a done'],
    ],
    [
      'starts a successor added after the chain started',
      { a: buildFile() },
      (engine) => (
        engine.startRun('a'),
        engine.saveFiles({ b: buildSuccessorFile('a') }),
        engine.submitRun('a')
      ),
      ['a done', 'b waiting'],
    ],
    [
      'creates a stopped run for a paused successor',
      { a: buildFile(), b: buildSuccessorFile('a') },
      (engine) => (
        engine.executeCommand(setAutomationPaused, { automation: engine.getEntry('b'), paused: true }),
        finishStepA(engine)
      ),
      ['a done', 'b stopped'],
    ],
    [
      'starts the successor of a skipped step',
      {
        a: buildFile(),
        b: buildSuccessorFile('a', `skip-if: previous.summary == "ok"`),
        c: buildSuccessorFile('b'),
      },
      (engine) => (
        finishStepA(engine),
        assert.equal(engine.getLatestRun('c').previous.summary, 'ok'),
        assert.equal(engine.getLatestRun('b').answeredBy.kind, 'rule')
      ),
      ['a done', 'b done', 'c waiting'],
    ],
    [
      'starts nothing when the run is stopped',
      { a: buildFile(), b: buildSuccessorFile('a') },
      (engine) => (engine.startRun('a'), engine.executeOnRun('a', stopRun)),
      ['a stopped'],
    ],
  ]);
});

describe('answers', () => {
  const startWaitingRun = (files = {}) => {
    const engine = new InMemoryEngine({ a: buildFile(), b: buildSuccessorFile('a'), ...files });
    engine.startRun('a', { context: 'v2' });
    return engine;
  };

  it('passes the summary, actor, time and repository to the successor', () => {
    const { started } = startWaitingRun().submitRun('a', '**done**\r\n\0');
    const { summary, answeredBy, endedAt, repository, automation, links, branch } = started[0].previous;
    assert.deepEqual(
      { summary, answeredBy, endedAt, repository, automation, links, branch },
      {
        summary: '**done**\r\n\0',
        answeredBy: buildActor(),
        endedAt: '2026-01-05T08:00:00.000Z',
        repository: 'acme/app',
        automation: 'a',
        links: [],
        branch: null,
      },
    );
  });

  it('is idempotent for the same user and text', () => {
    const engine = startWaitingRun();
    const firstAnswer = engine.submitRun('a', 'x');
    const entryCount = engine.timeline.length;
    engine.advanceTime(1000);
    assert.deepEqual(
      engine.submitRun('a', 'x').started.map(({ id }) => id),
      [firstAnswer.started[0].id],
    );
    assert.equal(engine.timeline.length, entryCount);
  });

  it('conflicts for a different text or user, and names who answered', () => {
    const engine = startWaitingRun();
    engine.submitRun('a', 'x');
    engine.assertAppError(() => engine.submitRun('a', 'y'), 'conflict', /answered by dev@example.com/);
    engine.assertAppError(
      () => engine.submitRun('a', 'x', { actor: buildActor('ops@example.com') }),
      'conflict',
      /dev@example.com/,
    );
  });

  it('conflicts after a stop, with the stop reason', () => {
    const engine = startWaitingRun();
    engine.executeOnRun('a', stopRun, { reason: 'Not this week.' });
    engine.assertAppError(() => engine.submitRun('a'), 'conflict', /is stopped. Not this week/);
  });

  it('rejects an invalid field or an oversized response', () => {
    const engine = startWaitingRun({ a: riskFieldFile });
    engine.assertAppError(
      () => engine.submitRun('a', '', { fields: { risk: 'high' } }),
      'invalid',
      /^risk: /,
    );
    engine.assertAppError(() => engine.submitRun('a', 'é'.repeat(600_000)), 'too-large', /1 MiB/);
  });

  it('validates against the definition that the run started with', () => {
    const engine = startWaitingRun();
    engine.saveFiles({ a: riskFieldFile });
    assert.equal(engine.submitRun('a').run.state, 'done');
  });

  it('interpolates values from any earlier step without evaluating them', () => {
    const body = '{{ steps.a.summary }} {{ chain.input.context }} {{ last.summary }} {{ run.automation }}';
    const engine = startWaitingRun({
      c: buildSuccessorFile('b', 'title: Ship {{ chain.input.context }}', body),
    });
    engine.submitRun('a', '{{ run.id }}');
    const [run] = engine.submitRun('b').started;
    assert.equal(run.title, 'Ship v2');
    assert.deepEqual(run.values, {
      'steps.a.summary': '{{ run.id }}',
      'chain.input.context': 'v2',
      'last.summary': null,
      'run.automation': 'c',
    });
  });

  it('loads a constant number of runs regardless of chain length', () => {
    const engine = startWaitingRun({ a: buildSuccessorFile('b', '', '{{ steps.a.summary }}') });
    const loadedRunCounts = Array.from(
      { length: 100 },
      (_, iteration) => (engine.submitRun(iteration % 2 ? 'b' : 'a'), engine.loadedRunCount),
    );
    assert.equal(loadedRunCounts.at(-1), loadedRunCounts[3]);
  });

  it('fills only chain.input placeholders in a successor title', () => {
    const engine = startWaitingRun({
      b: buildSuccessorFile('a', 'title: Ship {{ chain.input.context }} to {{ previous.summary }}'),
    });
    assert.equal(
      engine.executeOnRun('a', getRunCapabilities).next[0].title,
      'Ship v2 to {{ previous.summary }}',
    );
  });

  it('lists successors with their caveats', () => {
    const engine = startWaitingRun({
      c: buildConditionalFile('previous.summary != ""'),
      d: buildSuccessorFile('a', 'by: nobody'),
    });
    const { next, actions } = engine.executeOnRun('a', getRunCapabilities);
    assert.deepEqual(
      next.map(({ step, caveat }) => [step.name, caveat]),
      [
        ['b', null],
        ['c', 'if previous.summary != ""'],
        ['d', 'file has errors'],
      ],
    );
    assert.deepEqual(actions, ['submit', 'stop', 'snooze']);
  });
});

describe('rerun', () => {
  const chainFiles = {
    a: buildFile(),
    b: buildSuccessorFile('a'),
    c: buildSuccessorFile('b'),
    side: buildSuccessorFile('a'),
  };
  defineStateTests([
    [
      'supersedes all descendants',
      chainFiles,
      (engine) => (finishStepA(engine), engine.submitRun('b'), engine.executeOnRun('a', rerunStep)),
      ['a done*', 'b done*', 'side stopped*', 'c stopped*', 'a waiting'],
    ],
    [
      'does not affect sibling branches',
      chainFiles,
      (engine) => (finishStepA(engine), engine.submitRun('b'), engine.executeOnRun('b', rerunStep)),
      ['a done', 'b done*', 'side waiting', 'c stopped*', 'b waiting'],
    ],
    [
      'recovers a successor after its file is fixed',
      { a: buildFile(), b: buildSuccessorFile('a', 'by: persn') },
      (engine) => (
        finishStepA(engine),
        engine.assertAppError(() => engine.executeOnRun('b', rerunStep), 'invalid', /b\.md:4/),
        engine.saveFiles({ b: buildSuccessorFile('a') }),
        engine.executeOnRun('b', rerunStep)
      ),
      ['a done', 'b failed*', 'b waiting'],
    ],
    [
      'starts a paused automation',
      { a: buildFile(), b: buildSuccessorFile('a') },
      (engine) => (
        engine.executeCommand(setAutomationPaused, { automation: engine.getEntry('b'), paused: true }),
        finishStepA(engine),
        engine.executeOnRun('b', rerunStep)
      ),
      ['a done', 'b stopped*', 'b waiting'],
    ],
  ]);

  it('keeps the chain and the input, and uses the current definition', () => {
    const engine = new InMemoryEngine(chainFiles);
    const firstRun = engine.startRun('a', { context: 'v2' });
    engine.submitRun('a', 'old answer');
    assert.deepEqual(
      engine.executeOnRun('a', previewRerun).map(({ name }) => name),
      ['b', 'side'],
    );
    engine.saveFiles({ a: buildFile('title: New') });
    const { chain, input, title, summary, supersedes } = engine.executeOnRun('a', rerunStep);
    assert.deepEqual(
      { chain, input, title, summary, supersedes },
      { chain: firstRun.id, input: { context: 'v2' }, title: 'New', summary: '', supersedes: firstRun.id },
    );
    assert.equal(engine.runs[0].summary, 'old answer');
  });

  it('rejects an open or superseded run', () => {
    const engine = new InMemoryEngine(chainFiles);
    const { id } = engine.startRun('a');
    engine.assertAppError(() => engine.executeCommand(rerunStep, { id }), 'conflict', /still waiting/);
    engine.submitRun('a');
    engine.executeCommand(rerunStep, { id });
    engine.assertAppError(() => engine.executeCommand(rerunStep, { id }), 'conflict', /superseded/);
  });
});

describe('stop', () => {
  it('stops all open runs of the automation and pauses it', () => {
    const engine = new InMemoryEngine({ a: buildFile(), b: buildFile() });
    for (const name of ['a', 'a', 'b']) engine.startRun(name);
    engine.executeOnRun('a', stopRun, { all: true, pause: true });
    assert.deepEqual(engine.getRunStates(), ['a stopped', 'a stopped', 'b waiting']);
    assert.equal(engine.getRecord('automation', 'app/a').paused, true);
  });
});
