import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import stringWidth from 'string-width';
import {
  buildStepFile,
  createProject,
  getAutomationPath,
  startAndSubmitRun,
  withTestEnvironment,
} from '../support/scenario.ts';
import { runCliInTerminal } from '../support/terminal.ts';

describe('CLI output in terminals and pipes', () => {
  it(
    'fits a table with wide characters to the terminal, and does not truncate in a pipe',
    withTestEnvironment(async (testEnv) => {
      const title = '发布新版本 👩‍💻 '.repeat(8).trim();
      const repo = createProject(testEnv, 'app', {
        wide: buildStepFile(`title: ${title}`),
        narrow: buildStepFile('title: Short'),
      });
      await testEnv.runCliJson(repo, 'run', 'wide');
      await testEnv.runCliJson(repo, 'run', 'narrow');
      const rows = (await runCliInTerminal(testEnv, repo, ['runs'], { columns: 72 })).screen
        .trimEnd()
        .split('\n');
      assert.equal(rows.length, 3);
      for (const row of rows) assert.ok(stringWidth(row) <= 72, row);
      const columnOffsets = rows.map((row) => stringWidth(row.slice(0, row.search(/REPOSITORY|app/))));
      assert.equal(new Set(columnOffsets).size, 1);
      assert.ok((await testEnv.runCli(repo, 'runs')).stdout.includes(title));
    }),
  );

  it(
    'omits columns that do not fit a narrow terminal, and lists them',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv, 'application', {
        'prepare-the-release': '# Prepare the spring release',
      });
      await testEnv.runCliJson(repo, 'run', 'prepare-the-release');
      const rows = (await runCliInTerminal(testEnv, repo, ['runs'], { columns: 45 })).screen
        .trimEnd()
        .split(/\r?\n/);
      for (const row of rows) assert.ok(row.length <= 45, row);
      assert.match(rows[1], /waiting +Prepare the/);
      assert.equal(rows[2], 'Hidden columns: automation, repository.');
    }),
  );

  it(
    'strips control characters from user text',
    withTestEnvironment(async (testEnv) => {
      const controlSequences = 'a\u001b[2Jb\u001b]0;title\u0007c\u009b1md\re\u202ef\b';
      const repo = createProject(testEnv, 'app', {
        echo: buildStepFile('title: "{{ input.context }}"', '{{ input.context }}'),
      });
      const { id } = await testEnv.runCliJson(repo, 'run', 'echo', '--context', controlSequences);
      const commands = [
        ['inbox'],
        ['submit', id, '-m', controlSequences],
        ['show', id],
        ['wait', id],
        ['show', id, '--json'],
      ];
      for (const args of [...commands, ['run', controlSequences]]) {
        const { stdout, stderr } = await testEnv.runCli(repo, ...args);
        assert.match(stdout + stderr, /\w/);
        assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n\t]|\u202e/u, args[0]);
      }
      assert.equal((await testEnv.runCliJson(repo, 'show', id)).summary, controlSequences);
    }),
  );

  it(
    'prints a large run in full, and exits silently when the pipe closes',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const response = 'line\n'.repeat(200_000);
      const { run } = await startAndSubmitRun(testEnv, repo, 'prepare', response);
      assert.equal((await testEnv.runCliJson(repo, 'show', run.id)).summary, response);
      for (const args of [['show', run.id], ['export']]) {
        const child = testEnv.spawnCli(repo, args);
        child.stdout.destroy();
        const [stderr] = await Promise.all([text(child.stderr), once(child, 'exit')]);
        assert.deepEqual([child.exitCode, stderr], [0, '']);
      }
    }),
  );

  it(
    'prompts for confirmation before stop, rerun and delete',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { run, started } = await startAndSubmitRun(testEnv, repo, 'prepare');
      const getNextRunState = async () => (await testEnv.runCliJson(repo, 'show', started[0].id)).state;

      const rerun = await runCliInTerminal(testEnv, repo, ['rerun', run.id]);
      assert.match(rerun.screen, new RegExp(`will run again[^]*${started[0].id}[^]*Nothing was changed`));
      const declined = await runCliInTerminal(testEnv, repo, ['stop', started[0].id], { answer: 'n' });
      assert.match(declined.screen, /Completed work is not undone/);
      assert.deepEqual([declined.code, await getNextRunState()], [1, 'waiting']);
      const accepted = await runCliInTerminal(testEnv, repo, ['stop', started[0].id], { answer: 'y' });
      assert.deepEqual([accepted.code, await getNextRunState()], [0, 'stopped']);

      const file = path.join(repo.path, getAutomationPath('publish'));
      await runCliInTerminal(testEnv, repo, ['delete', 'publish']);
      assert.equal(existsSync(file), true);
      assert.doesNotMatch(
        (await runCliInTerminal(testEnv, repo, ['delete', 'publish', '--yes'])).screen,
        /y\/N/,
      );
      assert.equal(existsSync(file), false);
    }),
  );
});
