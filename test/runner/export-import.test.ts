import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, readdirSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import {
  TWO_STEP_CHAIN,
  buildStepFile,
  createProject,
  expectCliError,
  startAndSubmitRun,
  summarizeRuns,
  withTestEnvironment,
} from '../support/scenario.ts';
import { collectOutput, waitUntil } from '../support/test-environment.ts';

const origin = 'git@example.com:acme/app.git';

describe('export and import', () => {
  it(
    'transfers runs, timelines, drafts, attachments and pauses to another machine',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', TWO_STEP_CHAIN, { origin });
      const { run, started } = await startAndSubmitRun(testEnv, repo, 'prepare', 'Größe\r\n\0');
      const [{ id }] = started;
      const sourceConnection = testEnv.connect(repo);
      await sourceConnection.call('drafts/save', { id, draft: { response: 'Half', fields: {}, ticks: [] } });
      const attachment = await sourceConnection.call('attachments/add', {
        id,
        name: 'shot.png',
        base64: 'AP8Q',
      });
      await testEnv.runCliJson(repo, 'pause', 'prepare');
      const { stdout: exported } = await testEnv.runCli(repo, 'export');
      assert.deepEqual(
        readdirSync(testEnv.home).filter((name) => name.startsWith('transfer')),
        [],
      );

      await withTestEnvironment(async (targetEnv) => {
        const clone = createProject(targetEnv, 'clone', TWO_STEP_CHAIN, { origin });
        const imported = await collectOutput(
          targetEnv.spawnCli(clone, ['import', '-', '--json'], { stdin: exported }),
        );
        assert.deepEqual(JSON.parse(imported.stdout), { runs: 2, skipped: 0 });
        const targetConnection = targetEnv.connect(clone);
        for (const params of [{ id: run.id }, { id }]) {
          const [sourcePage, targetPage] = await Promise.all(
            [sourceConnection, targetConnection].map((connection) => connection.call('runs/page', params)),
          );
          assert.deepEqual(
            [targetPage.run, targetPage.timeline, targetPage.draft],
            [sourcePage.run, sourcePage.timeline, sourcePage.draft],
          );
        }
        assert.equal(
          (await targetConnection.call('attachments/get', { attachment: attachment.id })).base64,
          'AP8Q',
        );
        assert.equal(
          (await targetEnv.runCliJson(clone, 'list')).find(({ name }) => name === 'prepare').state,
          'paused',
        );
        await targetEnv.runCliJson(clone, 'submit', id);
        assert.deepEqual(summarizeRuns(await targetEnv.runCliJson(clone, 'runs')), [
          'publish done',
          'prepare done',
        ]);
      })();
    }),
  );

  it(
    'continues an imported chain in the current checkout and keeps existing runs',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'app', TWO_STEP_CHAIN, { origin });
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      const { file } = await testEnv.runCliJson(repo, 'export', '../backup.json');
      repo.remove('.');
      await withTestEnvironment(async (targetEnv) => {
        const clone = createProject(targetEnv, 'clone', TWO_STEP_CHAIN, { origin });
        await targetEnv.runCliJson(clone, 'run', 'prepare');
        await targetEnv.runCliJson(clone, 'import', file);
        assert.deepEqual(summarizeRuns((await targetEnv.runCliJson(clone, 'submit', id)).started), [
          'publish waiting',
        ]);
        assert.equal((await targetEnv.runCliJson(clone, 'runs')).length, 3);
      })();
    }),
  );

  it(
    'does not overwrite an existing file or a newer answer',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      const connection = testEnv.connect(repo, { via: 'editor' });
      await connection.call('drafts/save', { id, draft: { response: 'New', fields: {}, ticks: [] } });
      const { file } = await testEnv.runCliJson(repo, 'export', 'backup.json');
      assert.equal(statSync(file).mode & 0o077, 0);
      const backup = readFileSync(file, 'utf8');
      await connection.call('runs/submit', { id, response: 'Newer' });
      assert.match((await testEnv.runCli(repo, 'export', 'backup.json')).stderr, /exists/);
      assert.equal(readFileSync(file, 'utf8'), backup);
      assert.deepEqual(await testEnv.runCliJson(repo, 'import', 'backup.json'), { runs: 0, skipped: 1 });
      const { run, draft } = await connection.call('runs/page', { id });
      assert.deepEqual([run.summary, draft], ['Newer', null]);
    }),
  );

  it(
    'sends an imported pending notification only on an explicit retry',
    withTestEnvironment(async (testEnv) => {
      let status = 503;
      const server = createServer((_, response) => response.writeHead(status, { 'Retry-After': 600 }).end());
      await once(server.listen(0, '127.0.0.1').unref(), 'listening');
      const repo = createProject(testEnv, 'app', {
        prepare: buildStepFile(`notify: { webhook: 'http://127.0.0.1:${server.address().port}/' }`),
      });
      await testEnv.runCliJson(repo, 'allow');
      await startAndSubmitRun(testEnv, repo, 'prepare');
      const { file } = await testEnv.runCliJson(repo, 'export', '../backup.json');
      await testEnv.runCliJson(repo, 'shutdown');
      status = 200;
      await withTestEnvironment(async (targetEnv) => {
        await targetEnv.runCliJson(repo, 'import', file);
        const [{ id, state, attempts }] = await targetEnv.runCliJson(repo, 'deliveries');
        assert.equal(state, 'failed');
        assert.match(attempts.at(-1).detail, /exported/);
        await targetEnv.runCliJson(repo, 'deliveries', '--retry', id);
        await waitUntil(async () => (await targetEnv.runCliJson(repo, 'deliveries'))[0].state === 'sent');
      })().finally(() => server.close());
    }),
  );

  it(
    'does not import worktree records',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const worktree = testEnv.getDirectory('worktree');
      repo.runGit('worktree', 'add', worktree.path);
      const record = {
        kind: 'worktree',
        owner: worktree.path,
        key: '',
        value: { root: repo.path, chain: 'x' },
      };
      const archive = { ...(await testEnv.runCliJson(repo, 'export')), records: [record] };
      await testEnv.runCliJson(repo, 'import', repo.write('backup.json', JSON.stringify(archive)));
      assert.deepEqual((await testEnv.runCliJson(repo, 'export')).records, []);
    }),
  );

  it(
    'imports an export that was reformatted or saved with a BOM and CRLF',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const response = `One\u2028two }\n{"three"${'é'.repeat(100_000)}`;
      const { run } = await startAndSubmitRun(testEnv, repo, 'prepare', response);
      const { stdout } = await testEnv.runCli(repo, 'export');
      const variants = [
        stdout,
        `\uFEFF${stdout.replaceAll('\n', '\r\n')}`,
        JSON.stringify(JSON.parse(stdout)),
        JSON.stringify(JSON.parse(stdout), null, 2),
      ];
      for (const text of variants) {
        await withTestEnvironment(async (targetEnv) => {
          assert.equal((await targetEnv.runCliJson(repo, 'import', repo.write('saved.json', text))).runs, 2);
          assert.equal((await targetEnv.runCliJson(repo, 'show', run.id)).summary, response);
        })();
      }
    }),
  );

  it(
    'rejects a truncated or unrelated file without a partial import',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      await startAndSubmitRun(testEnv, repo, 'prepare');
      const { stdout } = await testEnv.runCli(repo, 'export');
      await withTestEnvironment(async (targetEnv) => {
        const emptyRepo = targetEnv.createRepository('empty');
        for (const text of [stdout.slice(0, -20), '{"name":"app"}', '[]', '']) {
          const file = emptyRepo.write('bad.json', text);
          assert.ok(
            (await expectCliError(targetEnv, emptyRepo, 2, 'import', file)).message.includes(
              path.basename(file),
            ),
          );
        }
        assert.deepEqual(await targetEnv.runCliJson(emptyRepo, 'runs', '--all'), []);
      })();
    }),
  );
});
