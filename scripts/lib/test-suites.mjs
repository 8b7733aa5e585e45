import { globSync } from 'node:fs';
import path from 'node:path';

/**
 * A suite is a Node process that writes mocha's JSON `stats` to `reportPath`. Suites in one lane run in sequence, and
 * the two lanes run side by side. Only one lane drives an editor, because two editors would overload two cores.
 *
 * @typedef {{ lane: string, getArgs: (reportPath: string) => string[], env?: object, isFullOnly?: boolean }} Suite
 */

const MOCHA = 'node_modules/mocha/bin/mocha.js';

/** These suites spend much of their time waiting for other processes and their timers. */
const PARALLEL_FLAGS = ['--parallel', '--jobs', '2'];

const buildMochaArgs = (directory, reportPath) => [
  `test/${directory}/**/*.test.ts`,
  '--forbid-only',
  '--exit',
  '--reporter=./scripts/lib/reporter.cjs',
  `--reporter-option=output=${reportPath}`,
];

/** @returns {Suite} */
function defineMochaSuite(directory, { lane = 'main', program = MOCHA, flags = [], ...options } = {}) {
  return {
    lane,
    getArgs: (reportPath) => [program, ...buildMochaArgs(directory, reportPath), ...flags],
    ...options,
  };
}

/**
 * Returns the suites by name, in execution order. `isFull` selects the longer variant of a suite that has one.
 *
 * @returns {Record<string, Suite>}
 */
export function getSuites(isFull) {
  const suites = {
    unit: defineMochaSuite('unit'),
    ui: defineMochaSuite('ui'),
    runner: defineMochaSuite('runner', { flags: PARALLEL_FLAGS }),
    team: defineMochaSuite('team', { flags: PARALLEL_FLAGS }),
    host: { lane: 'editor', getArgs: (reportPath) => ['test/host/launch.ts', reportPath] },
    editor: defineMochaSuite('editor', { lane: 'editor' }),
    package: defineMochaSuite('package'),
    soak: defineMochaSuite('soak', { isFullOnly: true }),
    agents: defineMochaSuite('agents', {
      isFullOnly: true,
      env: isFull ? { TEST_AGENTS: 'claude,codex,gemini,copilot' } : {},
    }),
    'runner-postgres': defineMochaSuite('runner', {
      isFullOnly: true,
      program: 'test/runner/launch-on-postgres.ts',
      flags: PARALLEL_FLAGS,
    }),
    'editor-current': defineMochaSuite('editor', {
      isFullOnly: true,
      lane: 'editor',
      env: { TEST_EDITOR: 'current' },
    }),
  };
  // A new directory of tests runs even if it is not listed above.
  for (const file of globSync('test/*/**/*.test.ts')) {
    const directory = file.split(path.sep)[1];
    suites[directory] ??= defineMochaSuite(directory);
  }
  return suites;
}
