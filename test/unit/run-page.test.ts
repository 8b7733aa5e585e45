import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import * as fc from 'fast-check';
import { GitBlobReader } from '../../src/extension/page/git-blob-reader.ts';
import { summarizeEvent } from '../../src/ui/components/run/event-summary.ts';
import { normalizeTerminalOutput, splitIntoBlocks } from '../../src/ui/components/run/log-text.ts';
import { withTestEnvironment } from '../support/scenario.ts';

describe('log text', () => {
  const testNormalization = (name, output, expected) =>
    it(name, () => assert.equal(normalizeTerminalOutput(output), expected));

  testNormalization('strips color sequences', '\x1b[1;31mred\x1b[0m\n', 'red\n');
  testNormalization('keeps the text of a link', '\x1b]8;;https://example.com\x1b\\here\x1b]8;;\x07', 'here');
  testNormalization('strips a truncated escape sequence', 'a\x1b[3', 'a');
  testNormalization('keeps the last state of a progress bar', '1%\r50%\r100%\r\nok\r\n', '100%\nok\n');

  it('splits into blocks without losing text or splitting a surrogate pair', async () => {
    const text = fc.string({ unit: fc.constantFrom('a', '\n', '😀'), maxLength: 60 });
    const property = fc.property(text, fc.integer({ min: 2, max: 9 }), (input, maxLength) => {
      const { blocks, remainder } = splitIntoBlocks(input, maxLength);
      assert.equal(blocks.join('') + remainder, input);
      assert.ok([...blocks, remainder].every((block) => block.length <= maxLength && block.isWellFormed()));
    });
    await fc.assert(property, { seed: 1 });
  });
});

describe('summarizeEvent', () => {
  const testEventSummary = (name, event, title, properties) =>
    it(name, () => assert.deepEqual(summarizeEvent(event), { title, properties }));

  testEventSummary(
    'summarizes a GitLab event',
    {
      object_kind: 'merge_request',
      user: { name: 'Developer' },
      object_attributes: { title: 'Fix', url: 'https://example.com/1' },
    },
    'Fix',
    { Type: 'merge_request', Author: 'Developer', Link: 'https://example.com/1' },
  );
  testEventSummary(
    'summarizes a Jira event',
    {
      user: { displayName: 'Reporter' },
      issue: { key: 'OPS-1', self: 'https://example.com/rest/api/2/issue/9', fields: { summary: 'Down' } },
    },
    'Down',
    { Author: 'Reporter', Link: 'https://example.com/browse/OPS-1', Issue: 'OPS-1' },
  );
  testEventSummary('summarizes a file event', { files: ['a.sql', 'b.sql'] }, undefined, {
    Files: 'a.sql\nb.sql',
  });
  testEventSummary('summarizes a task event with exit code 0', { task: 'lint', exitCode: 0 }, undefined, {
    Task: 'lint',
    'Exit code': '0',
  });
  testEventSummary('returns an empty summary for an unrecognized payload', { weight: 3 }, undefined, {});

  it('extracts the title, author and link from real GitHub payloads', () => {
    const eventTypes = createRequire(import.meta.url)('@octokit/webhooks-examples').filter(({ name }) =>
      ['issues', 'pull_request'].includes(name),
    );
    assert.equal(eventTypes.length, 2);
    for (const payload of eventTypes.flatMap(({ examples }) => examples)) {
      const { title, user, html_url } = payload.pull_request ?? payload.issue;
      const { title: actualTitle, properties } = summarizeEvent(payload);
      assert.deepEqual([actualTitle, properties.Author, properties.Link], [title, user.login, html_url]);
    }
  });

  it('accepts any JSON value', async () => {
    await fc.assert(
      fc.property(fc.jsonValue(), (event) =>
        Object.values(summarizeEvent(event).properties).every((value) => typeof value === 'string'),
      ),
      { seed: 1 },
    );
  });
});

describe('diff file contents', () => {
  it(
    'are read correctly in one batch that includes missing, empty and binary files',
    withTestEnvironment(async (testEnv) => {
      const files = {
        'a b.txt': 'é\n\n',
        empty: '',
        'tricky 1': 'abc blob 3\nxyz',
        image: 'a\0b',
        last: 'end',
      };
      const repo = testEnv.createRepository('app', { files });
      const blobs = new GitBlobReader();
      const names = ['a b.txt', 'gone blob 3', 'empty', 'two\nlines', 'tricky 1', 'image', 'last'];
      assert.deepEqual(await Promise.all(names.map((name) => blobs.readText(repo.path, 'HEAD', name))), [
        'é\n\n',
        'File "gone blob 3" not found at HEAD.',
        '',
        'Cannot show a file whose name contains a line break.',
        'abc blob 3\nxyz',
        'Binary file (3 bytes) at HEAD',
        'end',
      ]);
    }),
  );
});
