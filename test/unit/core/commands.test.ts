import assert from 'node:assert/strict';
import { ingestEvents } from '../../../src/core/chains/ingest-events.ts';
import { startScheduledRuns } from '../../../src/core/chains/schedules.ts';
import { recordDeliveryAttempt } from '../../../src/core/notifications/deliveries.ts';
import { allowAutomation, allowRun } from '../../../src/core/runs/allow.ts';
import { claimQueuedRun } from '../../../src/core/runs/execution.ts';
import { dismissRun } from '../../../src/core/runs/inbox.ts';
import { stopRun } from '../../../src/core/runs/stop-run.ts';
import {
  HOUR_MS,
  InMemoryEngine,
  buildActor,
  buildFile,
  buildSuccessorFile,
  defineStateTests,
} from './in-memory-engine.ts';

const COMMAND_FRONT_MATTER = 'by: command\nrun: make';
const buildCommandFile = (extraFrontMatter = '') => buildFile(`${COMMAND_FRONT_MATTER}\n${extraFrontMatter}`);
const buildNotifyYaml = (on = '') => `notify:\n  - webhook: https://example.com/hook\n    ${on}`;

describe('allowed versions', () => {
  defineStateTests([
    [
      'holds a project command until it is allowed',
      { a: buildCommandFile() },
      (engine) => engine.startRun('a'),
      ['a held'],
    ],
    [
      'does not hold a personal command',
      { 'personal/a': buildCommandFile() },
      (engine) => engine.startRun('personal/a'),
      ['personal/a queued'],
    ],
    [
      'releases all runs of the allowed version',
      { a: buildCommandFile() },
      (engine) => (engine.startRun('a'), engine.startRun('a'), engine.executeOnRun('a', allowRun)),
      ['a queued', 'a queued'],
    ],
    [
      'does not release runs of another version',
      { a: buildCommandFile() },
      (engine) => (
        engine.startRun('a'),
        engine.saveFiles({ a: buildCommandFile('cwd: web') }),
        engine.startRun('a'),
        engine.allowAutomations('a')
      ),
      ['a held', 'a queued'],
    ],
    [
      'keeps a version allowed after switching versions',
      { a: buildCommandFile() },
      (engine) => (
        engine.allowAutomations('a'),
        engine.saveFiles({ a: buildCommandFile('cwd: web') }),
        engine.allowAutomations('a'),
        engine.saveFiles({ a: buildCommandFile() }),
        engine.startRun('a')
      ),
      ['a queued'],
    ],
    [
      'does not apply to another repository',
      { a: buildCommandFile(), 'api/a': buildCommandFile() },
      (engine) => (engine.allowAutomations('a'), engine.startRun('api/a')),
      ['api/a held'],
    ],
  ]);

  it('rejects a stale version and a call from inside a run', () => {
    const engine = new InMemoryEngine({ a: buildCommandFile() });
    const { version } = engine.getEntry('a');
    engine.saveFiles({ a: buildCommandFile('cwd: web') });
    const entry = engine.getEntry('a');
    engine.assertAppError(
      () => engine.executeCommand(allowAutomation, { entry, version }),
      'conflict',
      /has changed/,
    );
    engine.assertAppError(
      () => engine.executeCommand(allowAutomation, { entry, actor: { ...buildActor(), insideRun: 'r1' } }),
      'forbidden',
      /inside run r1/,
    );
  });
});

describe('command runs', () => {
  const startAllowedRun = (files, name = 'a') => {
    const engine = new InMemoryEngine(files);
    engine.allowAutomations();
    engine.startRun(name);
    return engine;
  };

  it('triggers `finished` on success and `failed` on failure', () => {
    const files = {
      a: buildCommandFile(),
      ok: buildSuccessorFile('a'),
      sorry: buildFile('triggers:\n  - failed: a'),
    };
    const [succeeding, failing] = [startAllowedRun(files), startAllowedRun(files)];
    succeeding.executeQueuedRun('a', { summary: 'built' });
    failing.executeQueuedRun('a', { error: 'It exited with code 2.', summary: 'no such target' });
    assert.deepEqual(
      [succeeding.getRunStates(), failing.getRunStates()],
      [
        ['a done', 'ok waiting'],
        ['a failed', 'sorry waiting'],
      ],
    );
    assert.equal(failing.getLatestRun('sorry').previous.summary, 'It exited with code 2.\n\nno such target');
  });

  it('keeps a failed run in the inbox until it is dismissed', () => {
    const engine = startAllowedRun({ a: buildCommandFile() });
    engine.executeQueuedRun('a', { error: 'It broke.' });
    assert.deepEqual(
      [engine.getLatestRun('a').inInbox, engine.executeOnRun('a', dismissRun).inInbox],
      [true, false],
    );
  });

  it('fails when a declared field is missing', () => {
    const engine = startAllowedRun({ a: buildCommandFile('fields:\n  version: {}') });
    engine.executeQueuedRun('a', { fields: { other: 1 } });
    assert.match(engine.getLatestRun('a').reason, /version/);
  });

  it('fails before starting when a required env value is missing', () => {
    const optionalFieldFile = buildFile('fields:\n  tag: { required: false }');
    const buildEnvFile = (name) =>
      buildSuccessorFile('a', `${COMMAND_FRONT_MATTER}\nenv:\n  V: "v{{ previous.fields.${name} }}"`);
    const engine = startAllowedRun({ a: optionalFieldFile, b: buildEnvFile('tag'), c: buildEnvFile('typo') });
    engine.submitRun('a');
    assert.deepEqual(engine.executeOnRun('b', claimQueuedRun).env, { V: 'v' });
    assert.equal(engine.executeOnRun('c', claimQueuedRun), undefined);
    assert.match(engine.getLatestRun('c').reason, /previous.fields.typo/);
  });

  it('merges schedule occurrences into the pending run', () => {
    const engine = new InMemoryEngine({ a: buildCommandFile('triggers:\n  - every: 1h') });
    for (const ms of [0, HOUR_MS, HOUR_MS, HOUR_MS]) {
      engine.advanceTime(ms);
      engine.executeCommand(startScheduledRuns, { entry: engine.getEntry('a'), user: '', upSince: 0 });
    }
    assert.deepEqual(engine.getRunStates(), ['a held']);
    assert.deepEqual(engine.getLatestRun('a').input.event, {
      scheduledAt: '2026-01-05T11:00:00.000Z',
      missed: 3,
    });
  });

  it('holds the 11th iteration of a loop, names the loop and continues when allowed', () => {
    const engine = startAllowedRun({
      a: buildSuccessorFile('b', COMMAND_FRONT_MATTER),
      b: buildSuccessorFile('a', COMMAND_FRONT_MATTER),
    });
    for (let iteration = 0; iteration < 20; iteration++) engine.executeQueuedRun(iteration % 2 ? 'b' : 'a');
    assert.deepEqual([engine.runs.length, engine.getLatestRun('a').state], [21, 'held']);
    assert.match(engine.getLatestRun('a').reason, /a → b → a/);
    assert.equal(engine.executeOnRun('a', allowRun).state, 'queued');
  });

  it('does not hold a loop that includes a person step', () => {
    const engine = startAllowedRun({
      a: buildSuccessorFile('b', COMMAND_FRONT_MATTER),
      b: buildSuccessorFile('a'),
    });
    for (let iteration = 0; iteration < 15; iteration++) {
      engine.executeQueuedRun('a');
      engine.submitRun('b');
    }
    assert.equal(engine.getLatestRun('a').state, 'queued');
  });

  it('inherits the unattended run count in chains caused by its own commits', () => {
    const engine = startAllowedRun({ a: buildCommandFile('triggers:\n  - git: commit') });
    const entry = engine.getEntry('a');
    for (let iteration = 0; iteration < 10; iteration++) {
      engine.executeQueuedRun('a');
      engine.executeCommand(ingestEvents, {
        entry,
        user: '',
        events: [
          { triggers: entry.triggers, event: {}, detail: '', causedBy: [engine.getLatestRun('a').id] },
        ],
      });
    }
    assert.equal(engine.getLatestRun('a').state, 'held');
  });
});

describe('events', () => {
  it('deduplicates events by id, and not events without an id', () => {
    const engine = new InMemoryEngine({ a: buildFile('triggers:\n  - webhook: token') });
    const entry = engine.getEntry('a');
    const sendEvent = (id) =>
      engine.executeCommand(ingestEvents, {
        entry,
        user: '',
        events: [{ id, triggers: entry.triggers, event: {}, detail: '' }],
      })[0].run.id;
    assert.equal(sendEvent('x'), sendEvent('x'));
    assert.notEqual(sendEvent(undefined), sendEvent(undefined));
  });
});

describe('notifications', () => {
  const getDeliveries = (engine, name = 'a') =>
    engine.getLatestRun(name).deliveries.map((id) => engine.getRecord('delivery', id));

  it('enqueues a delivery for each configured event', () => {
    const engine = new InMemoryEngine({ a: buildFile(buildNotifyYaml('on: [waiting, stopped]')) });
    engine.allowAutomations();
    engine.startRun('a');
    engine.executeOnRun('a', stopRun);
    assert.deepEqual(
      getDeliveries(engine).map(({ event, state }) => `${event} ${state}`),
      ['waiting pending', 'stopped pending'],
    );
  });

  it('holds a delivery until the version is allowed, without blocking the chain', () => {
    const engine = new InMemoryEngine({ a: buildFile(buildNotifyYaml()), b: buildSuccessorFile('a') });
    engine.startRun('a');
    engine.submitRun('a');
    const [{ id, state }] = getDeliveries(engine);
    assert.deepEqual(
      [
        state,
        engine.getRecord('outbox', id),
        engine.getLatestRun('a').inInbox,
        engine.getLatestRun('b').state,
      ],
      ['held', undefined, true, 'waiting'],
    );
    engine.executeOnRun('a', allowRun);
    assert.deepEqual(
      [engine.getRecord('outbox', id), engine.getLatestRun('a').inInbox],
      [{ dueAt: engine.now }, false],
    );
  });

  it('retries with increasing delays and fails after 10 attempts', () => {
    const engine = new InMemoryEngine({ 'personal/a': buildFile(buildNotifyYaml()) });
    engine.startRun('personal/a');
    engine.submitRun('a');
    const [{ id }] = getDeliveries(engine);
    const retryDelays = [];
    while (engine.getRecord('outbox', id)) {
      retryDelays.push(engine.getRecord('outbox', id).dueAt - engine.now);
      engine.executeCommand(recordDeliveryAttempt, { id, ok: false, detail: '503' });
    }
    assert.deepEqual(
      retryDelays,
      [...new Set(retryDelays)].toSorted((a, b) => a - b),
    );
    assert.deepEqual(
      [getDeliveries(engine)[0].state, getDeliveries(engine)[0].attempts.length],
      ['failed', 10],
    );
  });
});
