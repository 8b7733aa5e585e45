import assert from 'node:assert/strict';
import { IdGenerator } from '../../src/runner/engine/id-generator.ts';

describe('run ids', () => {
  const countPrefixes = (ids) => new Set(ids.map((id) => id.slice(0, 2))).size;

  it('are unique and share a prefix when generated at the same time', () => {
    const ids = new IdGenerator();
    const generatedIds = Array.from({ length: 100 }, () => ids.generateId(0));
    assert.equal(new Set(generatedIds).size, 100);
    assert.equal(countPrefixes(generatedIds), 1);
    for (const id of generatedIds) assert.match(id, /^[a-z][a-z0-9]{9}$/);
  });

  it('have varied prefixes when generated a second apart, so short prefixes are unambiguous', () => {
    const ids = new IdGenerator();
    assert.ok(countPrefixes(Array.from({ length: 100 }, (_, second) => ids.generateId(second * 1000))) > 50);
  });
});
