import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { startManualRun } from '../../../src/core/chains/start-manual-run.ts';
import { evaluateCommand } from '../../../src/core/engine/evaluate-command.ts';
import { buildRecordQuery, getQueryKey, matchesQuery } from '../../../src/core/engine/store-query.ts';
import { approveRun } from '../../../src/core/reviews/approve-run.ts';
import { allowAutomation } from '../../../src/core/runs/allow.ts';
import { claimQueuedRun, handleProcessExit } from '../../../src/core/runs/execution.ts';
import { submitRun } from '../../../src/core/runs/submit-run.ts';
import { processRunTimers } from '../../../src/core/runs/timers.ts';
import { Catalog, PERSONAL } from '../../../src/definition/catalog.ts';
import { parseAutomation } from '../../../src/definition/parsing/parse-automation.ts';

export const HOUR_MS = 3_600_000;
export const buildActor = (name = 'dev@example.com') => ({ kind: 'person', name, via: 'cli' });

/** Builds the text of an automation file from `frontMatter` and `body`. */
export const buildFile = (frontMatter = '', body = 'Do it.') =>
  frontMatter ? `---\n${frontMatter}\n---\n${body}\n` : `${body}\n`;
export const buildSuccessorFile = (name, extraFrontMatter = '', body?) =>
  buildFile(`triggers:\n  - finished: ${name}\n${extraFrontMatter}`, body);

export const buildJoinFile = (names, extraFrontMatter = '') =>
  buildFile(`triggers:\n  - finished-all: [${names}]\n${extraFrontMatter}`);

/**
 * Runs the core against an in-memory store. File paths are `name` (in acme/app), `api/name` (in acme/api) or
 * `personal/name`.
 */
export class InMemoryEngine {
  now = Date.parse('2026-01-05T08:00:00Z');
  runs = [];
  timeline = [];
  alerts = [];
  records = new Map();
  files = {};
  catalog;
  /** The number of runs that the last command loaded. */
  loadedRunCount = 0;
  #counter = 0;

  team;

  constructor(files, team?) {
    this.team = team;
    this.saveFiles(files);
  }

  /** Adds or replaces `files`. A null value deletes the file. */
  saveFiles(files) {
    this.files = Object.fromEntries(
      Object.entries({ ...this.files, ...files }).filter(([, text]) => text !== null),
    );
    const entries = Object.entries(this.files).map(([path, text]) => {
      const [name, scope = 'app'] = path.split('/').toReversed();
      const parsed = parseAutomation({
        name,
        text,
        personal: scope === PERSONAL,
        read: () => ({ problem: 'not found' }),
      });
      const version = createHash('sha256')
        .update(name + text)
        .digest('hex');
      return {
        ...parsed,
        name,
        scope,
        checkout: scope === PERSONAL ? null : scope,
        path: `${path}.md`,
        text,
        version,
        named: {},
      };
    });
    const filterByScope = (scope) => entries.filter((entry) => entry.scope === scope);
    this.catalog = new Catalog(
      ['app', 'api'].map((id) => ({ id, label: `acme/${id}`, remotes: [`github.com/acme/${id}`] })),
      ['app', 'api'].map((id) => ({
        id,
        repository: id,
        path: `/${id}`,
        exists: true,
        entries: filterByScope(id),
      })),
      filterByScope(PERSONAL),
      this.team,
    );
  }

  getEntry(path) {
    const [name, scope = 'app'] = path.split('/').toReversed();
    return this.catalog.findEntry(scope === PERSONAL ? null : scope, name);
  }

  getRecord(kind, owner, key = '') {
    return this.records.get(getQueryKey(buildRecordQuery(kind, owner, key)));
  }

  #loadQuery(query) {
    if (query.type === 'record') return this.records.get(getQueryKey(query));
    if (query.type === 'records') {
      const prefix = getQueryKey(buildRecordQuery(query.kind, query.owner));
      return [...this.records]
        .filter(([key, value]) => value && key.startsWith(prefix))
        .map(([key, value]) => ({ key: key.slice(prefix.length), value }));
    }
    if (query.type === 'openCount')
      return this.runs.filter((run) => matchesQuery({ ...query, type: 'open' }, run)).length;
    const matchingRuns = this.runs.filter((run) => matchesQuery(query, run));
    const runs = query.type === 'head' || query.type === 'lastDone' ? matchingRuns.slice(-1) : matchingRuns;
    this.loadedRunCount += runs.length;
    return runs;
  }

  executeCommand(handler, command) {
    const queryResults = new Map();
    this.loadedRunCount = 0;
    for (;;) {
      let [idCounter, seqCounter] = [this.#counter, this.#counter];
      const environment = {
        now: this.now,
        getTimeZone: () => 'UTC',
        generateId: () => `r${String(++idCounter).padStart(6, '0')}`,
        getNextSeq: () => ++seqCounter,
      };
      const evaluation = evaluateCommand(
        queryResults,
        this.catalog,
        handler,
        { actor: buildActor(), ...command },
        environment,
      );
      for (const query of evaluation.queries ?? [])
        queryResults.set(getQueryKey(query), deepFreeze(this.#loadQuery(query)));
      if (evaluation.queries) continue;
      this.#counter = Math.max(idCounter, seqCounter);
      const { created, updated, timeline, records, alerts } = JSON.parse(JSON.stringify(evaluation.changes));
      this.runs = [...this.runs.map((run) => updated.find(({ id }) => id === run.id) ?? run), ...created];
      this.timeline.push(...timeline);
      this.alerts.push(...alerts);
      for (const { kind, owner, key, value } of records)
        this.records.set(getQueryKey(buildRecordQuery(kind, owner, key)), value);
      return evaluation.result;
    }
  }

  startRun(path, overrides = {}) {
    const entry = this.getEntry(path);
    return this.executeCommand(startManualRun, {
      entry,
      checkout: entry.checkout ?? this.catalog.getEntryRepository(entry)?.id ?? null,
      ...overrides,
    });
  }

  /** Returns the newest run of automation `name`. */
  getLatestRun(name) {
    const run = this.runs.findLast((candidate) => candidate.name === name);
    assert.ok(run, `no run of ${name} among ${this.getRunStates().join(', ')}`);
    return run;
  }

  executeOnRun(name, handler, overrides = {}) {
    return this.executeCommand(handler, { id: this.getLatestRun(name).id, ...overrides });
  }

  submitRun(name, response = '', overrides = {}) {
    return this.executeOnRun(name, submitRun, { response, ...overrides });
  }

  approveRun(name, overrides = {}) {
    return this.executeOnRun(name, approveRun, { outcome: 'approved', ...overrides });
  }

  /** Allows the current version of the automation at `path`, or of all automations if `path` is undefined. */
  allowAutomations(path?) {
    for (const filePath of path ? [path] : Object.keys(this.files))
      this.executeCommand(allowAutomation, { entry: this.getEntry(filePath) });
  }

  /** Claims and completes a queued run, as the executor does. */
  executeQueuedRun(name, outcome = {}) {
    assert.ok(this.executeOnRun(name, claimQueuedRun), `${name} is not queued`);
    this.executeOnRun(name, handleProcessExit, { outcome });
  }

  /** Advances the clock by `ms` and processes the due timers. */
  advanceTime(ms) {
    this.now += ms;
    for (const { id, wakeAt } of this.runs)
      if (wakeAt !== null && wakeAt <= this.now) this.executeCommand(processRunTimers, { id, upSince: 0 });
  }

  /** Returns each run as `name state`, with a `*` suffix if it is superseded. */
  getRunStates() {
    return this.runs.map(
      ({ scope, name, state, superseded }) =>
        `${scope === 'app' ? '' : `${scope}/`}${name} ${state}${superseded ? '*' : ''}`,
    );
  }

  /** Asserts that `action` throws an `AppError` with `code` and `message`, and changes no state. */
  assertAppError(action, code, message) {
    const snapshot = JSON.stringify([this.runs, this.timeline, [...this.records]]);
    assert.throws(action, { name: 'AppError', code, message });
    assert.equal(JSON.stringify([this.runs, this.timeline, [...this.records]]), snapshot);
  }
}

/** Freezes `value` recursively, so that a handler that mutates a query result throws. */
function deepFreeze(value) {
  if (typeof value === 'object' && value !== null && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** Defines one test per row of `[title, files, action, expected run states]`. */
export function defineStateTests(rows) {
  for (const [title, files, action, expected] of rows) {
    it(title, () => {
      const engine = new InMemoryEngine(files);
      action(engine);
      assert.deepEqual(engine.getRunStates(), expected);
    });
  }
}
