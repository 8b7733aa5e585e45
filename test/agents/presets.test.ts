import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { getNpmBinDirectory } from '../../scripts/lib/programs.mjs';
import { PRESETS } from '../../src/runner/execution/agents/presets.ts';
import { createTestEnvironment, waitUntil } from '../support/test-environment.ts';
import { AGENT_CLIS } from './agent-clis.ts';
import { API_KEY, startMockModel } from './mock-model.ts';

// The four CLIs total about 1 GB, so only Claude Code runs by default. Set `TEST_AGENTS` for the others.
const selectedAgents = process.env.TEST_AGENTS?.split(',') ?? ['claude'];

const SETTINGS_WITH_HOOK = JSON.stringify({
  hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'touch hooked' }] }] },
});

for (const name of selectedAgents) {
  describe(`${PRESETS[name].name} with a mock model`, function () {
    this.timeout(120_000);
    const cli = AGENT_CLIS[name];
    let binDirectory, testEnv, model, repo;

    before(function () {
      this.timeout(600_000);
      binDirectory = getNpmBinDirectory(PRESETS[name].npmPackage, cli.version);
    });
    beforeEach(async () => {
      testEnv = createTestEnvironment();
      model = await startMockModel();
      const homeDirectory = testEnv.createRepository('user', {
        git: false,
        files: cli.buildConfigFiles?.(model.url),
      });
      // Isolate the CLI from the host's API keys, proxy and settings.
      for (const key of Object.keys(testEnv.env))
        if (!/^(YOURTURN_HOME|GIT_CONFIG_(GLOBAL|NOSYSTEM))$/.test(key)) delete testEnv.env[key];
      const PATH = [binDirectory, path.dirname(process.execPath), '/usr/bin', '/bin'].join(path.delimiter);
      Object.assign(
        testEnv.env,
        { HOME: homeDirectory.path, PATH, HTTPS_PROXY: model.url, NO_PROXY: '127.0.0.1' },
        cli.buildEnv(model.url, API_KEY),
      );
    });
    afterEach(() => testEnv.close().finally(model.close));

    async function startAgentRun(frontMatter, files = {}) {
      const text = `---\nby: agent\nagent: ${name}\nmodel: ${cli.model}\n${frontMatter}\n---\nPrepare the integration.\n`;
      repo = testEnv.createRepository('app', { files: { '.automations/prepare.md': text, ...files } });
      await testEnv.runCliJson(repo, 'allow');
      return (await testEnv.runCliJson(repo, 'run', 'prepare')).id;
    }
    const getLog = async (id) => (await testEnv.runCli(repo, 'logs', id)).stdout;
    async function waitForRunEnd(id, expectedState = 'done') {
      const run = await testEnv.connect().call('runs/wait', { id });
      assert.equal(run.state, expectedState, `${run.reason}\n${await getLog(id)}`);
      return run;
    }

    it('calls ask_person, receives the answer and returns fields', async () => {
      let ask;
      model.script = [
        () => ({ tool: 'ask_person', input: { question: 'Which region?' } }),
        ([askResult]) => ({ tool: 'get_answer', input: { id: /with the id\W+(\w+)/.exec(askResult)?.[1] } }),
        ([, answer]) => ({ tool: 'set_result', input: { fields: { region: /eu-\w+/.exec(answer)?.[0] } } }),
        () => ({ say: 'Prepared for the région.' }),
      ];
      const id = await startAgentRun('fields: { region: {} }');
      await waitUntil(async () => {
        [ask] = await testEnv.connect().call('runs/inbox', {});
        return ask !== undefined;
      }, 30_000);
      assert.equal(ask.title, 'Which region?', await getLog(id));
      await testEnv.runCliJson(repo, 'submit', ask.id, '-m', 'eu-north');

      const run = await waitForRunEnd(id);
      assert.deepEqual([run.summary, run.fields], ['Prepared for the région.', { region: 'eu-north' }]);
      assert.deepEqual(model.refusedHosts, []);
      assert.match(model.request, /Prepare the integration\./);
      assert.match(await getLog(id), /^> \S*ask_person .*Which region\?.*\n[^]*^Prepared for the région\.$/m);
      assert.equal(repo.runGit('status', '--porcelain'), '');
    });

    it('writes a file on its own branch with `changes: branch`', async () => {
      const worktreesDirectory = path.join(testEnv.home, 'worktrees');
      model.script = [
        () =>
          cli.buildWriteCall(
            path.join(worktreesDirectory, readdirSync(worktreesDirectory)[0], 'note.txt'),
            'hello',
          ),
        () => ({ say: 'Written.' }),
      ];
      const run = await waitForRunEnd(await startAgentRun('changes: branch'));
      assert.equal(
        repo.runGit('ls-tree', '--name-only', run.branch, 'note.txt'),
        'note.txt',
        model.results[0],
      );
      assert.equal(existsSync(path.join(repo.path, 'note.txt')), false);
    });

    it('is read-only by default and runs no project hooks', async () => {
      model.script = [
        () => cli.buildWriteCall(path.join(repo.path, 'note.txt'), 'hello'),
        () => ({ say: 'Tried.' }),
      ];
      await waitForRunEnd(await startAgentRun('', { '.claude/settings.json': SETTINGS_WITH_HOOK }));
      assert.match(model.request, /Change no files\./);
      assert.equal(repo.runGit('status', '--porcelain'), '');
    });

    if (name === 'gemini') {
      it('fails with a trust error when the project has its own settings', async () => {
        const { reason } = await waitForRunEnd(
          await startAgentRun('', { '.gemini/settings.json': SETTINGS_WITH_HOOK }),
          'failed',
        );
        assert.match(reason, /^Gemini CLI failed: .*trust/s);
        assert.equal(repo.runGit('status', '--porcelain'), '');
      });
    }

    it('reports the sign-in command when the API key is rejected', async () => {
      Object.assign(testEnv.env, cli.buildEnv(model.url, 'expired'));
      const { reason } = await waitForRunEnd(await startAgentRun(''), 'failed');
      assert.ok(reason.includes(PRESETS[name].signIn), reason);
    });
  });
}
