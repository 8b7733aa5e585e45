import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import path from 'node:path';
import {
  getCleanEnv,
  getCondaBinDirectory,
  getNpmBinDirectory,
  prependToPath,
} from '../../scripts/lib/programs.mjs';
import { getInstalledExtensionPath } from '../support/editor-vsix.ts';
import { copyBuildableSourceTree, copySourceTree } from '../support/source-tree.ts';
import {
  type TestEnvironment,
  collectOutput,
  createTestEnvironment,
  waitUntil,
} from '../support/test-environment.ts';

const CURRENT_NODE_VERSION = '26';
/** The Node of the oldest supported editor. */
const EDITOR_NODE_VERSION = '22.22';
/** Newer than the npm that ships with Node. It rejects git dependencies and blocks install scripts by default. */
const LATEST_NPM_VERSION = '12.2.3';

const AUTOMATION_FILES = {
  '.automations/draft.md': '# Write the draft\n',
  '.automations/publish.md':
    '---\ntriggers:\n  - finished: draft\n  - cron: "0 9 1 1 *"\n---\nPublish {{ previous.summary }}\n',
};

/** Runs npm without the `npm_*` variables of `npm test`. */
function runNpmQuietly(version: 'bundled' | 'latest', cwd: string, ...args: string[]): void {
  const env = getCleanEnv();
  if (version === 'latest') env.PATH = prependToPath(getNpmBinDirectory('npm', LATEST_NPM_VERSION));
  execFileSync('npm', [...args, '--no-audit', '--no-fund', '--prefer-offline'], { cwd, env, stdio: 'pipe' });
}

/** Commits the working tree to a new repository, so that uncommitted changes are tested too. Returns its git URL. */
function createSourceRepositoryUrl(testEnv: TestEnvironment): string {
  copySourceTree(path.join(testEnv.root, 'source'));
  return `git+file://${testEnv.createRepository('source').path}`;
}

function installGlobally(testEnv: TestEnvironment, ...args: string[]): string[] {
  const prefix = path.join(testEnv.root, 'prefix');
  runNpmQuietly('latest', testEnv.root, 'install', '--global', '--prefix', prefix, ...args);
  return [path.join(prefix, 'bin/yourturn')];
}

/** Each `install` returns the command line that starts the installed CLI. */
const INSTALL_METHODS = [
  {
    name: 'the VSIX',
    nodeVersions: [EDITOR_NODE_VERSION, CURRENT_NODE_VERSION],
    install: () => ['node', path.join(getInstalledExtensionPath(), 'dist/cli.js')],
  },
  {
    name: 'the npm tarball',
    install: (testEnv: TestEnvironment) => {
      // `npm pack` rebuilds `dist`.
      const sourceDirectory = path.join(testEnv.root, 'source');
      copyBuildableSourceTree(sourceDirectory);
      runNpmQuietly('bundled', sourceDirectory, 'pack', '--pack-destination', testEnv.root);
      return installGlobally(testEnv, ...globSync(path.join(testEnv.root, '*.tgz')));
    },
  },
  {
    name: 'a git dependency',
    install: (testEnv: TestEnvironment) => {
      const project = testEnv.createRepository('project', { files: { 'package.json': '{}' }, git: false });
      runNpmQuietly(
        'bundled',
        project.path,
        'install',
        '--allow-git=root',
        createSourceRepositoryUrl(testEnv),
      );
      return [path.join(project.path, 'node_modules/.bin/yourturn')];
    },
  },
  {
    name: 'a global git install',
    install: (testEnv: TestEnvironment) =>
      installGlobally(testEnv, '--install-links', '--allow-git=root', createSourceRepositoryUrl(testEnv)),
  },
];

function getNodeBinDirectory(version: string): string {
  const binDirectory = process.version.startsWith(`v${version}.`)
    ? path.dirname(process.execPath)
    : getCondaBinDirectory('nodejs', version);
  assert.ok(binDirectory, `Cannot download Node.js ${version}. Install micromamba, mamba or conda.`);
  return binDirectory;
}

/** Returns helpers that run `commandLine` on Node `nodeVersion`, in a new repository outside the checkout. */
function createInstalledCli(testEnv: TestEnvironment, commandLine: string[], nodeVersion: string) {
  const options = {
    cwd: testEnv.createRepository('site', { files: AUTOMATION_FILES }).path,
    env: {
      ...testEnv.env,
      PATH: prependToPath(getNodeBinDirectory(nodeVersion)),
      // Either variable could hide a warning.
      NODE_OPTIONS: undefined,
      NODE_NO_WARNINGS: undefined,
    },
  };
  const actualVersion = execFileSync('node', ['--version'], options).toString();
  assert.ok(actualVersion.startsWith(`v${nodeVersion}.`), actualVersion);
  const spawnCli = (...args: string[]) => spawn(commandLine[0], [...commandLine.slice(1), ...args], options);
  async function runCliJson(...args: string[]) {
    const child = spawnCli(...args, '--json');
    child.stdin.end();
    const { code, stdout, stderr } = await collectOutput(child);
    assert.deepEqual(
      { code, stderr },
      { code: 0, stderr: '' },
      `yourturn ${args.join(' ')}: ${stdout}${stderr}`,
    );
    return JSON.parse(stdout);
  }
  /** Submits a run of `draft`, and returns the id of the run of `publish` that follows. */
  async function submitDraft(): Promise<string> {
    const { id } = await runCliJson('run', 'draft');
    return (await runCliJson('submit', id, '-m', 'today')).started[0].id;
  }
  return { spawnCli, runCliJson, submitDraft };
}

for (const { name, install, nodeVersions = [CURRENT_NODE_VERSION] } of INSTALL_METHODS) {
  describe(`installed from ${name}`, function () {
    this.timeout(600_000);
    let installEnv: TestEnvironment, userEnv: TestEnvironment, commandLine: string[];
    before(() => {
      installEnv = createTestEnvironment();
      commandLine = install(installEnv);
    });
    after(() => installEnv.close());
    beforeEach(() => (userEnv = createTestEnvironment()));
    afterEach(() => userEnv.close());

    for (const nodeVersion of nodeVersions) {
      it(`runs a chain across a runner restart with no warnings on Node.js ${nodeVersion}`, async () => {
        const { runCliJson, submitDraft } = createInstalledCli(userEnv, commandLine, nodeVersion);
        const nextRunId = await submitDraft();
        await userEnv.killRunner();
        const nextRun = await runCliJson('show', nextRunId);
        assert.deepEqual(
          [nextRun.automation, nextRun.state, nextRun.previous.summary, nextRun.instructions.trim()],
          ['publish', 'waiting', 'today', 'Publish today'],
        );
        assert.equal(readFileSync(path.join(userEnv.home, 'runner.log'), 'utf8'), '');
      });

      it(`runs a chain under \`yourturn serve\` with no warnings on Node.js ${nodeVersion}`, async () => {
        const { spawnCli, runCliJson, submitDraft } = createInstalledCli(userEnv, commandLine, nodeVersion);
        const server = spawnCli('serve');
        const serverOutput = collectOutput(server);
        await waitUntil(async () => (await userEnv.getRunnerPid()) === server.pid);
        assert.equal((await runCliJson('show', await submitDraft())).state, 'waiting');
        await runCliJson('shutdown');
        const { code, stderr } = await serverOutput;
        assert.deepEqual({ code, stderr }, { code: 0, stderr: '' });
      });
    }
  });
}
