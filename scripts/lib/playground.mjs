import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { shutDownRunner } from './programs.mjs';

/** Copies the examples into a git repository with a home directory beside it. Both persist unless `fresh` is set. */
export function preparePlayground({ fresh = false } = {}) {
  const root = path.resolve('.cache', 'playground');
  const directory = path.join(root, 'examples');
  const home = path.join(root, 'home');
  if (fresh) {
    shutDownRunner(process.cwd(), home);
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
  cpSync('examples', directory, { recursive: true, force: false });
  if (!existsSync(path.join(directory, '.git'))) {
    const author = ['-c', 'user.name=Example', '-c', 'user.email=developer@example.com'];
    const runGit = (...args) => execFileSync('git', [...author, ...args], { cwd: directory, stdio: 'pipe' });
    runGit('init', '--initial-branch=main');
    runGit('add', '--all');
    runGit('commit', '--no-gpg-sign', '--no-verify', '--message=Add the examples');
  }
  return { directory, home };
}
