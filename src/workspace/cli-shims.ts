import path from 'node:path';

const quoteShellArgument = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** Uses a relative path if possible, because cmd.exe misreads non-ASCII characters of a user name in a script. */
function formatBatchPath(directory: string, file: string): string {
  const relativePath = path.win32.relative(directory, file);
  return `"${path.win32.isAbsolute(relativePath) ? '' : '%~dp0'}${relativePath.replaceAll('%', '%%')}"`;
}

/**
 * Returns the scripts for `directory`, by file name, that run `cliPath` with `nodePath`, which may be the editor's
 * executable.
 */
export function buildCliShims(
  directory: string,
  nodePath: string,
  cliPath: string,
  platform: string,
): Record<string, string> {
  // Also written on Windows, for Git Bash.
  const posixScript = `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${quoteShellArgument(nodePath)} ${quoteShellArgument(cliPath)} "$@"\n`;
  if (platform !== 'win32') return { yourturn: posixScript };
  const commandLine = `${formatBatchPath(directory, nodePath)} ${formatBatchPath(directory, cliPath)} %*`;
  const batchLines = [
    '@echo off',
    'setlocal',
    'set ELECTRON_RUN_AS_NODE=1',
    commandLine,
    'exit /b %errorlevel%',
    '',
  ];
  return { yourturn: posixScript, 'yourturn.cmd': batchLines.join('\r\n') };
}
