import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { STORE_FORMAT } from '../src/store/migrations.ts';
import { buildStepFile, buildSuccessorFile, createProject } from '../test/support/scenario.ts';
import { createTestEnvironment } from '../test/support/test-environment.ts';

// Writes a fixture store in the current format, with every kind of record, that all later versions must be able to
// open.

const outputDirectory = path.join('test', 'fixtures', `store-${STORE_FORMAT}`);

const AUTOMATIONS = {
  draft: buildStepFile('fields:\n  size: { type: number }', '- [ ] Write it\n\nFor {{ input.context }}.'),
  facts: buildSuccessorFile('draft'),
  render: buildStepFile('by: command\nrun: echo rendered é\ntriggers:\n  - finished: draft'),
  review: buildStepFile(
    'by: reviewer\nsend-back: { to: draft }\ntriggers:\n  - finished-all: [facts, render]',
  ),
  broken: buildStepFile('by: command\nrun: exit 3'),
  unallowed: buildStepFile('by: command\nrun: "true"'),
  helper: buildStepFile('by: agent\nrun: echo helped'),
  told: buildStepFile('notify:\n  - slack: secret:CHANNEL'),
  yearly: buildStepFile('triggers:\n  - cron: "0 9 1 1 *"'),
};

async function main(): Promise<void> {
  if (existsSync(outputDirectory))
    throw new Error(`${outputDirectory} already exists. A released fixture must not be overwritten.`);
  const testEnv = createTestEnvironment();
  try {
    const repo = createProject(testEnv, 'app', AUTOMATIONS, { origin: 'https://example.com/acme/app' });
    const cwd = repo.path;
    const client = testEnv.connect(repo);
    const startRun = async (automation: string) =>
      (await client.call('runs/start', { automation, cwd, context: 'the spring release' })).id;
    const getLatestRunId = async (automation: string) =>
      (await client.call('runs/list', { automation, cwd, limit: 1 }))[0]!.id;
    for (const automation of ['render', 'broken', 'helper'])
      await client.call('automations/allow', { automation, cwd });

    await startRun('draft');
    for (const round of [1, 2]) {
      await client.call('runs/submit', {
        id: await getLatestRunId('draft'),
        response: `Try ${round}\r\n\0😀`,
        fields: { size: round },
        ticks: ['write-it'],
      });
      await client.call('runs/wait', { id: await getLatestRunId('render') });
      await client.call('runs/submit', { id: await getLatestRunId('facts'), response: 'Checked.' });
      if (round === 1)
        await client.call('runs/sendBack', { id: await getLatestRunId('review'), note: 'Shorter.' });
    }
    const id = await startRun('draft');
    const attachment = await client.call('attachments/add', {
      id,
      name: 'note.txt',
      base64: btoa('attached'),
    });
    await client.call('drafts/save', {
      id,
      draft: { response: `See [it](attachment:${attachment.id})`, fields: { size: 'half' }, ticks: [] },
    });
    await client.call('runs/stop', { id: await startRun('facts'), reason: 'Not needed.', pause: true });
    await client.call('runs/submit', { id: await startRun('told') });
    await client.call('runs/wait', { id: await startRun('broken') });
    await client.call('cases/save', {
      id: (await client.call('runs/wait', { id: await startRun('helper') })).id,
      name: 'usual',
    });
    await startRun('unallowed');
    await client.call('asks/question', { cwd, text: 'Which region?', buttons: ['EU', 'US'] });

    const rows = await client.call('runs/list', { limit: 100 });
    const pages = await Promise.all(rows.map((row) => client.call('runs/page', { id: row.id })));
    const logs = await Promise.all(rows.map((row) => client.call('runs/log', { id: row.id })));
    const runs = pages.map(({ run, draft, timeline }, index) => ({
      run,
      draft,
      timeline,
      log: logs[index]!.text,
    }));
    client.close();
    await testEnv.runCliJson(repo, 'shutdown');
    mkdirSync(outputDirectory, { recursive: true });
    cpSync(path.join(testEnv.home, 'store.db'), path.join(outputDirectory, 'store.db'));
    const registry = JSON.parse(testEnv.getDirectory('home').read('checkouts.json'));
    const checkouts = registry.checkouts.map(({ searchPath: _, commonDir: __, ...checkout }) => ({
      ...checkout,
      path: '/sample/app',
    }));
    writeFileSync(
      path.join(outputDirectory, 'checkouts.json'),
      `${JSON.stringify({ ...registry, checkouts }, null, 2)}\n`,
    );
    writeFileSync(
      path.join(outputDirectory, 'expected.json'),
      `${JSON.stringify({ attachment: attachment.id, runs }, null, 2)}\n`,
    );
  } finally {
    await testEnv.close();
  }
}

void main();
