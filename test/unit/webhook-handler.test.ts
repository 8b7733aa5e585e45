import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createWebhookHandler } from '../../src/runner/triggers/webhook/request-handler.ts';

describe('webhook handler', () => {
  it('works under a path prefix, and returns 429 with Retry-After at the open run limit', async () => {
    const triggers = [{ kind: 'webhook', scheme: 'token' }];
    const handleRequest = createWebhookHandler(async () => ({
      secret: 's',
      triggers,
      accept: async () => ({ ignored: 'full' }),
    }));
    const server = createServer((request, response) => void handleRequest(request, response));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { status, headers } = await fetch(`http://127.0.0.1:${server.address().port}/team/hooks/abc`, {
      method: 'POST',
      headers: { authorization: 'Bearer s', connection: 'close' },
    }).finally(() => server.close());
    assert.deepEqual([status, headers.get('retry-after')], [429, '60']);
  });
});
