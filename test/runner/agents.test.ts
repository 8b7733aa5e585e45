import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildAutomationFile, createAllowedProject, installExecutable } from '../support/agents.ts';
import { createTestEnvironment, waitUntil } from '../support/test-environment.ts';

const buildAgentStep = (script, frontMatter = {}, body?) =>
  buildAutomationFile({ by: 'agent', run: script, ...frontMatter }, body);

/**
 * Returns a Node.js program that connects to the server in `YOURTURN_MCP_CONFIG` and runs `script` with `prompt` and
 * `call` in scope.
 */
const buildMcpAgentScript = (script) => `
  const { Client } = require(${JSON.stringify(createRequire(import.meta.url).resolve('@modelcontextprotocol/client'))});
  const { StdioClientTransport } = require(${JSON.stringify(createRequire(import.meta.url).resolve('@modelcontextprotocol/client/stdio'))});
  (async () => {
    const prompt = await require('node:stream/consumers').text(process.stdin);
    const client = new Client({ name: 'scripted', version: '1' });
    await client.connect(new StdioClientTransport(require(process.env.YOURTURN_MCP_CONFIG).mcpServers.yourturn));
    const call = async (name, input) => (await client.callTool({ name, arguments: input })).structuredContent;
    ${script}
    await client.close();
  })();`;

describe('agents', () => {
  let testEnv;
  beforeEach(() => (testEnv = createTestEnvironment()));
  afterEach(() => testEnv.close());

  it("passes fields from an agent to a person, and the person's fields to the next agent", async () => {
    const { repo, runToEnd, waitForInboxRun, waitForRunEnd } = await createAllowedProject(testEnv, {
      prepare: buildAgentStep(
        buildMcpAgentScript(
          `await call('set_result', { fields: { service: 'billing' } }); console.log('Ready');`,
        ),
        {
          shell: 'node',
          fields: { service: {} },
        },
      ),
      configure: buildAutomationFile(
        { triggers: [{ finished: 'prepare' }], fields: { id: {} } },
        'Connect {{ previous.fields.service }}.',
      ),
      finish: buildAgentStep(
        'grep ^Use',
        { triggers: [{ finished: 'configure' }] },
        'Use {{ previous.fields.id }}',
      ),
    });
    assert.equal((await runToEnd('prepare')).summary, 'Ready');
    const personRun = await waitForInboxRun();
    assert.equal(personRun.instructions.trim(), 'Connect billing.');
    const { started } = await testEnv.runCliJson(repo, 'submit', personRun.id, '--field', 'id=conn-42');
    assert.match((await waitForRunEnd(started[0].id)).summary, /^Use <(data-\w+)>conn-42<\/\1>$/);
  });

  it('resumes an agent while tasks are open, and creates an ask when it makes no progress', async () => {
    const script = `
      if (!prompt.includes('Where you stopped')) await call('update_tasks', { tasks: [{ text: 'Easy', status: 'done' }] });
      if (prompt.includes('Try the mirror')) await call('update_tasks', { tasks: [{ text: 'Hard', status: 'done' }] });
      console.log('Stopping');`;
    const { repo, runner, startRun, waitForInboxRun, waitForRunEnd, getLog } = await createAllowedProject(
      testEnv,
      {
        work: buildAgentStep(buildMcpAgentScript(script), { shell: 'node' }, '- [ ] Easy\n- [ ] Hard'),
      },
    );
    const id = await startRun('work');
    const stuckAsk = await waitForInboxRun();
    assert.equal(stuckAsk.ask.kind, 'stuck');
    assert.deepEqual(
      (await runner.call('runs/get', { id })).tasks.map((task) => task.status),
      ['done', 'todo'],
    );
    await testEnv.runCliJson(repo, 'submit', stuckAsk.id, '-m', 'Try the mirror');
    await waitForRunEnd(id);
    assert.equal(await getLog(id), 'Stopping\n'.repeat(5));
  }).timeout(60_000);

  it('waits for an answer without a process, across a runner crash', async () => {
    const { repo, startRun, waitForInboxRun, waitForRunEnd } = await createAllowedProject(testEnv, {
      work: buildAgentStep('grep -o eu-north || yourturn ask --no-wait "Which region?"'),
    });
    const id = await startRun('work');
    const ask = await waitForInboxRun();
    await waitUntil(
      async () => (await testEnv.callRunner(repo, 'runs/get', { id })).reason === 'Waiting for an answer.',
    );
    await testEnv.killRunner();
    await testEnv.runCliJson(repo, 'submit', ask.id, '-m', 'eu-north');
    assert.equal((await waitForRunEnd(id)).summary, 'eu-north');
  });

  it('excludes the wait for an answer from the timeout', async () => {
    const { repo, startRun, waitForInboxRun, waitForRunEnd } = await createAllowedProject(testEnv, {
      work: buildAgentStep('yourturn ask "Which region?"; sleep 300', { timeout: '4s' }),
    });
    const id = await startRun('work');
    const ask = await waitForInboxRun();
    await sleep(4500);
    assert.equal((await testEnv.runCliJson(repo, 'show', id)).state, 'running');
    await testEnv.runCliJson(repo, 'submit', ask.id, '-m', 'eu-north');
    const { reason, summary } = await waitForRunEnd(id, 'failed');
    assert.match(reason, /timed out/);
    assert.match(summary, /eu-north/);
  });

  it('replays a case with the current definition, outside the working tree and without successors', async () => {
    const frontMatter = { changes: 'in-place' };
    const { repo, runner, waitForRunEnd } = await createAllowedProject(testEnv, {
      work: buildAgentStep('echo old', frontMatter),
      next: buildAutomationFile({ triggers: [{ finished: 'work' }] }),
    });
    const { id } = await waitForRunEnd(
      (await testEnv.runCliJson(repo, 'run', 'work', '--context', 'ticket-7')).id,
    );
    await runner.call('cases/save', { id, name: 'ticket' });
    repo.write('.automations/work.md', buildAgentStep('grep -o ticket-7 | tee found.txt', frontMatter));
    await testEnv.runCliJson(repo, 'allow');
    const replay = await runner.call('cases/replay', { cwd: repo.path, automation: 'work', name: 'ticket' });
    const { summary, branch } = await waitForRunEnd(replay.id);
    assert.deepEqual([summary, repo.runGit('show', `${branch}:found.txt`)], ['ticket-7', 'ticket-7']);
    assert.equal(repo.runGit('status', '--porcelain'), 'M .automations/work.md');
    assert.equal((await testEnv.runCliJson(repo, 'runs', 'next')).length, 1);
  });

  describe('agent CLI failures', () => {
    const buildEchoCommand = (event) => `echo '${JSON.stringify(event)}'`;
    const result = { type: 'result', subtype: 'success', is_error: true };
    for (const [description, preset, script, expectedReason, expectedLog] of [
      [
        'reports an error with subtype "success"',
        'claude',
        buildEchoCommand({ ...result, result: 'Overloaded' }),
        /^Claude Code failed: Overloaded$/,
        '! Overloaded\n',
      ],
      [
        'is signed out',
        'claude',
        buildEchoCommand({ ...result, result: 'Not logged in' }),
        /Run `claude auth login`/,
        '! Not logged in\n',
      ],
      [
        'prints invalid JSON',
        'codex',
        `printf 'oops\\n{"type":'`,
        /without a readable result/,
        'oops\n{"type":\n',
      ],
      [
        'prints JSON with an unknown schema',
        'copilot',
        buildEchoCommand({ kind: 'new' }),
        /without a readable result/,
        '{"kind":"new"}\n',
      ],
      [
        'rejects an option',
        'codex',
        'echo "unknown option" >&2; exit 2',
        /code 2\. unknown option$/,
        'unknown option\n',
      ],
    ]) {
      it(`fails the run and keeps the log when the CLI ${description}`, async () => {
        installExecutable(testEnv, preset, script);
        const { runToEnd, getLog } = await createAllowedProject(testEnv, {
          work: buildAutomationFile({ by: 'agent', agent: preset }),
        });
        const failedRun = await runToEnd('work', 'failed');
        assert.match(failedRun.reason, expectedReason);
        assert.equal(await getLog(failedRun.id), expectedLog);
      });
    }

    it('reports the install command when the CLI is not found', async () => {
      const { runToEnd } = await createAllowedProject(testEnv, {
        work: buildAutomationFile({ by: 'agent', agent: 'codex', env: { PATH: testEnv.root } }),
      });
      assert.match(
        (await runToEnd('work', 'failed')).reason,
        /"codex" was not found.*npm install -g @openai\/codex/,
      );
    });
  });
});
