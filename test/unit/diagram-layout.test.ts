import assert from 'node:assert/strict';
import { computeLayout } from '../../src/ui/components/chain/layout.ts';

function computeLinearLayout(length) {
  const keys = Array.from({ length }, (_, index) => `s${index}`);
  const edges = keys.slice(1).map((to, index) => ({ from: keys[index], to, kind: 'finished', label: null }));
  return { keys, layout: computeLayout(keys, edges) };
}

describe('computeLayout', () => {
  it('keeps the steps of a linear chain in order', () => {
    const { keys, layout } = computeLinearLayout(300);
    assert.deepEqual([...layout.centers.keys()], keys);
  });

  it('returns undefined for a chain that overflows the stack', () => {
    assert.equal(computeLinearLayout(10_000).layout, undefined);
  });
});
