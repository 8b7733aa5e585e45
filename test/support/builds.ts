import { cpSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { readBuild } from '../../src/protocol/build-info.ts';
import { DIST_DIRECTORY, collectOutput } from './test-environment.ts';

/** Copies the current build to a separate directory and stamps it with `version`. */
export function installBuild(testEnv, repo, version) {
  const dist = path.join(testEnv.root, version, 'dist');
  cpSync(DIST_DIRECTORY, dist, { recursive: true });
  writeFileSync(
    path.join(dist, 'build.json'),
    JSON.stringify({ ...readBuild(DIST_DIRECTORY), version, hash: version }),
  );
  const runCliJson = async (...args) =>
    JSON.parse((await collectOutput(testEnv.spawnCli(repo, [...args, '--json'], { dist }))).stdout);
  return { dist, runCliJson };
}
