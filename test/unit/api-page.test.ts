import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { renderApiPage } from '../../scripts/lib/api-page.ts';

describe('docs/api.md', () => {
  it('matches the method registry (regenerate with `npm run reference`)', () =>
    assert.equal(readFileSync('docs/api.md', 'utf8'), renderApiPage()));
});
