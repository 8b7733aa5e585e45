import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { runNpm } from './lib/programs.mjs';
import { getSuites } from './lib/test-suites.mjs';

const STATIC_CHECKS = ['lint', 'types'];
const RESULTS_DIRECTORY = path.resolve('test-results');

const readFileIfExists = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : undefined);

/**
 * Runs Node with `args` and returns true if it exits with code 0. If `isBuffered`, the output goes to a log file and is
 * printed at the end, so that concurrent steps do not interleave.
 */
async function runStep(name, args, { env, isBuffered = false } = {}) {
  const logPath = path.join(RESULTS_DIRECTORY, `${name}.log`);
  const output = isBuffered ? openSync(logPath, 'w') : 'inherit';
  if (!isBuffered) console.log(`\n=== ${name}`);
  const startTime = performance.now();
  const child = spawn(process.execPath, args, {
    stdio: ['ignore', output, output],
    env: { ...process.env, ...env },
  });
  const [exitCode] = await once(child, 'exit');
  if (isBuffered) {
    closeSync(output);
    process.stdout.write(`\n=== ${name}\n${readFileSync(logPath, 'utf8')}`);
  }
  console.log(`${name} took ${Math.round((performance.now() - startTime) / 1000)} s`);
  return exitCode === 0;
}

async function runScript(name) {
  return { name, passes: 0, failures: (await runStep(name, ['--run', name])) ? 0 : 1 };
}

async function runSuite({ name, getArgs, env }, isBuffered) {
  const reportPath = path.join(RESULTS_DIRECTORY, `${name}.json`);
  rmSync(reportPath, { force: true });
  const hasSucceeded = await runStep(name, getArgs(reportPath), { env, isBuffered });
  const { passes = 0, failures = 0 } = JSON.parse(readFileIfExists(reportPath) ?? '{}').stats ?? {};
  // A suite that crashed or ran no tests counts as one failure.
  return { name, passes, failures: failures || Number(!hasSucceeded || passes === 0) };
}

/** Builds once, then runs the lanes of `suites` concurrently. */
async function buildAndRunSuites(suites) {
  const buildResult = await runScript('build');
  if (buildResult.failures > 0) return [buildResult];
  const buildInfo = readFileIfExists('dist/build.json');

  const lanes = [...Map.groupBy(suites, ({ lane }) => lane).values()];
  const isBuffered = lanes.length > 1;
  if (isBuffered) console.log('\nEach suite is printed when it ends. Live output: test-results/<suite>.log');
  const laneResults = await Promise.all(
    lanes.map((lane) => Array.fromAsync(lane, (suite) => runSuite(suite, isBuffered))),
  );

  if (readFileIfExists('dist/build.json') !== buildInfo) {
    console.error('\ndist/ was rebuilt while the suites were running, so their results are unreliable.');
    buildResult.failures = 1;
  }
  return [buildResult, ...laneResults.flat()];
}

function printSummary(results) {
  const sumCounts = (key) => results.reduce((sum, result) => sum + result[key], 0);
  const failedNames = results.filter(({ failures }) => failures > 0).map(({ name }) => name);
  if (failedNames.length > 0) console.log(`\nFailed: ${failedNames.join(', ')}`);
  console.log(`\n${sumCounts('passes')} passed, ${sumCounts('failures')} failed`);
}

const { values: options, positionals: requestedNames } = parseArgs({
  options: { full: { type: 'boolean', default: false } },
  allowPositionals: true,
});
const allSuites = Object.entries(getSuites(options.full)).map(([name, suite]) => ({ name, ...suite }));
const knownNames = [...STATIC_CHECKS, ...allSuites.map(({ name }) => name)];
const unknownName = requestedNames.find((name) => !knownNames.includes(name));
if (unknownName !== undefined) {
  console.error(`Unknown suite "${unknownName}". Expected one of: ${knownNames.join(', ')}.`);
  process.exit(2);
}

if (!existsSync('node_modules')) runNpm(['ci'], { stdio: 'inherit' });
mkdirSync(RESULTS_DIRECTORY, { recursive: true });

const isSelected = ({ name, isFullOnly = false }) =>
  requestedNames.length > 0 ? requestedNames.includes(name) : options.full || !isFullOnly;
const selectedChecks = STATIC_CHECKS.filter((name) => isSelected({ name }));
const selectedSuites = allSuites.filter(isSelected);
const results = [
  ...(await Array.fromAsync(selectedChecks, runScript)),
  ...(selectedSuites.length > 0 ? await buildAndRunSuites(selectedSuites) : []),
];
printSummary(results);
process.exitCode = results.some(({ failures }) => failures > 0) ? 1 : 0;
