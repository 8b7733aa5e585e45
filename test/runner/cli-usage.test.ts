import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { COMMANDS } from '../../src/cli/commands/index.ts';
import {
  TWO_STEP_CHAIN,
  buildStepFile,
  buildSuccessorFile,
  createProject,
  expectCliError,
  getAutomationPath,
  startForegroundRunner,
  withTestEnvironment,
} from '../support/scenario.ts';

describe('CLI usage', () => {
  it(
    'lists every command in --help and docs/cli.md without starting a runner',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const help = await testEnv.runCli(repo, '--help');
      const manual = readFileSync('docs/cli.md', 'utf8');
      assert.equal(help.code, 0);
      for (const { usage } of Object.values(COMMANDS).flat()) {
        assert.ok(help.stdout.includes(`  ${usage} `), usage);
        assert.ok(manual.includes(`\`${usage}`), usage);
      }
      assert.match((await testEnv.runCli(repo, 'submit', '--help')).stdout, /--field[^]*Examples:/);
      assert.match((await testEnv.runCli(repo, '--version')).stdout, /^\d+\.\d+\.\d+\n$/);
      assert.equal(existsSync(testEnv.home), false);
    }),
  );

  for (const [args, expectedMessage] of [
    [['inbx'], /unknown command 'inbx'[^]*inbox/],
    [['submit'], /missing required argument 'run'/],
    [['inbox', 'extra'], /too many arguments/],
    [['runs', '--state', 'open'], /waiting, held/],
    [['runs', '--limit', '0'], /whole number/],
    [['submit', 'x', '--field', 'version'], /name=value/],
    [['submit', 'x', '-m', 'a', '-F', 'b'], /cannot be used with/],
    [['submit', 'x', '-F', 'absent.md'], /Cannot read absent\.md/],
    [['snooze', 'x', '5'], /5/],
    [['new', 'x', '--run', 'make'], /--by command/],
    [['new', 'x', '--template', 'absent'], /Available templates:\n {2}\w/],
    [['new', '../outside'], /name/i],
    [['import', 'absent.json'], /File "absent\.json" not found/],
    [['run', 'prepar'], /prepare/],
    [['show', 'zzzzzz'], /zzzzzz/],
    [['show', ''], /id is empty/],
    [['run', '../other/.automations/prepare.md'], /Automation ".*" not found/],
  ]) {
    it(
      `rejects "${args.join(' ')}" with a JSON error that names the cause`,
      withTestEnvironment(async (testEnv) => {
        const { code, stdout } = await testEnv.runCli(createProject(testEnv), ...args, '--json');
        assert.match(JSON.parse(stdout).error.message, expectedMessage);
        assert.equal(code, 2);
      }),
    );
  }

  it(
    'prints errors on stderr without --json',
    withTestEnvironment(async (testEnv) => {
      const { code, stdout, stderr } = await testEnv.runCli(createProject(testEnv), 'inbx');
      assert.deepEqual([code, stdout], [2, '']);
      assert.match(stderr, /^error: unknown command/);
    }),
  );

  it(
    'suggests the correct usage in error messages',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', { grant: buildStepFile('inputs: [who]\nfields: [ticket]') });
      const { id } = await testEnv.runCliJson(repo, 'run', 'grant', '--input', 'who=ops');
      for (const [args, expectedHint] of [
        [['run', 'grant'], /Add: --input who=…/],
        [['submit', id, '-m', 'Done'], /Add: --field ticket=…/],
        [['submit', id, 'Done'], /For example: yourturn submit \w+ -m/],
        [['submit', 'grant'], /yourturn inbox/],
        [['approve', id], /yourturn show/],
        [['logs', id], /no log/],
      ]) {
        assert.match((await testEnv.runCli(repo, ...args)).stderr, expectedHint);
      }
    }),
  );

  it(
    'reports that a command step rewritten by a rename must be allowed again',
    withTestEnvironment(async (testEnv) => {
      const build = buildStepFile('by: command\nrun: echo\ntriggers: { finished: prepare }');
      const repo = createProject(testEnv, 'app', { ...TWO_STEP_CHAIN, build });
      await testEnv.runCliJson(repo, 'allow');
      assert.doesNotMatch((await testEnv.runCli(repo, 'rename', 'build', 'make')).stdout, /allow/);
      assert.match((await testEnv.runCli(repo, 'rename', 'prepare', 'plan')).stdout, /yourturn allow/);
    }),
  );

  it(
    'accepts file paths as automation names, and case-insensitive option values',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      await testEnv.runCliJson(repo, 'run', getAutomationPath('prepare'));
      assert.equal(
        (await testEnv.runCliJson(repo, 'runs', 'prepare.md', '--all', '--state', 'Waiting')).length,
        1,
      );
      const created = await testEnv.runCliJson(
        repo,
        'new',
        'check',
        '--by',
        'Reviewer',
        '--after',
        getAutomationPath('publish'),
      );
      assert.deepEqual([created.by, created.triggers], ['reviewer', ['After publish']]);
      assert.equal((await testEnv.runCliJson(repo, 'chain')).steps.length, 3);
      assert.equal((await testEnv.runCliJson({ path: testEnv.root }, 'stats'))[0].repository, 'app');
    }),
  );

  it(
    'creates a chain with `new`, including from a subdirectory',
    withTestEnvironment(async (testEnv) => {
      const repo = testEnv.createRepository('app');
      const subdirectory = { path: path.join(repo.path, 'src') };
      mkdirSync(subdirectory.path);
      const first = await testEnv.runCliJson(subdirectory, 'new', 'prepare', '--title', 'Prepare: #1');
      assert.deepEqual(
        [first.file, first.title],
        [path.join(repo.path, getAutomationPath('prepare')), 'Prepare: #1'],
      );
      await testEnv.runCliJson(repo, 'new', 'publish', '--after', 'prepare');
      const run = await testEnv.runCliJson(subdirectory, 'run', 'prepare');
      const { started } = await testEnv.runCliJson(repo, 'submit', run.id.slice(0, 4));
      assert.deepEqual(
        started.map((next) => next.title),
        ['Publish'],
      );
      assert.match((await expectCliError(testEnv, repo, 3, 'new', 'Prepare')).message, /already exists/);
      assert.match(
        (await testEnv.runCli(repo, 'new', 'tell', '--after', 'publsh')).stdout,
        /tell\.md:\d+:\d+: .*publish/,
      );
    }),
  );

  it(
    'distinguishes personal and project automations with the same name',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      await testEnv.runCliJson(repo, 'new', 'prepare', '--personal', '--title', 'Mine');
      assert.equal((await testEnv.runCliJson(repo, 'run', 'prepare', '--personal')).title, 'Mine');
      assert.notEqual((await testEnv.runCliJson(repo, 'run', 'prepare')).scope, 'personal');
      assert.equal((await testEnv.runCliJson(repo, 'runs', '--personal')).length, 1);
    }),
  );

  it(
    'checks files without a runner, reporting file, line and cause',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', {
        ...TWO_STEP_CHAIN,
        broken: buildStepFile('title: Broken\ntrigers: []'),
      });
      const { code, stdout } = await testEnv.runCli(repo, 'check');
      assert.equal(code, 2);
      assert.match(stdout, /^\.automations\/broken\.md:3:1: error: .*triggers/);
      assert.deepEqual(
        JSON.parse((await testEnv.runCli(repo, 'check', '--json')).stdout).map(({ line }) => line),
        [3],
      );

      repo.write(getAutomationPath('broken'), buildStepFile('labels: [bug]'));
      assert.equal((await testEnv.runCli(repo, 'check')).code, 0);
      assert.equal((await testEnv.runCli(repo, 'check', '--strict')).code, 2);
      repo.write(getAutomationPath('broken'), buildSuccessorFile('prepare'));
      assert.deepEqual(await testEnv.runCliJson(repo, 'check'), []);
      assert.equal(await testEnv.getRunnerPid(), undefined);
    }),
  );

  it(
    'starts the runner on demand, but not for `shutdown`',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      assert.deepEqual(await testEnv.runCliJson(repo, 'shutdown'), { stopped: false });
      assert.equal(await testEnv.getRunnerPid(), undefined);
      const statuses = await Promise.all([1, 2, 3, 4].map(() => testEnv.runCliJson(repo, 'status')));
      assert.deepEqual([...new Set(statuses.map(({ pid }) => pid))], [await testEnv.getRunnerPid()]);
      assert.deepEqual(await testEnv.runCliJson(repo, 'shutdown'), { stopped: true });
      assert.equal(await testEnv.getRunnerPid(), undefined);
    }),
  );

  it(
    'replaces an on-demand runner with `serve`',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const run = await testEnv.runCliJson(repo, 'run', 'prepare');
      const { pid, ended } = await startForegroundRunner(testEnv, repo);
      const status = await testEnv.runCliJson(repo, 'status');
      assert.deepEqual([status.pid, status.serving], [pid, true]);
      assert.equal((await testEnv.runCliJson(repo, 'show', run.id)).state, 'waiting');
      assert.match((await expectCliError(testEnv, repo, 3, 'serve')).message, /serve/);
      await testEnv.killRunner('SIGTERM');
      const { code, stdout } = await ended;
      assert.equal(code, 0);
      assert.match(stdout, /Serving on/);
    }),
  );
});
