import { existsSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { installRuntime, removeOlderRuntimes } from '../../src/client/runtime-installer.ts';
import { getRuntimeDirectory, readBuild } from '../../src/protocol/build-info.ts';
import { createPrivateDirectory } from '../../src/workspace/paths.ts';

let isEnabled = false;

/** Loaded by .mocharc.json. Benchmarks and scripts run without it, so they get a real first start. */
export const mochaHooks = { beforeAll: () => void (isEnabled = true) };

/**
 * Links a shared installation of the build `dist` into `home`, unless `home` already has a runtime. Otherwise every
 * test would copy the build, compile it and write its code cache.
 */
export function linkSharedRuntime(home: string, dist: string): void {
  if (!isEnabled) return;
  const build = readBuild(dist);
  const linkPath = getRuntimeDirectory(home, build);
  if (existsSync(path.dirname(linkPath))) return;
  const sharedHome = path.join(dist, '../.cache/test-home');
  removeOlderRuntimes(sharedHome, build);
  const sharedRuntime = path.dirname(installRuntime(sharedHome, dist));
  createPrivateDirectory(path.dirname(linkPath));
  symlinkSync(sharedRuntime, linkPath, 'junction');
}
