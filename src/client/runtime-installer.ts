import { cpSync, existsSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import {
  getRuntimeDirectory,
  getRuntimesDirectory,
  isNewerBuild,
  readBuild,
} from '../protocol/build-info.ts';
import type { BuildInfo } from '../protocol/views.ts';
import { createPrivateDirectory } from '../workspace/paths.ts';

// The runner runs from a copy of the build, because an extension update deletes the extension's directory.

function listInstalledRuntimes(home: string): { dist: string; build: BuildInfo }[] {
  if (!existsSync(getRuntimesDirectory(home))) return [];
  return readdirSync(getRuntimesDirectory(home))
    .filter((name) => !name.startsWith('.'))
    .map((name) => path.join(getRuntimesDirectory(home), name, 'dist'))
    .filter((dist) => existsSync(path.join(dist, 'build.json')))
    .map((dist) => ({ dist, build: readBuild(dist) }));
}

/**
 * Copies the build at `dist` into `home` if it is newer than all installed builds. Returns the newest `dist`
 * directory.
 */
export function installRuntime(home: string, dist: string): string {
  const build = readBuild(dist);
  const newest = listInstalledRuntimes(home).reduce<{ dist: string; build: BuildInfo } | undefined>(
    (best, next) => (best && !isNewerBuild(next.build, best.build) ? best : next),
    undefined,
  );
  if (newest && !isNewerBuild(build, newest.build)) return newest.dist;

  createPrivateDirectory(getRuntimesDirectory(home));
  const targetDirectory = getRuntimeDirectory(home, build);
  const stagingDirectory = mkdtempSync(path.join(getRuntimesDirectory(home), '.staging-'));
  try {
    cpSync(dist, path.join(stagingDirectory, 'dist'), { recursive: true });
    renameSync(stagingDirectory, targetDirectory);
  } catch (error) {
    rmSync(stagingDirectory, { recursive: true, force: true });
    // Another client may have installed the same build concurrently.
    if (!existsSync(targetDirectory)) throw error;
  }
  return path.join(targetDirectory, 'dist');
}

export function removeOlderRuntimes(home: string, runningBuild: BuildInfo): void {
  for (const { dist, build } of listInstalledRuntimes(home)) {
    if (isNewerBuild(runningBuild, build)) rmSync(path.dirname(dist), { recursive: true, force: true });
  }
}
