import assert from 'node:assert/strict';
import { buildShellProgram } from '../../src/runner/execution/process/shell.ts';

describe('shell invocation arguments', () => {
  for (const [shell, expectedArgs] of [
    ['/usr/local/bin/bash', ['--norc', '-e', '-c', 'a\nb']],
    ['zsh', ['-e', '-c', 'a\nb']],
    ['python3', ['-c', 'a\nb']],
    [String.raw`C:\Program Files\nodejs\node.exe`, ['-e', 'a\nb']],
    ['CMD.EXE', ['/d', '/s', '/c', '"a && b"']],
  ]) {
    it(shell, () => assert.deepEqual(buildShellProgram('a\nb', shell).args, expectedArgs));
  }

  it('defaults to PowerShell on Windows, with a base64-encoded script that needs no quoting', () => {
    const { file, args } = buildShellProgram('echo "é"', undefined, 'win32');
    assert.equal(file, 'powershell');
    assert.match(Buffer.from(args.at(-1), 'base64').toString('utf16le'), /\necho "é"\n/);
  });
});
