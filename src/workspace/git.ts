import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import path from 'node:path';
import { type FileFingerprints, areFingerprintsCurrent, getFileFingerprint } from './file-fingerprints.ts';
import { tryRunGitSync } from './run-git.ts';

export interface GitDirectories {
  /** The git directory of this worktree. */
  gitDir: string;
  /** Shared by the worktrees of one clone. */
  commonDir: string;
}

export interface GitConfig {
  commonDir: string | undefined;
  origin: string | undefined;
  remotes: string[];
  /** Git's `user.email`, else the OS account. */
  user: string;
  fingerprints: FileFingerprints;
}

export function findGitDirectories(root: string): GitDirectories | undefined {
  const dotGitPath = path.join(root, '.git');
  const stats = statSync(dotGitPath, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const gitDir = stats.isFile()
    ? path.resolve(root, readFileSync(dotGitPath, 'utf8').replace('gitdir:', '').trim())
    : dotGitPath;
  const commonDirFile = path.join(gitDir, 'commondir');
  const commonDir = existsSync(commonDirFile)
    ? path.resolve(gitDir, readFileSync(commonDirFile, 'utf8').trim())
    : gitDir;
  return { gitDir, commonDir };
}

function getAccountName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no entry in the password file.
    return process.env.USER ?? 'unknown';
  }
}

export function readGitConfig(root: string): GitConfig {
  const commonDir = findGitDirectories(root)?.commonDir;
  const files = [
    path.join(commonDir ?? path.join(root, '.git'), 'config'),
    process.env.GIT_CONFIG_GLOBAL ?? path.join(homedir(), '.gitconfig'),
    path.join(process.env.XDG_CONFIG_HOME ?? path.join(homedir(), '.config'), 'git', 'config'),
  ];
  const fingerprints = new Map(files.map((file) => [file, getFileFingerprint(file)]));
  const configArgs = ['config', '--null', '--get-regexp', String.raw`^(user\.email|remote\..*\.url)$`];
  // If git is not installed there is no output, and `root` is treated as a plain directory.
  const output = tryRunGitSync(root, configArgs) ?? '';
  const settings = output.split('\0').map((setting) => setting.split('\n'));
  const urls = commonDir === undefined ? [] : settings.filter(([key]) => key?.startsWith('remote.'));
  const origin = urls.find(([key]) => key === 'remote.origin.url')?.[1];
  return {
    commonDir,
    origin: origin === undefined ? undefined : normalizeRemoteUrl(origin, root),
    remotes: urls.map(([, url]) => normalizeRemoteUrl(url ?? '', root)),
    user: settings.findLast(([key]) => key === 'user.email')?.[1] || getAccountName(),
    fingerprints,
  };
}

/** Runs git again only when one of its configuration files has changed. */
export class GitConfigCache {
  private readonly configsByRoot = new Map<string, GitConfig>();

  getConfig(root: string): GitConfig {
    const cached = this.configsByRoot.get(root);
    const config = cached && areFingerprintsCurrent(cached.fingerprints) ? cached : readGitConfig(root);
    this.configsByRoot.set(root, config);
    return config;
  }
}

/**
 * Returns `url` as `host/path`, without credentials and identical for SSH and HTTPS. A local remote has an empty
 * host.
 */
export function normalizeRemoteUrl(url: string, root: string): string {
  const match =
    /^(?!file:)[a-z][\w+.-]*:\/\/(?:[^/]*@)?([^/]+?)(?::\d+)?\/(.*)$/i.exec(url) ??
    /^(?!file:)(?:[^@/]+@)?([^/:\\]{2,}):(.*)$/.exec(url);
  const [host, remotePath] = match
    ? [(match[1] ?? '').toLowerCase(), match[2] ?? '']
    : ['', path.resolve(root, url.replace(/^file:\/\//, '')).replaceAll('\\', '/')];
  return `${host}/${remotePath.replace(/^\/+/, '').replace(/\/?(\.git)?\/*$/, '')}`;
}

/** Returns `owner/name`, or undefined for a local `origin`. */
export function getOriginLabel(origin: string | undefined): string | undefined {
  return origin === undefined || origin.startsWith('/')
    ? undefined
    : origin.split('/').slice(1).slice(-2).join('/');
}
