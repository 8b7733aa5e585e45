import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { installExtension } from '../../scripts/lib/code-server.mjs';

export const REPOSITORY_ROOT = path.resolve(import.meta.dirname, '../..');

const computeKey = (content: string | Buffer) => hash('sha256', content).slice(0, 12);

/** Outside the repository, so that the installed extension cannot resolve a module from its node_modules. */
const CACHE_DIRECTORY = path.join(tmpdir(), `yourturn-vsix-${computeKey(REPOSITORY_ROOT)}`);

/** Packages the existing dist/. It must not be rebuilt, because other suites are running from it. */
function packageAndInstall(dataDir: string): void {
  const vsixPath = path.join(dataDir, 'extension.vsix');
  const script = `import('./scripts/lib/vsix.mjs').then(({ packVsix }) => packVsix(process.argv[1]))`;
  execFileSync(process.execPath, ['--eval', script, vsixPath], { cwd: REPOSITORY_ROOT, stdio: 'pipe' });
  installExtension(vsixPath, { dataDir, extensionsDir: path.join(dataDir, 'extensions') });
}

/** Returns an extensions directory that contains only the packaged extension. Test processes share one per build. */
export function getExtensionsDirectory(): string {
  const buildKey = computeKey(readFileSync(path.join(REPOSITORY_ROOT, 'dist', 'build.json')));
  const directory = path.join(CACHE_DIRECTORY, `${buildKey}-${process.env.TEST_EDITOR ?? 'oldest'}`);
  if (!existsSync(directory)) {
    mkdirSync(CACHE_DIRECTORY, { recursive: true });
    for (const name of readdirSync(CACHE_DIRECTORY))
      if (!name.startsWith(buildKey))
        rmSync(path.join(CACHE_DIRECTORY, name), { recursive: true, force: true });
    const stagingDirectory = mkdtempSync(`${directory}-staging-`);
    try {
      packageAndInstall(stagingDirectory);
      renameSync(stagingDirectory, directory);
    } catch (error) {
      // The rename fails if another process has installed the same build in the meantime.
      if (!existsSync(directory)) throw error;
    } finally {
      rmSync(stagingDirectory, { recursive: true, force: true });
    }
  }
  return path.join(directory, 'extensions');
}

/** Returns the directory into which the editor extracted the VSIX. */
export function getInstalledExtensionPath(): string {
  const directory = getExtensionsDirectory();
  return path.join(
    directory,
    readdirSync(directory).find((name) => name.startsWith('yourturn.'))!,
  );
}
