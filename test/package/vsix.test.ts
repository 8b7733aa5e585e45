import assert from 'node:assert/strict';
import { readFileSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { getInstalledExtensionPath } from '../support/editor-vsix.ts';
import { EDITOR_TIMEOUT_MS } from '../support/editor.ts';

const ALLOWED_FILE_PATTERNS = [
  /^dist\/[\w-]+\.(c?js|css|ttf|json)$/,
  /^media\/.+\.(svg|png|md)$/,
  /^(package\.json|readme\.md|changelog\.md|LICENSE\.txt|THIRD-PARTY-NOTICES\.md|\.vsixmanifest)$/i,
];

describe('VSIX package', function () {
  this.timeout(EDITOR_TIMEOUT_MS);
  let root, files;
  const readPackagedFile = (file) => readFileSync(path.join(root, file), 'utf8');
  before(() => {
    root = getInstalledExtensionPath();
    files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((file) =>
      statSync(path.join(root, file)).isFile(),
    );
  });

  it('contains only runtime files and documentation', () => {
    assert.deepEqual(
      files.filter((file) => !ALLOWED_FILE_PATTERNS.some((pattern) => pattern.test(file))),
      [],
    );
  });

  it('contains the documentation, the runner, the webview and every file in the manifest', () => {
    const manifestFiles = [
      ...readPackagedFile('package.json').matchAll(/"(?:\.\/)?((?:dist|media)\/[^"]+)"/g),
    ].map(([, file]) => file);
    const expected = [
      ...manifestFiles,
      'dist/runner.js',
      'dist/webview.js',
      'readme.md',
      'changelog.md',
      'LICENSE.txt',
    ];
    assert.deepEqual(
      expected.filter((file) => !files.includes(file)),
      [],
    );
  });

  it('contains every bundle that another bundle requires', () => {
    const requiredModules = files
      .filter((file) => /\.c?js$/.test(file))
      .flatMap((file) =>
        [...readPackagedFile(file).matchAll(/\brequire\(\s*"([\w@./:-]+)"\s*\)/g)].map(([, name]) => name),
      );
    const localBundles = requiredModules
      .filter((name) => name.startsWith('./'))
      .map((name) => path.join('dist', name));
    assert.ok(localBundles.length > 0);
    assert.deepEqual(
      localBundles.filter((file) => !files.includes(file)),
      [],
    );
  });

  it('bundles each library once', () => {
    const chunks = files.filter((file) => /\.c?js$/.test(file) && !/(webview|charts)\.js$/.test(file));
    for (const className of ['YAMLParseError', 'SqliteQueryCompiler', 'AppError']) {
      const declaration = new RegExp(`\\b${className}\\d*\\s*=\\s*class\\b`);
      assert.equal(chunks.filter((file) => declaration.test(readPackagedFile(file))).length, 1, className);
    }
  });

  it('includes the licences of bundled dependencies, but not of build tools', () => {
    const notices = readPackagedFile('THIRD-PARTY-NOTICES.md');
    for (const name of ['kysely', '@vscode/codicons', 'preact', 'yaml']) {
      assert.match(notices, new RegExp(`^## ${name} .+\n\nLicence: .+\n\n~+text\n`, 'm'));
    }
    assert.doesNotMatch(notices, /^## (mocha|esbuild) /m);
  });
});
