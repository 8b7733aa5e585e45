import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProgram, getCondaBinDirectory, runNpm } from '../../scripts/lib/programs.mjs';
import { findFreePort, startPostgres } from '../../test/support/postgres.ts';
import { createProject, startAndSubmitRun } from '../../test/support/scenario.ts';
import {
  type TestEnvironment,
  type TestRepository,
  createTestEnvironment,
} from '../../test/support/test-environment.ts';
import { createLocalCaller, startSingleReplica } from '../callers.ts';
import { startChain } from '../chain.ts';
import {
  type BenchmarkSection,
  type Measurement,
  collectSamples,
  computePercentile,
  measureDuration,
} from '../measure.ts';
import { CALLER_COUNT, benchmarkHandOff } from '../peers/race.mjs';
import { STORED_RUN_COUNT, fillStore } from '../store.ts';

const PEERS_DIRECTORY = path.join(import.meta.dirname, '../peers');
const SAMPLE_COUNT = 2000;
const SLOW_SAMPLE_COUNT = 400;
/** Machine speed drifts, so the closest comparisons are interleaved over several rounds. */
const ROUND_COUNT = 3;
const COLD_START_COUNT = 5;
const IDLE_MS = 12_000;

interface PeerResult {
  p50: number;
  p99: number;
  rate: number;
  coldMs?: number;
  idleMb?: number;
}

/** Total resident memory of the process group `pid`. */
function getProcessGroupMemoryMb(pid: number): number {
  const rows = execFileSync('ps', ['-A', '-o', 'pgid=,rss='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((row) => row.trim().split(/\s+/).map(Number));
  return rows.reduce((sum, [group, kibibytes]) => sum + (group === pid ? (kibibytes! * 1024) / 1e6 : 0), 0);
}

/** `createStoreEnv` returns the environment for a new store, which the peer reuses across restarts. */
async function measurePeer(
  name: string,
  sampleCount: number,
  createStoreEnv: () => Promise<Record<string, string>>,
): Promise<PeerResult> {
  async function runPeerProcess<T>(
    env: object,
    args: string[],
    onFirstLine: (line: string, pid: number, ms: number) => T | Promise<T>,
  ): Promise<T> {
    const startTime = performance.now();
    const peer = spawn(process.execPath, [path.join(PEERS_DIRECTORY, `${name}.mjs`), ...args], {
      env: { PATH: process.env.PATH, NODE_NO_WARNINGS: '1', ...env },
      detached: true,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const exited = once(peer, 'exit');
    try {
      const [line] = await Promise.race([
        once(peer.stdout, 'data'),
        exited
          .then(() => sleep(100))
          .then(() => Promise.reject(new Error(`Peer "${name}" exited without printing a result.`))),
      ]);
      return await onFirstLine(String(line), peer.pid!, performance.now() - startTime);
    } finally {
      try {
        process.kill(-peer.pid!, 'SIGKILL');
      } catch {
        // The process group has already exited.
      }
      await exited;
    }
  }
  const idleEnv = await createStoreEnv();
  const coldSamples = await collectSamples(COLD_START_COUNT, () =>
    runPeerProcess(idleEnv, ['idle'], (_line, _pid, ms) => ms),
  );
  const idleMb = await runPeerProcess(idleEnv, ['idle'], (_, pid) =>
    sleep(IDLE_MS).then(() => getProcessGroupMemoryMb(pid)),
  );
  return {
    ...(await runPeerProcess(await createStoreEnv(), ['race', String(sampleCount)], (line): PeerResult =>
      JSON.parse(line),
    )),
    coldMs: computePercentile(coldSamples, 0.5),
    idleMb,
  };
}

const benchmarkLocalRunner = (testEnv: TestEnvironment, repo: TestRepository) =>
  benchmarkHandOff(() => createLocalCaller(testEnv.connect(repo), repo.path), SAMPLE_COUNT);

async function measureEmptyStore(): Promise<PeerResult> {
  const testEnv = createTestEnvironment();
  try {
    const repo = createProject(testEnv);
    const coldSamples = await collectSamples(COLD_START_COUNT, async () => {
      await testEnv.runCliJson(repo, 'shutdown');
      const connection = testEnv.connect(repo);
      const ms = await measureDuration(() => startChain(connection, repo.path));
      await sleep(1000);
      connection.close();
      return ms;
    });
    const { pid } = await testEnv.connect(repo).call('runner/status', {});
    await startAndSubmitRun(testEnv, repo, 'prepare');
    const idleMb = await sleep(IDLE_MS).then(() => getProcessGroupMemoryMb(pid));
    return {
      ...(await benchmarkLocalRunner(testEnv, repo)),
      coldMs: computePercentile(coldSamples, 0.5),
      idleMb,
    };
  } finally {
    await testEnv.close();
  }
}

/** Benchmarks a freshly started runner, as with an empty store, then stops the runs left open. */
async function measureFullStore(testEnv: TestEnvironment, repo: TestRepository): Promise<PeerResult> {
  await testEnv.runCliJson(repo, 'shutdown');
  const result = await benchmarkLocalRunner(testEnv, repo);
  const [{ id }] = await testEnv.runCliJson(repo, 'runs', 'publish', '--limit', '1');
  await testEnv.runCliJson(repo, 'stop', id, '--all');
  await testEnv.runCliJson(repo, 'shutdown');
  return result;
}

function computeMedianResult(results: PeerResult[]): PeerResult {
  const metrics = Object.keys(results[0]!) as (keyof PeerResult)[];
  const computeMedian = (metric: keyof PeerResult) =>
    computePercentile(
      results.map((result) => result[metric]!),
      0.5,
    );
  return Object.fromEntries(metrics.map((metric) => [metric, computeMedian(metric)])) as Required<PeerResult>;
}

const toMeasurements = (toolName: string, { p50, p99, rate, coldMs, idleMb }: PeerResult): Measurement[] => [
  { name: `${toolName}, p50`, value: p50, unit: 'ms' },
  { name: `${toolName}, p99`, value: p99, unit: 'ms' },
  { name: `${toolName}, ${CALLER_COUNT} callers`, value: rate, unit: '/s' },
  ...(coldMs === undefined ? [] : [{ name: `${toolName}, cold start`, value: coldMs, unit: 'ms' }]),
  ...(idleMb === undefined ? [] : [{ name: `${toolName}, idle`, value: idleMb, unit: 'MB' }]),
];

export const benchmarkPeers: BenchmarkSection = async (testEnv) => {
  if (!existsSync(path.join(PEERS_DIRECTORY, 'node_modules')))
    runNpm(['ci'], { cwd: PEERS_DIRECTORY, stdio: ['ignore', 2, 2] });
  const temporalBin =
    findProgram('temporal') ??
    findProgram(path.join(getCondaBinDirectory('temporalio-cli', '1') ?? '/', 'temporal'));
  if (!temporalBin)
    throw new Error(
      'Temporal CLI not found. Install it, or install micromamba to download it automatically.',
    );
  // Node loads these certificates at startup. The runner would inherit the variable, but the peers do not.
  delete process.env.NODE_EXTRA_CA_CERTS;
  let storeCount = 0;
  const createStorePath = () => path.join(testEnv.root, `peer-${++storeCount}.db`);

  const fullRepo = createProject(testEnv);
  await fillStore(testEnv.connect(fullRepo), fullRepo);
  const rounds: Record<'emptyStore' | 'langGraph' | 'fullStore', PeerResult[]> = {
    emptyStore: [],
    langGraph: [],
    fullStore: [],
  };
  for (let round = 0; round < ROUND_COUNT; round++) {
    rounds.fullStore.push(await measureFullStore(testEnv, fullRepo));
    rounds.emptyStore.push(await measureEmptyStore());
    rounds.langGraph.push(
      await measurePeer('langgraph', SAMPLE_COUNT, async () => ({ PEER_STORE: createStorePath() })),
    );
  }
  const [emptyStore, langGraph, fullStore] = [
    computeMedianResult(rounds.emptyStore),
    computeMedianResult(rounds.langGraph),
    computeMedianResult(rounds.fullStore),
  ];
  const temporal = await measurePeer('temporal', SLOW_SAMPLE_COUNT, async () => ({
    PEER_STORE: createStorePath(),
    PEER_PROGRAM: temporalBin,
    PEER_PORT: String(await findFreePort()),
  }));
  const postgres = await startPostgres();
  try {
    const team = await benchmarkHandOff(
      (await startSingleReplica(testEnv, await postgres.createDatabase())).createCaller,
      SLOW_SAMPLE_COUNT,
    );
    const dbos = await measurePeer('dbos', SLOW_SAMPLE_COUNT, async () => ({
      PEER_STORE: await postgres.createDatabase(),
    }));
    const toRatioMeasurement = (name: string, value: number, target: Partial<Measurement>): Measurement => ({
      name,
      value,
      unit: '×',
      ...target,
    });
    const sizeLabel = `${STORED_RUN_COUNT.toLocaleString('en')} runs`;
    return [
      ...Object.entries({
        'Your Turn': emptyStore,
        [`Your Turn, ${sizeLabel}`]: fullStore,
        'Your Turn, team': team,
        LangGraph: langGraph,
        Temporal: temporal,
        DBOS: dbos,
      }).flatMap(([toolName, result]) => toMeasurements(toolName, result)),
      toRatioMeasurement("p50 against LangGraph's", emptyStore.p50 / langGraph.p50, { atMost: 0.5 }),
      toRatioMeasurement("p99 against LangGraph's", emptyStore.p99 / langGraph.p99, { atMost: 0.5 }),
      toRatioMeasurement("Rate against LangGraph's", emptyStore.rate / langGraph.rate, { atLeast: 4 }),
      toRatioMeasurement("Cold start against LangGraph's", emptyStore.coldMs! / langGraph.coldMs!, {
        atMost: 0.5,
      }),
      toRatioMeasurement("Idle memory against LangGraph's", emptyStore.idleMb! / langGraph.idleMb!, {
        atMost: 1,
      }),
      toRatioMeasurement("Team p50 against DBOS's", team.p50 / dbos.p50, { atMost: 0.5 }),
      toRatioMeasurement("Team rate against DBOS's", team.rate / dbos.rate, { atLeast: 2 }),
      toRatioMeasurement(`p50 with ${sizeLabel} against a new store`, fullStore.p50 / emptyStore.p50, {
        atMost: 1.25,
      }),
    ];
  } finally {
    postgres.close();
  }
};
