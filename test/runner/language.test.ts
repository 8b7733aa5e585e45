import assert from 'node:assert/strict';
import { existsSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { connectLanguageServer, toFileUri } from '../support/language-client.ts';
import {
  TWO_STEP_CHAIN,
  buildStepFile,
  buildSuccessorFile,
  createProject,
  expectCliError,
  getAutomationPath,
  startAndSubmitRun,
  summarizeRuns,
  withTestEnvironment,
} from '../support/scenario.ts';
import { waitUntil } from '../support/test-environment.ts';

const withLanguageServer = (test, options = {}) =>
  withTestEnvironment(async (testEnv) => {
    const client = await connectLanguageServer(testEnv, options);
    await test(testEnv, client).finally(() => client.close());
  });

const getAutomationUri = (repo, name) => toFileUri(repo.path, getAutomationPath(name));
const getDiagnosticCodes = (diagnostics) => diagnostics.map(({ code }) => code);
const getCodeLensTitles = async (client, uri) =>
  (await client.sendDocumentRequest('codeLens', uri)).map(({ command }) => command.title);
/** A position inside the predecessor's name in a file from `buildSuccessorFile`. */
const position = { line: 2, character: 16 };
const getChangeUri = (change) => change.textDocument?.uri ?? change.newUri ?? change.uri;

function applyWorkspaceEdit({ documentChanges }) {
  for (const { kind, oldUri, newUri, textDocument, edits } of documentChanges) {
    if (kind === 'rename') renameSync(new URL(oldUri), new URL(newUri));
    else {
      const file = new URL(textDocument.uri);
      const document = TextDocument.create(file.href, 'markdown', 0, readFileSync(file, 'utf8'));
      writeFileSync(file, TextDocument.applyEdits(document, edits));
    }
  }
}

describe('yourturn lsp', () => {
  it(
    'reports the same diagnostics as `check`, across repositories and in personal files',
    withLanguageServer(async (testEnv, client) => {
      await testEnv.runCliJson(
        createProject(testEnv, 'api', TWO_STEP_CHAIN, { origin: 'https://example.com/acme/api.git' }),
        'list',
      );
      const repo = createProject(testEnv, 'app', {
        build: buildStepFile('fields:\n  version: text'),
        clean: buildSuccessorFile('biuld'),
        saved: `\uFEFF${buildSuccessorFile('biuld').replaceAll('\n', '\r\n')}`,
        field: buildSuccessorFile('build', 'Ship {{ previous.fields.verison }}.'),
        remote: buildStepFile('triggers:\n  - finished: prepar\n    repository: acme/api'),
      });
      testEnv.personal.write('mine.md', buildStepFile('trigers: []'));
      const problems = JSON.parse((await testEnv.runCli(repo, 'check', '--json')).stdout);
      assert.equal(new Set(problems.map(({ file }) => file)).size, 5);
      for (const { file, line, column, code, message } of problems) {
        const diagnostics = await client.open(toFileUri(file));
        assert.deepEqual(
          diagnostics.map((diagnostic) => [
            diagnostic.range.start.line + 1,
            diagnostic.range.start.character + 1,
            diagnostic.code,
            diagnostic.message,
          ]),
          [[line, column, code, message]],
        );
      }
      assert.deepEqual(
        client.diagnostics.get(getAutomationUri(repo, 'saved')),
        client.diagnostics.get(getAutomationUri(repo, 'clean')),
      );
    }),
  );

  it(
    'validates other files against an unsaved buffer until it is closed',
    withLanguageServer(async (testEnv, client) => {
      const repo = createProject(testEnv, 'app', {
        build: buildStepFile('fields:\n  version: text'),
        ship: buildSuccessorFile('build', '{{ previous.fields.version }}'),
      });
      const [build, ship] = [getAutomationUri(repo, 'build'), getAutomationUri(repo, 'ship')];
      assert.deepEqual(await client.open(ship), []);
      await client.open(build);
      await client.changeDocument(build, buildStepFile('fields:\n  tag: text'));
      await waitUntil(() => client.diagnostics.get(ship).length === 1);
      await client.rpc.sendNotification('textDocument/didClose', { textDocument: { uri: build } });
      await waitUntil(() => client.diagnostics.get(ship).length === 0);
    }),
  );

  it(
    "returns the client's URIs for a symlinked directory",
    withLanguageServer(async (testEnv, client) => {
      const ship = buildStepFile('instructions: docs/ship.md\ntriggers: { finished: missing }', '');
      const repo = createProject(
        testEnv,
        'app',
        { ...TWO_STEP_CHAIN, ship },
        { files: { 'docs/ship.md': 'Ship it.' } },
      );
      const symlink = { path: path.join(testEnv.root, 'link') };
      symlinkSync(repo.path, symlink.path, 'junction');
      const publish = getAutomationUri(symlink, 'publish').replace('publish', '%70ublish');
      await client.open(publish);
      assert.equal(
        (await client.sendDocumentRequest('definition', publish, { position }))[0].uri,
        getAutomationUri(symlink, 'prepare'),
      );
      const { documentChanges } = await client.sendDocumentRequest('rename', publish, {
        position,
        newName: 'plan',
      });
      assert.deepEqual(documentChanges.map(getChangeUri), [publish, getAutomationUri(symlink, 'plan')]);
      const [{ range }] = await client.open(getAutomationUri(symlink, 'ship'));
      const fixes = await client.sendDocumentRequest('codeAction', getAutomationUri(symlink, 'ship'), {
        range,
      });
      assert.deepEqual(fixes.at(-1).edit.documentChanges.map(getChangeUri), [
        getAutomationUri(symlink, 'missing'),
        getAutomationUri(symlink, 'missing'),
      ]);
      const [{ target }] = await client.sendDocumentRequest(
        'documentLink',
        getAutomationUri(symlink, 'ship'),
      );
      assert.equal(target, toFileUri(symlink.path, 'docs/ship.md'));
    }),
  );

  it(
    'ignores other Markdown files',
    withLanguageServer(async (testEnv, client) => {
      const repo = createProject(testEnv);
      for (const uri of [
        toFileUri(repo.path, 'notes.md'),
        getAutomationUri(repo, 'README'),
        'untitled:Untitled-1',
      ]) {
        void client.open(uri, buildSuccessorFile('missing'));
        for (const method of ['completion', 'hover', 'codeLens', 'documentLink', 'inlayHint'])
          assert.equal(await client.sendDocumentRequest(method, uri, { position }), null);
      }
      assert.equal(client.diagnostics.size, 0);
    }),
  );

  it(
    'neither starts a runner nor registers a checkout, and shows run counts once a runner exists',
    withLanguageServer(async (testEnv, client) => {
      const [repo, otherRepo] = [createProject(testEnv), createProject(testEnv, 'other')];
      const uri = getAutomationUri(repo, 'prepare');
      await client.open(uri);
      assert.deepEqual(await getCodeLensTitles(client, uri), ['Run Now']);
      assert.equal(await testEnv.getRunnerPid(), undefined);
      assert.ok(!existsSync(path.join(testEnv.home, 'checkouts.json')));

      const [{ command }] = await client.sendDocumentRequest('codeLens', uri);
      await client.rpc.sendRequest('workspace/executeCommand', command);
      await waitUntil(async () =>
        assert.deepEqual(await getCodeLensTitles(client, uri), ['Run Now', '1 waiting']),
      );
      await testEnv.runCliJson(repo, 'run', 'prepare');
      await waitUntil(async () =>
        assert.deepEqual(await getCodeLensTitles(client, uri), ['Run Now', '2 waiting']),
      );
      await client.open(getAutomationUri(otherRepo, 'prepare'));
      assert.deepEqual(await getCodeLensTitles(client, getAutomationUri(otherRepo, 'prepare')), ['Run Now']);
      assert.ok(!readFileSync(path.join(testEnv.home, 'checkouts.json'), 'utf8').includes('other'));
    }),
  );

  const RENAME_METHODS = {
    'by textDocument/rename': async (client, repo) => {
      applyWorkspaceEdit(
        await client.sendDocumentRequest('rename', getAutomationUri(repo, 'publish'), {
          position,
          newName: 'plan',
        }),
      );
      await client.open(getAutomationUri(repo, 'plan'));
    },
    'in the Explorer, after a cancelled rename request': async (client, repo) => {
      await client.sendDocumentRequest('rename', getAutomationUri(repo, 'publish'), {
        position,
        newName: 'plan',
      });
      const files = [{ oldUri: getAutomationUri(repo, 'prepare'), newUri: getAutomationUri(repo, 'plan') }];
      applyWorkspaceEdit(await client.rpc.sendRequest('workspace/willRenameFiles', { files }));
      applyWorkspaceEdit({ documentChanges: [{ kind: 'rename', ...files[0] }] });
      await client.rpc.sendNotification('workspace/didRenameFiles', { files });
    },
  };
  for (const [description, renameAutomation] of Object.entries(RENAME_METHODS)) {
    it(
      `keeps history and waiting runs across a rename ${description}`,
      withLanguageServer(async (testEnv, client) => {
        const buildBomCrlfFile = (name) => `\uFEFF${buildSuccessorFile(name).replaceAll('\n', '\r\n')}`;
        const repo = createProject(testEnv, 'app', {
          ...TWO_STEP_CHAIN,
          publish: buildBomCrlfFile('prepare'),
        });
        await startAndSubmitRun(testEnv, repo, 'prepare');
        const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
        await renameAutomation(client, repo);
        assert.equal(repo.read(getAutomationPath('publish')), buildBomCrlfFile('plan'));
        await waitUntil(async () =>
          assert.deepEqual(summarizeRuns(await testEnv.runCliJson(repo, 'runs', 'plan')), [
            'plan waiting',
            'plan done',
          ]),
        );
        assert.deepEqual(
          summarizeRuns((await testEnv.runCliJson(repo, 'submit', id, '-m', 'Done.')).started),
          ['publish waiting'],
        );
      }),
    );
  }

  it(
    'detects file changes that the client does not report',
    withLanguageServer(async (testEnv, client) => {
      const repo = createProject(testEnv);
      const uri = getAutomationUri(repo, 'publish');
      await client.open(uri);
      repo.write(getAutomationPath('announce'), buildSuccessorFile('prepare'));
      const { documentChanges } = await client.sendDocumentRequest('rename', uri, {
        position,
        newName: 'plan',
      });
      assert.ok(documentChanges.map(getChangeUri).includes(getAutomationUri(repo, 'announce')));
      repo.remove(getAutomationPath('prepare'));
      await waitUntil(async () => {
        await client.changeDocument(uri, TWO_STEP_CHAIN.publish);
        await waitUntil(() => client.diagnostics.get(uri).length === 1, 500);
      });
    }),
  );

  it(
    'rejects a rename to an existing name',
    withLanguageServer(async (testEnv, client) => {
      const uri = getAutomationUri(createProject(testEnv), 'publish');
      await assert.rejects(
        client.sendDocumentRequest('rename', uri, { position, newName: 'publish' }),
        /publish/,
      );
    }),
  );

  it(
    'reports a corrupt checkouts.json once and keeps working',
    withLanguageServer(async (testEnv, client) => {
      const uri = getAutomationUri(createProject(testEnv), 'publish');
      testEnv.getDirectory('home').write('checkouts.json', '{ "repos');
      assert.deepEqual(await client.open(uri), []);
      assert.deepEqual(getDiagnosticCodes(await client.changeDocument(uri, buildSuccessorFile('missing'))), [
        'unknown-automation',
      ]);
      assert.deepEqual(await getCodeLensTitles(client, uri), ['Run Now']);
      assert.equal(client.messages.length, 1);
      assert.match(client.messages[0], /Cannot read .*checkouts\.json/);
    }),
  );

  it(
    'survives YAML alias bombs, deep nesting and a backtracking pattern, as does the runner',
    withLanguageServer(async (testEnv, client) => {
      const aliases = Array.from(
        { length: 12 },
        (_, index) => `k${index + 1}: &k${index + 1} [${`*k${index}, `.repeat(9)}]`,
      );
      const complexFiles = {
        bomb: buildStepFile(`title: Bomb\nk0: &k0 x\n${aliases.join('\n')}`),
        deep: buildStepFile(`title: Deep\nk: ${'['.repeat(100_000)}`),
      };
      const nearMatch = `${'a'.repeat(5000)}!`;
      const buildPatternStep = (extraKeys) =>
        buildStepFile(`fields:\n  code: { pattern: '^(a+)+$'${extraKeys} }`);
      const repo = createProject(testEnv, 'app', { ...complexFiles, pattern: buildPatternStep('') });
      for (const name of Object.keys(complexFiles)) {
        assert.deepEqual(getDiagnosticCodes(await client.open(getAutomationUri(repo, name))), [
          'too-complex',
        ]);
        for (const method of ['completion', 'hover', 'inlayHint'])
          await client.sendDocumentRequest(method, getAutomationUri(repo, name), { position });
        assert.equal((await expectCliError(testEnv, repo, 2, 'run', name)).code, 'invalid');
      }
      assert.equal(
        (await client.open(getAutomationUri(repo, 'pattern'), buildPatternStep(`, default: ${nearMatch}`)))
          .length,
        1,
      );
      const { id } = await testEnv.runCliJson(repo, 'run', 'pattern');
      assert.equal(
        (await expectCliError(testEnv, repo, 2, 'submit', id, '--field', `code=${nearMatch}`)).code,
        'invalid',
      );
    }),
  );
});
