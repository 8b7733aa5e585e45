import { readFile, readdir } from 'node:fs/promises';
import path from 'node:path';
import type { GitDirectories } from '../../../workspace/git.ts';
import { runGit } from '../../../workspace/run-git.ts';
import type { ReflogEntry, Tag } from './events.ts';

const MAX_REFLOG_ENTRIES = 500;

/** Uses a timeout, because requests wait for the first read. */
const queryGit = (root: string, ...args: string[]): Promise<string> =>
  runGit(root, args, { timeout: 30_000 });

/** In `output`, every field ends with NUL and every record with a newline. */
function parseRecords(output: string, fieldCount: number): string[][] {
  const fields = output.split('\0').map((field) => field.trim());
  return Array.from({ length: Math.floor(fields.length / fieldCount) }, (_, index) =>
    fields.slice(index * fieldCount, (index + 1) * fieldCount),
  );
}

export interface HeadState {
  branch: string | null;
  sha: string | null;
  log: ReflogEntry[];
}

export async function readHead(root: string): Promise<HeadState> {
  // Both commands succeed with empty output if there is no branch or commit, so an error is never mistaken for an
  // empty log.
  const [branch = null, sha = null] = (
    await Promise.all([
      queryGit(root, 'branch', '--show-current'),
      queryGit(root, 'rev-list', '--ignore-missing', '--max-count=1', 'HEAD', '--'),
    ])
  ).map((stdout) => stdout || null);
  if (sha === null) return { branch, sha, log: [] };
  const fields = ['%gd', '%gs', '%H', '%an', '%ae', '%B'];
  const options = [
    '--walk-reflogs',
    '--no-show-signature',
    '--date=unix',
    `--max-count=${MAX_REFLOG_ENTRIES}`,
  ];
  const output = await queryGit(root, 'log', ...options, `--format=${fields.join('%x00')}%x00`, 'HEAD', '--');
  const log = parseRecords(output, fields.length).map(
    ([selector = '', action = '', sha = '', author = '', email = '', message = '']) => ({
      at: Number(/\{(\d+)\}/.exec(selector)?.[1]) * 1000,
      action,
      sha,
      author,
      email,
      message,
    }),
  );
  return { branch, sha, log };
}

export async function readTags(root: string, gitDirs: string[]): Promise<Tag[]> {
  const fields = ['refname:strip=2', 'objectname', '*objectname', 'creatordate:unix'];
  fields.push('taggername', 'taggeremail', 'authorname', 'authoremail', 'contents:subject', 'contents:body');
  const format = fields.map((field) => `%(${field})%00`).join('');
  const output = await queryGit(
    root,
    'for-each-ref',
    '--sort=version:refname',
    `--format=${format}`,
    'refs/tags',
  );
  const fetchHeads = await Promise.all(
    gitDirs.map((directory) => readFile(path.join(directory, 'FETCH_HEAD'), 'utf8').catch(() => '')),
  );
  const fetchedTags = new Set(
    [...fetchHeads.join('').matchAll(/\ttag '(\S+)' of /g)].map(([, name]) => name),
  );
  return parseRecords(output, fields.length).map(
    ([name = '', object = '', commit, date, tagger, taggerEmail, author = '', email = '', ...message]) => ({
      name,
      object,
      sha: commit || object,
      at: Number(date) * 1000,
      author: tagger || author,
      email: (taggerEmail || email).slice(1, -1),
      message: message.join('\n\n').trim(),
      isFetched: fetchedTags.has(name),
    }),
  );
}

/** Returns the directories in which git records HEAD and tag updates, for loose, packed and reftable refs. */
export async function listRefDirectories({ gitDir, commonDir }: GitDirectories): Promise<string[]> {
  const tagsDirectory = path.join(commonDir, 'refs', 'tags');
  const tagEntries = await readdir(tagsDirectory, { recursive: true, withFileTypes: true }).catch(() => []);
  return [
    ...[gitDir, commonDir].flatMap((directory) => [directory, path.join(directory, 'reftable')]),
    path.join(gitDir, 'logs'),
    tagsDirectory,
    ...tagEntries
      .filter((entry) => entry.isDirectory())
      .map((entry) => path.join(entry.parentPath, entry.name)),
  ];
}
