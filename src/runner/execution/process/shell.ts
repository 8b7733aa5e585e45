import { existsSync } from 'node:fs';
import path from 'node:path';

export interface Program {
  file: string;
  args: string[];
  /** True for cmd.exe, which has its own command-line quoting rules. */
  isVerbatim?: boolean;
}

/** PowerShell on Windows, because cmd.exe expands a variable before parsing and would execute its value. */
function getDefaultShell(platform: NodeJS.Platform): string {
  if (platform === 'win32') return 'powershell';
  return existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh';
}

/** Builds the command line that runs `script` in `shell`. The script stops at its first failing command. */
export function buildShellProgram(
  script: string,
  shell: string | undefined,
  platform = process.platform,
): Program {
  const file = shell ?? getDefaultShell(platform);
  const shellName = path.win32
    .basename(file)
    .toLowerCase()
    .replace(/\.exe$/, '');
  if (shellName === 'pwsh' || shellName === 'powershell') {
    const strictScript = `$ErrorActionPreference = 'Stop'\n${script}\nif (Test-Path variable:LASTEXITCODE) { exit $LASTEXITCODE }`;
    return {
      file,
      args: [
        '-NoProfile',
        '-NonInteractive',
        '-EncodedCommand',
        Buffer.from(strictScript, 'utf16le').toString('base64'),
      ],
    };
  }
  if (shellName === 'cmd') {
    const commands = script.split(/\r?\n/).filter((line) => line.trim() !== '');
    return { file, args: ['/d', '/s', '/c', `"${commands.join(' && ')}"`], isVerbatim: true };
  }
  if (['node', 'ruby', 'perl'].includes(shellName)) return { file, args: ['-e', script] };
  // With a socket as stdin, bash assumes that it is a remote shell and reads ~/.bashrc.
  if (shellName === 'bash') return { file, args: ['--norc', '-e', '-c', script] };
  return { file, args: [...(['sh', 'zsh', 'dash', 'ksh'].includes(shellName) ? ['-e'] : []), '-c', script] };
}
