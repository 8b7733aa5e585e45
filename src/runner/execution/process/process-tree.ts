import { execFile } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const SIGTERM_GRACE_MS = 3000;
const TERMINATION_TIMEOUT_MS = 10_000;

interface ProcessInfo {
  pid: number;
  parentPid: number;
  groupId: number;
  hasMarker: boolean;
}

const readCommandOutput = (file: string, args: string[]): Promise<string> =>
  new Promise((resolve) =>
    execFile(file, args, { maxBuffer: 1 << 28, windowsHide: true }, (_, stdout) => resolve(stdout)),
  );

function readProcFile(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    // The process has exited, or belongs to another user.
    return '';
  }
}

async function listProcesses(marker: string): Promise<ProcessInfo[]> {
  if (process.platform === 'linux') {
    return readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name))
      .flatMap((pid) => {
        const stat = readProcFile(pid, 'stat');
        const [state, parentPid, groupId] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
        if (!state || state === 'Z') return [];
        return {
          pid: Number(pid),
          parentPid: Number(parentPid),
          groupId: Number(groupId),
          hasMarker: readProcFile(pid, 'environ').split('\0').includes(marker),
        };
      });
  }
  const lines = (await readCommandOutput('ps', ['-axEww', '-o', 'state=,pid=,ppid=,pgid=,command='])).split(
    '\n',
  );
  return lines.flatMap((line) => {
    const [state, pid, parentPid, groupId, ...commandTokens] = line.trim().split(/\s+/);
    return !state || state.startsWith('Z')
      ? []
      : {
          pid: Number(pid),
          parentPid: Number(parentPid),
          groupId: Number(groupId),
          hasMarker: commandTokens.includes(marker),
        };
  });
}

/**
 * Returns the live processes that have the run's marker in their environment or are in `runPids`, plus their
 * descendants and process groups. Adds them to `runPids`.
 */
function findRunProcesses(processes: ProcessInfo[], runPids: Set<number>): number[] {
  const otherProcesses = processes.filter(({ pid }) => pid !== process.pid);
  for (let previousSize = -1; previousSize !== runPids.size;) {
    previousSize = runPids.size;
    for (const { pid, parentPid, groupId, hasMarker } of otherProcesses)
      if (hasMarker || runPids.has(parentPid) || runPids.has(groupId)) runPids.add(pid);
  }
  return otherProcesses.map(({ pid }) => pid).filter((pid) => runPids.has(pid));
}

async function terminateOnWindows(pid: number, startedAt: number): Promise<void> {
  // PIDs are reused, so the start time must match too.
  const query = `[DateTimeOffset]::new((Get-Process -Id ${pid}).StartTime).ToUnixTimeMilliseconds()`;
  const actualStartedAt = Number(
    await readCommandOutput('powershell', ['-NoProfile', '-NonInteractive', '-Command', query]),
  );
  if (Math.abs(actualStartedAt - startedAt) < 5000)
    await readCommandOutput('taskkill', ['/pid', String(pid), '/t', '/f']);
}

/**
 * Terminates every process of run `runId` with SIGTERM, then SIGKILL. After a crash, `pid` is known only on Windows.
 */
export async function terminateProcessTree(
  runId: string,
  { pid, startedAt }: { pid?: number; startedAt: number },
): Promise<void> {
  if (process.platform === 'win32') return pid === undefined ? undefined : terminateOnWindows(pid, startedAt);
  const runPids = new Set(pid === undefined ? [] : [pid]);
  const signaledPids = new Set<number>();
  for (
    const startTime = performance.now();
    performance.now() - startTime < TERMINATION_TIMEOUT_MS;
    await sleep(25)
  ) {
    const alivePids = findRunProcesses(await listProcesses(`YOURTURN_RUN=${runId}`), runPids);
    if (alivePids.length === 0) return;
    const isForced = performance.now() - startTime > SIGTERM_GRACE_MS;
    for (const targetPid of alivePids.filter((alivePid) => isForced || !signaledPids.has(alivePid))) {
      signaledPids.add(targetPid);
      try {
        process.kill(targetPid, isForced ? 'SIGKILL' : 'SIGTERM');
      } catch {
        // The process has already exited.
      }
    }
  }
}
