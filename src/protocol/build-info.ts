import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { BuildInfo } from './views.ts';

export function readBuild(dist: string): BuildInfo {
  return JSON.parse(readFileSync(path.join(dist, 'build.json'), 'utf8')) as BuildInfo;
}

export function isNewerBuild(build: BuildInfo, other: BuildInfo): boolean {
  if (build.version === other.version) return build.hash !== other.hash && build.builtAt > other.builtAt;
  return build.version.localeCompare(other.version, 'en', { numeric: true }) > 0;
}

/** The directory of `home` that holds the runner's copies of builds. */
export const getRuntimesDirectory = (home: string): string => path.join(home, 'runtime');

/** The directory that holds the copy of `build`, in `dist/`, and its code caches. */
export const getRuntimeDirectory = (home: string, { version, builtAt }: BuildInfo): string =>
  path.join(getRuntimesDirectory(home), `${version}-${builtAt}`);
