import assert from 'node:assert/strict';
import { getOriginLabel, normalizeRemoteUrl } from '../../src/workspace/git.ts';

describe('remote URL normalization', () => {
  for (const [url, expectedAddress, expectedLabel] of [
    ['https://github.com/acme/api.git', 'github.com/acme/api', 'acme/api'],
    ['https://user:token@GitHub.com/acme/api/', 'github.com/acme/api', 'acme/api'],
    ['git@github.com:acme/api.git', 'github.com/acme/api', 'acme/api'],
    ['ssh://git@github.com:22/acme/api', 'github.com/acme/api', 'acme/api'],
    ['git@gitlab.com:acme/platform/api.git', 'gitlab.com/acme/platform/api', 'platform/api'],
    ['../api.git', '/srv/api', undefined],
    ['file:///srv/api/.git', '/srv/api', undefined],
  ]) {
    it(url, () => {
      assert.equal(normalizeRemoteUrl(url, '/srv/clone'), expectedAddress);
      assert.equal(getOriginLabel(expectedAddress), expectedLabel);
    });
  }
});
