import assert from 'node:assert/strict';
import { connectLanguageServer, toFileUri } from '../../test/support/language-client.ts';
import { connectMcp } from '../../test/support/mcp-client.ts';
import {
  buildStepFile,
  buildSuccessorFile,
  createProject,
  getAutomationPath,
  withTestEnvironment,
} from '../../test/support/scenario.ts';
import type { TestEnvironment, TestRepository } from '../../test/support/test-environment.ts';
import { startRuns } from '../chain.ts';
import { type BenchmarkSection, type Measurement, computePercentile, measureDuration } from '../measure.ts';
import { STORED_RUN_COUNT, fillStore } from '../store.ts';

/** Duration in ms by feature name. */
type DurationsByFeature = Record<string, number>;

const RUNBOOK = `## Before you begin

- [ ] Check that **main** is green, and read [the dashboard](https://example.com/dashboard).
- [ ] Tell the team.

\`\`\`sh
git fetch --tags && git log --oneline "$(git describe --tags --abbrev=0)..HEAD"
\`\`\`

`;
const buildText = (bytes: number) => RUNBOOK.repeat(Math.floor(bytes / RUNBOOK.length));

const buildAutomations = (count: number, buildFile: (index: number) => string) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`step${index}`, buildFile(index)]));

/** Chains of five steps: a schedule, a command, a review and two person steps. */
function buildMixedStep(index: number): string {
  const trigger = `triggers: { finished: step${index - 1} }`;
  const frontMatters = [
    'triggers: { at: "09:00", days: Monday }\nfields: [version]',
    `by: command\nrun: node build.mjs package.json\n${trigger}`,
    `by: reviewer\nsend-back: step${index - 2}\n${trigger}`,
  ];
  return buildStepFile(
    frontMatters[index % 5] ?? trigger,
    `# Step ${index}\n\n{{ previous.summary }}\n\n${buildText(2000)}`,
  );
}

const createMixedProject = (testEnv: TestEnvironment, name: string, automationCount: number) =>
  createProject(testEnv, name, buildAutomations(automationCount, buildMixedStep), {
    files: { 'build.mjs': '', 'package.json': '{}' },
  });

async function measureMedian(count: number, operation: () => unknown): Promise<number> {
  const samples: number[] = [];
  while (samples.length < count) samples.push(await measureDuration(operation));
  return computePercentile(samples, 0.5);
}

/** Measures whole CLI commands, including Node startup, with output to a pipe. */
function createCliTimers(testEnv: TestEnvironment, repo: TestRepository) {
  async function runCommand(...args: string[]): Promise<void> {
    const { code, stderr } = await testEnv.runCli(repo, ...args);
    assert.equal(code, 0, stderr);
  }
  return {
    measureOnce: (...args: string[]) => measureDuration(() => runCommand(...args)),
    measureRepeated: (...args: string[]) => measureMedian(3, () => runCommand(...args)),
  };
}

async function measureRepositories(testEnv: TestEnvironment, count: number): Promise<DurationsByFeature> {
  const repos = Array.from({ length: count }, (_, index) => createMixedProject(testEnv, `app${index}`, 10));
  await testEnv.connect().call('repositories/list', { folders: repos.map(({ path }) => path) });
  const repo = repos[0]!;
  const { measureOnce, measureRepeated } = createCliTimers(testEnv, repo);
  const agent = await connectMcp(testEnv, repo);
  const editor = await connectLanguageServer(testEnv);
  const durations = {
    '`check`': await measureRepeated('check'),
    '`inbox`': await measureRepeated('inbox'),
    'MCP `ask_person`': await measureMedian(15, () => agent.call('ask_person', { question: 'Go on?' })),
    "The language server's first diagnostics": await measureDuration(() =>
      editor.open(toFileUri(repo.path, getAutomationPath('step3'))),
    ),
  };
  await Promise.all([agent.client.close(), editor.close()]);
  await measureOnce('shutdown');
  return { ...durations, '`inbox`, starting the runner': await measureOnce('inbox') };
}

async function measureAutomations(testEnv: TestEnvironment, count: number): Promise<DurationsByFeature> {
  const { measureOnce, measureRepeated } = createCliTimers(
    testEnv,
    createMixedProject(testEnv, 'app', count),
  );
  await measureOnce('list');
  return {
    '`check`': await measureRepeated('check'),
    '`list`': await measureRepeated('list'),
    '`run`': await measureRepeated('run', 'step0'),
    '`rename`': await measureOnce('rename', 'step0', 'first'),
  };
}

async function measureOpenRuns(testEnv: TestEnvironment, count: number): Promise<DurationsByFeature> {
  const repo = createProject(testEnv);
  const connection = testEnv.connect(repo);
  await startRuns(connection, repo.path, 'prepare', count);
  const [{ id } = assert.fail()] = await connection.call('runs/list', { limit: 1 });
  const { measureOnce, measureRepeated } = createCliTimers(testEnv, repo);
  const durations: DurationsByFeature = {
    '`inbox`': await measureRepeated('inbox'),
    '`export`': await measureOnce('export', 'backup.json'),
    '`stop --all`': await measureOnce('stop', id, '--all'),
  };
  await withTestEnvironment(async (otherEnv) => {
    await otherEnv.runCliJson(repo, 'status');
    durations['`import`'] = await createCliTimers(otherEnv, repo).measureOnce('import', 'backup.json');
  })();
  return durations;
}

async function measureStoredRuns(testEnv: TestEnvironment, count: number): Promise<DurationsByFeature> {
  const repo = createProject(testEnv);
  await fillStore(testEnv.connect(repo), repo, count);
  const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
  const { measureOnce, measureRepeated } = createCliTimers(testEnv, repo);
  const agent = await connectMcp(testEnv, repo);
  const durations = {
    '`runs`': await measureRepeated('runs'),
    '`runs --search` that finds none': await measureRepeated('runs', '--search', 'flamingo'),
    '`stats`': await measureRepeated('stats'),
    '`submit`': await measureOnce('submit', id),
    'MCP `get_run`': await measureMedian(15, () => agent.call('get_run', { id })),
    '`export`': await measureOnce('export', 'backup.json'),
  };
  await agent.client.close();
  await measureOnce('shutdown');
  return { ...durations, '`runs`, starting the runner': await measureOnce('runs') };
}

async function measureChainLength(testEnv: TestEnvironment, count: number): Promise<DurationsByFeature> {
  const repo = createProject(
    testEnv,
    'app',
    buildAutomations(count, (index) => (index === 0 ? 'Begin.' : buildSuccessorFile(`step${index - 1}`))),
  );
  const connection = testEnv.connect(repo);
  const first = await connection.call('runs/start', { automation: 'step0', cwd: repo.path });
  let { id } = first;
  for (let completedCount = 1; completedCount < count; completedCount++)
    id = (await connection.call('runs/submit', { id })).started[0]!.id;
  const { measureOnce, measureRepeated } = createCliTimers(testEnv, repo);
  return {
    '`show`': await measureRepeated('show', id),
    '`chain`': await measureRepeated('chain', id),
    '`rerun` of the first': await measureOnce('rerun', first.id),
  };
}

async function measureJoinWidth(testEnv: TestEnvironment, count: number): Promise<DurationsByFeature> {
  const lanes = buildAutomations(count, () => buildSuccessorFile('split'));
  const join = buildStepFile(`triggers: { finished-all: [${Object.keys(lanes).join(', ')}] }`);
  const repo = createProject(testEnv, 'app', { ...lanes, split: 'Begin.', join });
  const { id } = await testEnv.runCliJson(repo, 'run', 'split');
  const { measureOnce, measureRepeated } = createCliTimers(testEnv, repo);
  return {
    '`submit` that starts them': await measureOnce('submit', id),
    '`show`': await measureRepeated('show', id),
  };
}

async function measureTextSize(testEnv: TestEnvironment, kilobytes: number): Promise<DurationsByFeature> {
  const text = buildText(kilobytes * 1000);
  const files = { 'response.md': text, 'log.txt': text.repeat(10) };
  const automations = {
    long: text,
    next: buildSuccessorFile('long'),
    print: buildStepFile('by: command\nrun: cat log.txt'),
  };
  const repo = createProject(testEnv, 'app', automations, { files });
  const { measureOnce, measureRepeated } = createCliTimers(testEnv, repo);
  await measureOnce('allow');
  const [long, print] = [
    await testEnv.runCliJson(repo, 'run', 'long'),
    await testEnv.runCliJson(repo, 'run', 'print'),
  ];
  await measureOnce('wait', print.id);
  return {
    '`submit`': await measureOnce('submit', long.id, '-F', 'response.md'),
    '`show`': await measureRepeated('show', long.id),
    '`logs` of ten times that': await measureRepeated('logs', print.id),
  };
}

/** Each scaled dimension, its typical size, and the function that measures the affected features. */
const CASES: [
  what: string,
  usual: number,
  measure: (testEnv: TestEnvironment, size: number) => Promise<DurationsByFeature>,
][] = [
  ['repositories of 10 automations', 10, measureRepositories],
  ['automations', 50, measureAutomations],
  ['open runs', 1000, measureOpenRuns],
  ['runs stored', STORED_RUN_COUNT / 10, measureStoredRuns],
  ['steps in a chain', 50, measureChainLength],
  ['lanes in a join', 20, measureJoinWidth],
  ['KB of text', 100, measureTextSize],
];

export const benchmarkScale: BenchmarkSection = async () => {
  const measurements: Measurement[] = [];
  for (const [dimension, typicalSize, measure] of CASES) {
    const bySize = new Map<number, DurationsByFeature>();
    for (const size of [typicalSize, 10 * typicalSize])
      await withTestEnvironment(async (testEnv) => void bySize.set(size, await measure(testEnv, size)))();
    for (const feature of Object.keys(bySize.get(typicalSize)!)) {
      for (const [size, durations] of bySize)
        measurements.push({
          name: `${feature}, ${size.toLocaleString('en')} ${dimension}`,
          value: durations[feature]!,
          unit: 'ms',
        });
    }
  }
  return measurements;
};
