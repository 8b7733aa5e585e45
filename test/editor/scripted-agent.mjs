import { appendFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

// Mock agent for the examples. The first argument names the automation.

const prompt = await text(process.stdin);

async function callTool(name, toolArguments) {
  const client = new Client({ name: 'scripted', version: '1' });
  await client.connect(new StdioClientTransport({ command: 'yourturn', args: ['mcp'], env: process.env }));
  const { structuredContent } = await client.callTool({ name, arguments: toolArguments });
  await client.close();
  return structuredContent;
}

const scripts = {
  'prepare-integration'() {
    const fields = { callback: 'https://example.com/hook', scopes: 'chat:write' };
    writeFileSync(process.env.YOURTURN_OUTPUT, JSON.stringify({ fields }));
    return 'It needs **one scope**.';
  },
  'finish-integration': () => `Announcing through ${/C-\d+/.exec(prompt)}.`,
  'make-change'() {
    appendFileSync('CHANGELOG.md', prompt.includes('Name the format') ? '- As CSV\n' : '- Exports\n');
    return 'Changed.';
  },
  /** Asks about a file that exists only in its worktree, and keeps running until the ask ends. */
  async sketch() {
    writeFileSync('sketch.txt', 'Only on the branch');
    const files = [path.resolve('sketch.txt')];
    const { id } = await callTool('ask_person', { question: 'Will this do?', files, url: process.argv[3] });
    while ((await callTool('get_answer', { id })).status === 'waiting');
    return 'Sketched.';
  },
  /** Completes the first task, asks about the second, and makes no further progress. */
  async 'audit-docs'() {
    const [firstTask, secondTask] = (await callTool('update_tasks', { tasks: [] })).tasks;
    if (firstTask.status === 'todo') {
      const completedTask = { id: firstTask.id, status: 'done', files: ['docs/releasing.md'] };
      await callTool('update_tasks', {
        tasks: [completedTask, { id: secondTask.id, status: 'in-progress' }],
      });
      await callTool('ask_person', {
        question: 'Is 1.3 out?',
        fields: [{ name: 'date' }],
        task: secondTask.id,
      });
    }
    return 'Stopping here.';
  },
};

console.log(await scripts[process.argv[2]]());
