import { spawnSync } from 'node:child_process';

/** Simulates a full disk by limiting the file size of process `pid`. Linux only. */
export function setDiskFull(pid: number, isFull: boolean): void {
  if (process.platform !== 'linux') return;
  spawnSync('prlimit', ['--pid', String(pid), `--fsize=${isFull ? '4096' : 'unlimited'}:`]);
}
