import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { STORE_FORMAT } from '../../src/store/migrations.ts';
import { withTestEnvironment } from '../support/scenario.ts';

/** Asserts that `actual` has every member of `expected`, recursively. Later versions may add members. */
function assertContains(actual, expected, propertyPath) {
  if (typeof expected !== 'object' || expected === null) return assert.equal(actual, expected, propertyPath);
  for (const [key, value] of Object.entries(expected))
    assertContains(actual?.[key], value, `${propertyPath}.${key}`);
}

describe('store format compatibility', () => {
  for (let format = 1; format <= STORE_FORMAT; format++) {
    it(
      `opens a format ${format} store without data loss and answers a waiting run`,
      withTestEnvironment(async (testEnv) => {
        const fixtureDirectory = `test/fixtures/store-${format}`;
        const { attachment, runs } = JSON.parse(readFileSync(`${fixtureDirectory}/expected.json`, 'utf8'));
        cpSync(fixtureDirectory, testEnv.home, { recursive: true });
        const client = testEnv.connect();
        const ids = (await client.call('runs/list', { limit: 100 })).map(({ id }) => id);
        assert.deepEqual(
          ids,
          runs.map(({ run }) => run.id),
        );
        for (const { log, ...page } of runs) {
          const { id } = page.run;
          assertContains(await client.call('runs/page', { id }), page, id);
          assert.equal((await client.call('runs/log', { id })).text, log);
        }
        assert.equal(atob((await client.call('attachments/get', { attachment })).base64), 'attached');
        assert.deepEqual(
          (await client.call('deliveries/list', {})).map(({ state }) => state),
          ['held'],
        );
        assert.deepEqual(
          (await client.call('cases/list', { scope: runs.at(-1).run.scope })).map(({ name }) => name),
          ['usual'],
        );

        const review = runs.find(({ run }) => run.by === 'reviewer' && run.state === 'waiting').run;
        assert.equal(
          (await client.call('runs/approve', { id: review.id })).run.summary,
          review.previous.summary,
        );
      }),
    );
  }
});
