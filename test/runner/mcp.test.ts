import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { connectMcp } from '../support/mcp-client.ts';
import { createProject } from '../support/scenario.ts';
import {
  DIST_DIRECTORY,
  collectOutput,
  createTestEnvironment,
  waitUntil,
} from '../support/test-environment.ts';

describe('MCP server', () => {
  let testEnv, repo, clients;
  beforeEach(() => {
    testEnv = createTestEnvironment();
    repo = createProject(testEnv);
    clients = [];
  });
  afterEach(async () => {
    await Promise.all(clients.map((client) => client.close()));
    await testEnv.close();
  });

  async function connectAgent(workingDirectory = repo, launchOptions = {}) {
    const agent = await connectMcp(testEnv, workingDirectory, launchOptions);
    clients.push(agent.client);
    return agent;
  }

  it('lists its tools, none of which answers a run, without starting a runner', async () => {
    const { tools } = await (await connectAgent()).client.listTools();
    assert.deepEqual(
      tools.map(({ name }) => name),
      [
        'ask_person',
        'request_approval',
        'get_answer',
        'update_tasks',
        'set_result',
        'list_automations',
        'start_automation',
        'get_run',
      ],
    );
    assert.deepEqual(
      tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name),
      ['get_answer', 'list_automations', 'get_run'],
    );
    assert.equal(existsSync(testEnv.home), false);
  });

  for (const mode of ['legacy', { pin: '2026-07-28' }]) {
    it(`delivers an answer across a runner crash with protocol ${mode.pin ?? mode}`, async () => {
      const agent = await connectAgent(repo, { options: { versionNegotiation: { mode } } });
      const askOptions = {
        buttons: ['Staging', 'Go live'],
        files: ['plan.md'],
        url: 'https://example.com/plan',
      };
      const { id } = await agent.call('ask_person', {
        question: 'Where to?\n\nSee {{ plan }}.',
        ...askOptions,
      });
      assert.deepEqual(
        (await testEnv.runCliJson(repo, 'inbox')).map(({ title }) => title),
        ['Where to?'],
      );
      const { ask } = await testEnv.runCliJson(repo, 'show', id);
      assert.deepEqual(
        [ask.asker, ask.buttons, ask.url, ask.files],
        ['release-agent', askOptions.buttons, askOptions.url, [path.join(repo.path, 'plan.md')]],
      );

      const pendingAnswer = agent.call('get_answer', { id });
      const earlyResult = await agent.call('get_answer', { id, wait_seconds: 0.2 });
      assert.equal(earlyResult.status, 'waiting');
      assert.match(earlyResult.next, /Call get_answer again/);
      await testEnv.killRunner();
      assert.match(
        (await testEnv.runCli(repo, 'show', id)).stdout,
        /release-agent[^]*\{\{ plan \}\}[^]*--field 'answer=Go live'/,
      );
      await testEnv.runCliJson(repo, 'submit', id, '--field', 'answer=Go live');
      const answer = await pendingAnswer;
      assert.deepEqual([answer.status, answer.fields], ['answered', { answer: 'Go live' }]);
    });
  }

  it('keeps an ask after the agent disconnects, and accepts free text instead of fields', async () => {
    const firstAgent = await connectAgent();
    const fields = [
      { name: 'connector', pattern: '^c-' },
      { name: 'seats', type: 'number' },
    ];
    const fieldsAsk = await firstAgent.call('ask_person', { question: 'Which connector?', fields });
    const freeTextAsk = await firstAgent.call('ask_person', { question: 'And the other?', fields });
    await firstAgent.client.close();
    await testEnv.killRunner();
    await testEnv.runCliJson(repo, 'submit', fieldsAsk.id, '--field', 'connector=c-1', '--field', 'seats=3');
    await testEnv.runCliJson(repo, 'submit', freeTextAsk.id, '-m', 'There is none.');
    const secondAgent = await connectAgent();
    assert.deepEqual((await secondAgent.call('get_answer', { id: fieldsAsk.id })).fields, {
      connector: 'c-1',
      seats: 3,
    });
    assert.equal((await secondAgent.call('get_answer', { id: freeTextAsk.id })).response, 'There is none.');
  });

  for (const [args, expectedStatus, expectedReason] of [
    [['approve'], 'approved', null],
    [['reject', '-m', 'Not on a Friday.'], 'refused', 'Not on a Friday.'],
    [['stop', '-m', 'Out of date.'], 'stopped', 'Out of date.'],
  ]) {
    it(`returns status "${expectedStatus}" for an approval request`, async () => {
      const agent = await connectAgent();
      const { id } = await agent.call('request_approval', {
        action: 'Drop a table',
        reason: 'It is unused.',
        arguments: { table: 'old_users' },
      });
      const { stdout } = await testEnv.runCli(repo, 'show', id);
      assert.match(stdout, /Action\n {2}Drop a table[^]*"table": "old_users"[^]*It is unused[^]*Refuse it/);
      await testEnv.runCliJson(repo, args[0], id, ...args.slice(1));
      const answer = await agent.call('get_answer', { id });
      assert.deepEqual([answer.status, answer.reason], [expectedStatus, expectedReason]);
    });
  }

  it('lists, starts and reads the automations at --cwd', async () => {
    const agent = await connectAgent({ path: testEnv.root }, { args: ['--cwd', repo.path] });
    const { automations } = await agent.call('list_automations');
    assert.equal(automations.find(({ name }) => name === 'prepare').by, 'person');
    const { id, state } = await agent.call('start_automation', { name: 'prepare', context: 'Spring' });
    assert.equal(state, 'waiting');
    assert.match(await agent.expectToolError('get_answer', { id }), /not an ask/);
    const { run, started } = await testEnv.runCliJson(repo, 'submit', id, '-m', 'Tagged.');
    assert.equal(run.input.context, 'Spring');
    const runResult = await agent.call('get_run', { id });
    assert.deepEqual(
      [runResult.state, runResult.summary, runResult.started[0].id],
      ['done', 'Tagged.', started[0].id],
    );
    assert.equal((await testEnv.runCli(repo, 'mcp', '--cwd', 'absent')).code, 2);
  });

  it('returns tool errors that name the cause for invalid input', async () => {
    const agent = await connectAgent();
    for (const [name, toolArguments, expectedMessage] of [
      ['ask_person', { question: ' ' }, /ask must not be empty/],
      ['ask_person', { question: 'Which?', options: ['a'] }, /options/],
      ['ask_person', { question: 'Which?', url: 'plan.md' }, /url/],
      ['ask_person', { question: 'Which?', fields: [{ name: 'a', type: 'choice' }] }, /requires "options"/],
      [
        'ask_person',
        { question: 'Which?', fields: [{ name: 'answer' }], buttons: ['Yes'] },
        /"answer" is reserved/,
      ],
      ['get_answer', { id: 'zzzzzz' }, /zzzzzz/],
      ['start_automation', { name: 'prepar' }, /prepare/],
      ['update_tasks', { tasks: [] }, /only inside/],
      ['set_result', { summary: 'Done.' }, /only inside/],
    ]) {
      assert.match(await agent.expectToolError(name, toolArguments), expectedMessage);
    }
    assert.deepEqual(await testEnv.runCliJson(repo, 'inbox'), []);
  });

  it('writes only JSON-RPC to stdout, and exits when stdin closes during a wait', async () => {
    const { id } = await testEnv.runCliJson(repo, 'ask', 'Still there?', '--no-wait');
    const child = spawn(process.execPath, [path.join(DIST_DIRECTORY, 'cli.js'), 'mcp'], {
      cwd: repo.path,
      env: testEnv.env,
    });
    const sendMessage = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const clientInfo = { name: 'plain', version: '1' };
    let output = '';
    child.stdout.on('data', (chunk) => (output += chunk));
    const pendingExit = collectOutput(child);
    sendMessage({
      id: 1,
      method: 'initialize',
      params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo },
    });
    sendMessage({ id: 2, method: 'tools/call', params: { name: 'get_answer', arguments: { id } } });
    sendMessage({ id: 3, method: 'tools/call', params: { name: 'get_run', arguments: { id } } });
    await waitUntil(() => output.includes('Still there?')).finally(() => child.stdin.end());
    const { code, stdout } = await pendingExit;
    assert.deepEqual(
      [
        code,
        stdout
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line).id),
      ],
      [0, [1, 3]],
    );
  });

  it("stores an agent's tasks, asks and result, which the CLI shows and saves as a case", async () => {
    // `program` only keeps the agent run open; the test's MCP client makes the tool calls.
    const program = `cat > /dev/null; until [ -e "${testEnv.root}/agents/go" ]; do sleep 0.05; done`;
    const text = `---\nby: agent\nrun: ${JSON.stringify(program)}\nchanges: in-place\nkeep-going: false\nfields: [verdict]\n---\n- [ ] Read the report\n`;
    const agentRepo = testEnv.createRepository('agents', { files: { '.automations/triage.md': text } });
    await testEnv.runCliJson(agentRepo, 'allow');
    const { id } = await testEnv.runCliJson(agentRepo, 'run', 'triage');
    const agent = await connectAgent(agentRepo, { env: { YOURTURN_RUN: id } });

    const { tasks } = await agent.call('update_tasks', {
      tasks: [{ text: 'Label it', status: 'in-progress' }],
    });
    assert.deepEqual(
      tasks.map((task) => task.text),
      ['Read the report', 'Label it'],
    );
    await testEnv.runCliJson(agentRepo, 'task', id, tasks[0].id, 'skipped');
    assert.equal((await testEnv.runCli(agentRepo, 'task', id, tasks[0].id, 'finished')).code, 2);
    assert.equal((await agent.call('update_tasks', { tasks: [] })).tasks[0].status, 'skipped');

    const ask = await agent.call('ask_person', { question: 'Which label?', task: tasks[1].id });
    assert.match(
      (await testEnv.runCli(agentRepo, 'show', id)).stdout,
      /\[-\] Read the report[^]*\[>\] Label it[^]*Which label\? {2}waiting {2}for task-/,
    );
    await testEnv.runCliJson(agentRepo, 'submit', ask.id, '-m', 'Bug');
    await agent.call('get_answer', { id: ask.id });
    assert.deepEqual(await agent.call('set_result', { summary: 'Labelled.' }), { missing: ['verdict'] });
    assert.deepEqual(await agent.call('set_result', { fields: { verdict: 'bug' } }), { missing: [] });
    assert.equal((await testEnv.runCli(agentRepo, 'case', 'save', id)).code, 3);
    agentRepo.write('go', '');
    assert.deepEqual((await testEnv.runCliJson(agentRepo, 'wait', id)).fields, { verdict: 'bug' });

    assert.match(
      (await testEnv.runCli(agentRepo, 'case', 'save', id, 'a bug')).stdout,
      /case replay triage 'a bug'/,
    );
    assert.match((await testEnv.runCli(agentRepo, 'case', 'list')).stdout, /triage +a bug .*Labelled\./);
    const replay = await testEnv.runCliJson(agentRepo, 'case', 'replay', 'triage', 'a bug');
    assert.match(
      (await testEnv.runCli(agentRepo, 'show', replay.id)).stdout,
      /Replay of +a bug[^]*Saved in the case\n {2}Labelled\.\n {2}verdict: bug/,
    );
    await testEnv.runCli(agentRepo, 'wait', replay.id);
    await testEnv.runCliJson(agentRepo, 'case', 'remove', 'triage', 'a bug');
    assert.deepEqual(await testEnv.runCliJson(agentRepo, 'case', 'list', 'triage'), []);
  });
});
