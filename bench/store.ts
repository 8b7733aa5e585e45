import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import type { Connection } from '../src/client/connection.ts';
import type { TestRepository } from '../test/support/test-environment.ts';
import { measureSubmit } from './chain.ts';

export const STORED_RUN_COUNT = 100_000;
/** Replaced in every copy, so it matches only runs created before `fillStore`. */
export const RARE_SEARCH_TERM = 'canary';
const SEED_CHAIN_COUNT = 500;
/** Offset that keeps the sequence numbers of the copies from overlapping. */
const SEQ_STRIDE = 100_000;

/** Fills the store by importing copies of real runs under new ids. */
export async function fillStore(
  connection: Connection,
  repo: TestRepository,
  count = STORED_RUN_COUNT,
): Promise<void> {
  for (let chain = 0; chain < SEED_CHAIN_COUNT; chain++) await measureSubmit(connection, repo.path);
  const { runs } = await connection.call('store/export', { path: `${repo.path}/real.json` });
  const exported = repo.read('real.json');
  const ids: string[] = JSON.parse(exported).runs.map(({ id }: { id: string }) => id);
  const alphabet = [...new Set(ids.join(''))];
  const usedIds = new Set(ids);
  function generateId(templateId: string): string {
    const id = templateId.replace(/./g, () => alphabet[randomInt(alphabet.length)]!);
    if (usedIds.has(id)) return generateId(templateId);
    usedIds.add(id);
    return id;
  }
  for (let storedCount = runs; storedCount < count; storedCount += runs) {
    const replacements = new Map(ids.map((id) => [id, generateId(id)])).set(RARE_SEARCH_TERM, 'rollout');
    const copy = exported
      .replace(/\w+/g, (token) => replacements.get(token) ?? token)
      .replace(/(?<="seq":)\d+/g, (seq) => String(Number(seq) + storedCount * SEQ_STRIDE));
    assert.equal((await connection.call('store/import', { path: repo.write('copy.json', copy) })).runs, runs);
  }
}
