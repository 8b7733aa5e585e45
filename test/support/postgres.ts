import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { findProgram, getCondaBinDirectory } from '../../scripts/lib/programs.mjs';
import { withPostgresClient } from './postgres-store.ts';

const DEBIAN_INSTALL_DIRECTORY = '/usr/lib/postgresql';
const NOBODY_ID = 65_534;

function findBinDirectory(): string {
  const debianCandidates = existsSync(DEBIAN_INSTALL_DIRECTORY)
    ? readdirSync(DEBIAN_INSTALL_DIRECTORY).map(
        (version) => `${DEBIAN_INSTALL_DIRECTORY}/${version}/bin/initdb`,
      )
    : [];
  const initdb = findProgram(...debianCandidates.toReversed(), 'initdb');
  const bin = initdb ? path.dirname(initdb) : getCondaBinDirectory('postgresql', '17');
  if (!bin)
    throw new Error(
      'These tests need PostgreSQL 14 or later. Install it (`apt install postgresql`), or micromamba.',
    );
  return bin;
}

export async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as { port: number };
  await once(server.close(), 'close');
  return port;
}

/** Starts a temporary PostgreSQL server on loopback. */
export async function startPostgres() {
  const [bin, port, directory] = [
    findBinDirectory(),
    await findFreePort(),
    mkdtempSync(path.join(tmpdir(), 'yt-pg-')),
  ];
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY_ID, gid: NOBODY_ID } : undefined;
  if (user) chownSync(directory, NOBODY_ID, NOBODY_ID);
  const runProgram = (program, ...args) =>
    execFileSync(path.join(bin, program), ['-D', `${directory}/data`, ...args], {
      ...user,
      cwd: directory,
      stdio: 'pipe',
    });
  const getDatabaseUrl = (name) => `postgres://postgres@127.0.0.1:${port}/${name}`;
  let databaseCount = 0;
  const postgres = {
    start: () =>
      void runProgram(
        'pg_ctl',
        '-w',
        '-l',
        `${directory}/log`,
        '-o',
        `-h 127.0.0.1 -p ${port} -k ${directory} -c max_connections=200`,
        'start',
      ),
    /** Stops immediately, simulating a crash. */
    stop: () => void runProgram('pg_ctl', '-w', '-m', 'immediate', 'stop'),

    /** Creates an empty database and returns its URL. */
    async createDatabase(): Promise<string> {
      const name = `db${++databaseCount}`;
      await withPostgresClient(getDatabaseUrl('postgres'), (client) =>
        client.query(`create database ${name}`),
      );
      return getDatabaseUrl(name);
    },

    close(): void {
      if (existsSync(`${directory}/data/postmaster.pid`)) postgres.stop();
      rmSync(directory, { recursive: true, force: true });
    },
  };
  runProgram('initdb', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync');
  postgres.start();
  return postgres;
}

export type TestPostgres = Awaited<ReturnType<typeof startPostgres>>;
