import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { getInstalledExtensionPath } from '../support/editor-vsix.ts';
import { EDITOR_TIMEOUT_MS } from '../support/editor.ts';

describe('installed extension', function () {
  this.timeout(EDITOR_TIMEOUT_MS);
  const readInstalledFile = (file) => readFileSync(path.join(getInstalledExtensionPath(), file), 'utf8');

  it('has only HTTPS images and links in its README', () => {
    assert.match(readInstalledFile('readme.md'), /New Automation/);
    assert.doesNotMatch(readInstalledFile('readme.md'), /\]\((?!https:)/);
  });

  it('loads the YAML parser on demand, not at activation', () => {
    // A top-level `require` is assigned to a variable; one that replaces `import()` is inside a callback.
    const loadedFiles = new Set(['extension.cjs']);
    for (const file of loadedFiles) {
      const source = readInstalledFile(`dist/${file}`);
      for (const [, chunk] of source.matchAll(/=\s*require\(\s*"\.\/([^"]+)"/g)) loadedFiles.add(chunk);
    }
    const parserFiles = readdirSync(path.join(getInstalledExtensionPath(), 'dist')).filter((file) =>
      readInstalledFile(`dist/${file}`).includes('YAMLParseError'),
    );
    assert.ok(loadedFiles.size > 1 && parserFiles.length > 0);
    assert.deepEqual(
      parserFiles.filter((file) => loadedFiles.has(file)),
      [],
    );
  });
});
