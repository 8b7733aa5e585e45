// Runs mocha with this script's arguments against a build whose runner keeps its store in PostgreSQL.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { startPostgres } from '../support/postgres.ts';
import { copyBuildableSourceTree } from '../support/source-tree.ts';

/** Tests of the SQLite file itself: the start of each title, by the reason for its exclusion. */
const EXCLUDED_TESTS = {
  'corrupts the bytes of store.db': ['reports a store.db that is'],
  'opens a store.db written by an earlier release': ['opens a format'],
  'asserts that the bytes of store.db do not change': ['does not open a store written by a newer version'],
  'stores text in an integer column, which only SQLite allows': ['flags a run with an invalid wakeAt'],
  "makes writes to store.db fail by limiting the runner's file size": [
    'rejects a submit when the disk is full',
    'retains changes after a disk-full error',
  ],
};

/** Builds a copy of the sources in `directory`, with the module that opens the store replaced. */
function buildWithPostgresStore(directory: string, serverUrl: string): void {
  copyBuildableSourceTree(directory);
  const storeModule = path.join(directory, 'src/store/sqlite.ts');
  renameSync(storeModule, path.join(directory, 'src/store/original-sqlite.ts'));
  writeFileSync(
    storeModule,
    `import { createPostgresOpener } from '../../test/support/postgres-store.ts';
    import * as original from './original-sqlite.ts';
    export const openSqlite = createPostgresOpener(original.openSqlite, ${JSON.stringify(serverUrl)});`,
  );
  execFileSync(process.execPath, ['--run', 'build'], { cwd: directory, stdio: 'inherit' });
}

const postgres = await startPostgres();
const buildDirectory = realpathSync(mkdtempSync(path.join(tmpdir(), 'yt-build-')));
try {
  const serverUrl = await postgres.createDatabase();
  buildWithPostgresStore(buildDirectory, serverUrl);
  for (const [reason, titles] of Object.entries(EXCLUDED_TESTS))
    for (const title of titles) console.log(`Excluded "${title}": it ${reason}.`);
  const excludedPattern = Object.values(EXCLUDED_TESTS).flat().map(RegExp.escape).join('|');
  const { status } = spawnSync(
    process.execPath,
    ['node_modules/mocha/bin/mocha.js', ...process.argv.slice(2), '--invert', '--grep', excludedPattern],
    {
      stdio: 'inherit',
      env: { ...process.env, TEST_DIST: path.join(buildDirectory, 'dist'), TEST_POSTGRES_URL: serverUrl },
    },
  );
  process.exitCode = status ?? 1;
} finally {
  postgres.close();
  rmSync(buildDirectory, { recursive: true, force: true });
}
