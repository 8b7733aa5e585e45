import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';

export interface RepositoryOptions {
  /** File contents by path relative to the root. */
  files?: Record<string, string>;
  origin?: string;
  /** If `false`, creates a directory without git. */
  git?: boolean;
  email?: string;
}

/** Returns helpers to edit files and run git in `root`. */
export function createDirectoryHandle(root: string, env: NodeJS.ProcessEnv) {
  return {
    path: root,
    read: (file: string) => readFileSync(path.join(root, file), 'utf8'),
    write(file: string, text: string | Uint8Array) {
      const target = path.join(root, file);
      mkdirSync(path.dirname(target), { recursive: true });
      writeFileSync(target, text);
      return target;
    },
    remove: (file: string) => rmSync(path.join(root, file), { recursive: true }),
    runGit: (...args: string[]) =>
      execFileSync('git', args, { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }).trim(),
  };
}

export type TestRepository = ReturnType<typeof createDirectoryHandle>;

/** Creates a repository on the branch `main` with `options.files` committed. */
export function initRepository(
  root: string,
  env: NodeJS.ProcessEnv,
  options: RepositoryOptions,
): TestRepository {
  const { files = {}, origin, git = true, email = 'developer@example.com' } = options;
  mkdirSync(root, { recursive: true });
  const repo = createDirectoryHandle(root, env);
  for (const [file, text] of Object.entries(files)) repo.write(file, text);
  if (!git) return repo;
  repo.runGit('init', '--initial-branch=main');
  repo.runGit('config', 'user.email', email);
  repo.runGit('config', 'user.name', 'Developer');
  if (origin) repo.runGit('remote', 'add', 'origin', origin);
  repo.runGit('add', '--all');
  repo.runGit('commit', '--allow-empty', '--message=Start');
  return repo;
}
