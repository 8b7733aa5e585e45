import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import path from 'node:path';
import {
  DIST_DIRECTORY,
  collectOutput,
  createTestEnvironment,
  waitUntil,
} from '../support/test-environment.ts';

const buildCommandStep = (script, extraFrontMatter = '') =>
  `---\nby: command\nrun: ${JSON.stringify(script)}\n${extraFrontMatter}\n---\n`;
const CLI_COMMAND = `"${process.execPath}" "${DIST_DIRECTORY}/cli.js"`;

function isProcessAlive(pid) {
  const statPath = `/proc/${pid}/stat`;
  if (process.platform === 'linux')
    return existsSync(statPath) && !/\) Z/.test(readFileSync(statPath, 'utf8'));
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

describe('command steps', () => {
  let testEnv;
  beforeEach(() => (testEnv = createTestEnvironment()));
  afterEach(() => testEnv.close());

  async function createAllowedRepository(automations, files = {}, name = 'app') {
    const automationFiles = Object.entries(automations).map(([stem, text]) => [
      `.automations/${stem}.md`,
      text,
    ]);
    const repo = testEnv.createRepository(name, {
      files: { ...Object.fromEntries(automationFiles), ...files },
    });
    await testEnv.runCliJson(repo, 'allow');
    return repo;
  }
  const waitForRunEnd = (id) => testEnv.connect().call('runs/wait', { id });
  const runToEnd = async (repo, name, launchOptions = {}) =>
    waitForRunEnd(
      JSON.parse((await collectOutput(testEnv.spawnCli(repo, ['run', name, '--json'], launchOptions))).stdout)
        .id,
    );

  /**
   * Together with `PROCESS_TREE_SCRIPT`: a shell, a child that ignores SIGTERM, and a grandchild outside the process
   * group.
   */
  const DAEMON_SCRIPT = `require('fs').appendFileSync('pids', require('child_process').spawn('sleep', ['300'], { detached: true, stdio: 'ignore' }).pid + '\\n'); process.exit()`;
  const PROCESS_TREE_SCRIPT = `echo $$ >> pids; (trap '' TERM; exec sleep 300) & echo $! >> pids; "${process.execPath}" -e "${DAEMON_SCRIPT}"; echo up; wait`;
  const waitForPids = (repo) =>
    waitUntil(() => {
      const pids = repo.read('pids').trim().split('\n').map(Number);
      return pids.length === 3 && pids;
    });

  it('holds a new or changed command and shows its diff until it is allowed', async () => {
    const repo = testEnv.createRepository('app', {
      files: { '.automations/build.md': buildCommandStep('sh build.sh'), 'build.sh': 'echo one > out\n' },
    });
    const firstRun = await testEnv.runCliJson(repo, 'run', 'build');
    assert.deepEqual([firstRun.state, existsSync(path.join(repo.path, 'out'))], ['held', false]);
    await testEnv.runCliJson(repo, 'allow', 'build');
    assert.equal((await waitForRunEnd(firstRun.id)).state, 'done');

    repo.write('build.sh', 'echo two > out\n');
    const secondRun = await testEnv.runCliJson(repo, 'run', 'build');
    assert.match(
      (await testEnv.runCli(repo, 'show', secondRun.id)).stdout,
      /Changed: build.sh[^]*-echo one > out\n.*\+echo two > out/,
    );
    assert.equal(repo.read('out'), 'one\n');
    repo.runGit('checkout', 'build.sh');
    assert.equal((await runToEnd(repo, 'build')).state, 'done');
  });

  it('does not run a script that changed after its run was held', async () => {
    const repo = testEnv.createRepository('app', {
      files: { '.automations/build.md': buildCommandStep('sh build.sh'), 'build.sh': 'true\n' },
    });
    const { id } = await testEnv.runCliJson(repo, 'run', 'build');
    repo.write('build.sh', 'touch pulled\n');
    await testEnv.runCliJson(repo, 'allow', id);
    assert.match((await waitForRunEnd(id)).reason, /build.sh has changed since it was allowed/);
    assert.ok(!existsSync(path.join(repo.path, 'pulled')));
  });

  it('does not hold a command again because of files that it wrote', async () => {
    const repo = await createAllowedRepository({
      count: buildCommandStep('echo x >> tally.txt; wc -l < tally.txt'),
    });
    assert.deepEqual(
      [(await runToEnd(repo, 'count')).summary.trim(), (await runToEnd(repo, 'count')).summary.trim()],
      ['1', '2'],
    );
  });

  it('passes a response as data, without shell evaluation', async () => {
    const script =
      'cat > stdin.json; printf %s "$YOURTURN_PREVIOUS_SUMMARY" > summary.txt; printf %s "$NOTE" > env.txt';
    const repo = await createAllowedRepository({
      ask: 'Say.',
      use: buildCommandStep(script, 'env:\n  NOTE: "<{{ previous.summary }}>"\ntriggers:\n  - finished: ask'),
    });
    const response = '$(touch x); " `touch y` {{ run.id }}';
    const { started } = await testEnv.runCliJson(
      repo,
      'submit',
      (await testEnv.runCliJson(repo, 'run', 'ask')).id,
      '-m',
      response,
    );
    assert.equal((await waitForRunEnd(started[0].id)).state, 'done');
    const stdin = JSON.parse(repo.read('stdin.json'));
    assert.deepEqual(
      [stdin.previous.summary, stdin.steps.ask.summary, repo.read('summary.txt'), repo.read('env.txt')],
      [response, response, response, `<${response}>`],
    );
    assert.ok(!['x', 'y'].some((name) => existsSync(path.join(repo.path, name))));
  });

  for (const [title, script, extraFrontMatter, expected] of [
    [
      'uses the tail of stdout as the summary',
      'echo noise >&2; printf "\\033[32mok\\033[0m\\n"',
      '',
      { state: 'done', summary: 'ok' },
    ],
    ['prefers the summary file', 'echo out; printf own > "$YOURTURN_SUMMARY"', '', { summary: 'own' }],
    [
      'reports fields, links and files',
      `echo '{"fields":{"n":"3"},"links":["https://example.com/b"],"files":["a.txt"]}' > "$YOURTURN_OUTPUT"`,
      'fields:\n  n: { type: number }',
      {
        fields: { n: 3 },
        links: [{ title: 'https://example.com/b', url: 'https://example.com/b' }],
        files: ['a.txt'],
      },
    ],
    [
      'fails on output that is not JSON',
      'echo "{" > "$YOURTURN_OUTPUT"',
      '',
      { state: 'failed', reason: /YOURTURN_OUTPUT is invalid/ },
    ],
    [
      'fails at the first failing script line',
      'echo why >&2\n(exit 3)\necho on',
      '',
      { state: 'failed', reason: 'The process exited with code 3.', summary: 'why' },
    ],
    ['reports a missing shell', 'true', 'shell: no-such-shell', { reason: /"no-such-shell" was not found/ }],
    ['reports a missing cwd', 'true', 'cwd: nowhere', { reason: /nowhere does not exist/ }],
    [
      'retries a failed command',
      'echo x >> tries; test "$(wc -l < tries)" -eq 2',
      'retries: 1',
      { state: 'done' },
    ],
    [
      'cannot allow from inside a run',
      `${CLI_COMMAND} allow it`,
      '',
      { reason: 'The process exited with code 4.' },
    ],
  ]) {
    it(title, async () => {
      const result = await runToEnd(
        await createAllowedRepository({ it: buildCommandStep(script, extraFrontMatter) }),
        'it',
      );
      for (const [key, value] of Object.entries(expected))
        (value instanceof RegExp ? assert.match : assert.deepEqual)(result[key], value);
    });
  }

  it('executes the runs of one automation serially, in order', async () => {
    const repo = await createAllowedRepository({
      it: buildCommandStep(
        'echo "in $N" >> order; sleep 0.1; echo "out $N" >> order',
        'env:\n  N: "{{ input.context }}"',
      ),
    });
    const client = testEnv.connect(repo);
    const runs = await Promise.all(
      ['1', '2', '3'].map((context) =>
        client.call('runs/start', { cwd: repo.path, automation: 'it', context }),
      ),
    );
    await waitForRunEnd(runs[2].id);
    assert.equal(repo.read('order'), 'in 1\nout 1\nin 2\nout 2\nin 3\nout 3\n');
  });

  it('streams its log to `logs -f`', async () => {
    const repo = await createAllowedRepository({
      it: buildCommandStep('echo first; until [ -d go ]; do sleep 0.05; done; echo sécond'),
    });
    const { id } = await testEnv.runCliJson(repo, 'run', 'it');
    const logsProcess = testEnv.spawnCli(repo, ['logs', id, '-f']);
    let output = '';
    logsProcess.stdout.on('data', (chunk) => (output += chunk));
    await waitUntil(() => output === 'first\n');
    repo.write('go/on', '');
    await waitUntil(() => logsProcess.exitCode === 0 && output === 'first\nsécond\n');
    assert.equal((await testEnv.runCli(repo, 'logs', id)).stdout, output);
  });

  it('truncates a 1 GB log to its head and tail with bounded memory', async function () {
    this.timeout(120_000);
    const repo = await createAllowedRepository({
      it: buildCommandStep(
        'echo begin; yes 0123456789012345678901234567890123456789 | head -c 1000000000; echo end',
      ),
    });
    const { id, state } = await runToEnd(repo, 'it');
    if (process.platform === 'linux') {
      const peakKb = Number(
        /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${await testEnv.getRunnerPid()}/status`, 'utf8'))[1],
      );
      assert.ok(peakKb < 300_000, `${peakKb} kB`);
    }
    const { log } = await testEnv.runCliJson(repo, 'logs', id);
    assert.deepEqual(
      [state, log.slice(0, 6), log.slice(-4), Math.floor(log.length / 2 ** 20)],
      ['done', 'begin\n', 'end\n', 10],
    );
    assert.match(log, /bytes omitted/);
  });

  it('kills the process tree on stop', async () => {
    const repo = await createAllowedRepository({ it: buildCommandStep(PROCESS_TREE_SCRIPT) });
    const { id } = await testEnv.runCliJson(repo, 'run', 'it');
    const pids = await waitForPids(repo);
    assert.equal((await testEnv.runCliJson(repo, 'stop', id)).state, 'stopped');
    assert.deepEqual(pids.filter(isProcessAlive), []);
  });

  it('kills the process tree on timeout', async () => {
    const repo = await createAllowedRepository({ it: buildCommandStep(PROCESS_TREE_SCRIPT, 'timeout: 3s') });
    assert.match((await runToEnd(repo, 'it')).reason, /timed out after 3 ?s/);
    assert.deepEqual((await waitForPids(repo)).filter(isProcessAlive), []);
  });

  it('kills orphaned processes after a crash and fails the run without a retry', async () => {
    const repo = await createAllowedRepository({ it: buildCommandStep(PROCESS_TREE_SCRIPT, 'retries: 2') });
    const { id } = await testEnv.runCliJson(repo, 'run', 'it');
    const pids = await waitForPids(repo);
    await waitUntil(async () => (await testEnv.runCliJson(repo, 'logs', id)).log === 'up\n');
    await testEnv.killRunner();
    // Simulates the files left by a crash immediately after another run's result was stored.
    testEnv.getDirectory('home').write('running/stray/0', 'old log');
    assert.deepEqual(pids.filter(isProcessAlive), pids);
    assert.match((await testEnv.runCliJson(repo, 'show', id)).reason, /runner exited unexpectedly/);
    assert.deepEqual(
      [
        pids.filter(isProcessAlive),
        await waitForPids(repo),
        (await testEnv.runCliJson(repo, 'logs', id)).log,
      ],
      [[], pids, 'up\n'],
    );
    assert.deepEqual(readdirSync(path.join(testEnv.home, 'running')), []);
  });

  it("passes the caller's environment only to commands in the same checkout", async () => {
    const printScript = 'echo "$TOKEN|$ELECTRON_RUN_AS_NODE$VSCODE_PID"';
    const app = await createAllowedRepository({
      first: buildCommandStep(printScript),
      second: buildCommandStep(printScript, 'triggers:\n  - finished: first'),
    });
    const otherRepo = await createAllowedRepository(
      { third: buildCommandStep(printScript, 'triggers:\n  - finished: second\n    repository: app') },
      {},
      'other',
    );
    await runToEnd(app, 'first', {
      env: { TOKEN: 'app-secret', ELECTRON_RUN_AS_NODE: '1', VSCODE_PID: '1' },
    });
    const waitForSummary = (repo, name) =>
      waitUntil(
        async () => (await waitForRunEnd((await testEnv.runCliJson(repo, 'runs', name))[0].id)).summary,
      );
    assert.deepEqual(
      [
        await waitForSummary(app, 'first'),
        await waitForSummary(app, 'second'),
        await waitForSummary(otherRepo, 'third'),
      ],
      ['app-secret|', 'app-secret|', '|'],
    );
  });

  it('holds a command loop at the limit and names the cycle', async () => {
    const repo = await createAllowedRepository({
      a: buildCommandStep('true', 'triggers:\n  - finished: b'),
      b: buildCommandStep('true', 'triggers:\n  - finished: a'),
    });
    await testEnv.runCliJson(repo, 'run', 'a');
    const heldRun = await waitUntil(
      async () => (await testEnv.callRunner(repo, 'runs/inbox', {}))[0] ?? false,
    );
    assert.deepEqual([heldRun.state, (await testEnv.runCliJson(repo, 'runs')).length], ['held', 21]);
    assert.match(heldRun.reason, /a → b → a/);
  });
});
