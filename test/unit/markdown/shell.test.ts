import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fc from 'fast-check';
import { renderMarkdown } from '../../../src/markdown/render.ts';
import { findAnglePlaceholders, toSingleLineCommand } from '../../../src/markdown/shell.ts';
import { formatCodeBlock, insertBlock } from '../../../src/markdown/write.ts';

const PROPERTY_TEST_OPTIONS = { seed: 20270102, numRuns: 200 };
const renderWithValue = (code, value, language = 'sh') =>
  renderMarkdown(formatCodeBlock(code, language), { values: { 'input.x': value } });

describe('code blocks', () => {
  const cases = [
    ['a shell block is runnable', 'bash', 'echo "$A" <in', 'echo "$A" <in', true],
    ['a block in another language is not runnable', 'python', 'print(1)', 'print(1)', false],
    ['a block without a language is not runnable', '', 'ls', 'ls', false],
    ['prompts and output are dropped', 'console', '$ a \\\n> b\nout\n$ c', 'a \\\nb\nc', true],
    ['a here-document is preserved', 'console', '$ cat <<EOF\n$ a\nEOF\nout', 'cat <<EOF\n$ a\nEOF', true],
    [
      'a block with a shell-safe value is runnable',
      'sh',
      'git tag {{ input.x }}',
      'git tag v1.2.3-rc.1',
      true,
    ],
  ];
  for (const [name, language, code, text, runnable] of cases)
    it(name, () =>
      assert.deepEqual(renderWithValue(code, 'v1.2.3-rc.1', language).blocks, [{ text, runnable }]),
    );

  for (const [value, reason] of [
    ['a; b', 'contains shell metacharacters'],
    ['$(a)', 'contains shell metacharacters'],
    ['a\n', 'contains shell metacharacters'],
    ['', 'is empty'],
    [null, 'is missing'],
  ]) {
    it(`the value ${JSON.stringify(value)} makes the block copy-only`, () => {
      const {
        chunks: [html],
        blocks,
      } = renderWithValue('echo {{ input.x }}', value);
      assert.equal(blocks[0].runnable, false);
      assert.ok(html.includes(`Copy only: input.x ${reason}`) && !html.includes('data-run'));
    });
  }

  it('passes any value of a runnable block as one unchanged argument', async () => {
    await fc.assert(
      fc.property(fc.string({ maxLength: 3 }), (value) => {
        const [{ text, runnable }] = renderWithValue("printf '[%s]' {{ input.x }}", value).blocks;
        if (runnable) assert.equal(execFileSync('bash', ['-c', text], { encoding: 'utf8' }), `[${value}]`);
      }),
      PROPERTY_TEST_OPTIONS,
    );
  });

  it('toSingleLineCommand preserves the output of a multi-line block', () => {
    const block = "# It's a test!\ncat <<'EOF'\n\ta\\n $HOME !1\nEOF\nprintf '%s\\n' \\\n  \"é'7\"";
    const runInBash = (command) => execFileSync('bash', ['-c', command], { encoding: 'utf8' });
    assert.doesNotMatch(toSingleLineCommand(block), /[\n\t]/);
    assert.equal(runInBash(toSingleLineCommand(block)), runInBash(block));
  });

  it('finds angle-bracket placeholders and ignores redirections', () => {
    assert.deepEqual(findAnglePlaceholders('cp <src> <new name> <src>'), ['<src>', '<new name>']);
    assert.deepEqual(findAnglePlaceholders('sort <in >out; cat <<EOF>a\n<b>c</b>\nEOF'), []);
  });
});

describe('Markdown generation', () => {
  it('formatCodeBlock round-trips text that contains fences', async () => {
    const unit = fc.constantFrom('`', '```', '\n', 'a', '~~~', '<b>', '# ');
    await fc.assert(
      fc.property(fc.string({ unit }), (middle) => {
        const text = `a${middle}z`;
        assert.deepEqual(renderMarkdown(formatCodeBlock(text, 'sh')).blocks, [{ text, runnable: false }]);
      }),
      PROPERTY_TEST_OPTIONS,
    );
  });

  for (const [text, at, expected] of [
    ['', 0, 'X\n\n'],
    ['a', 1, 'a\n\nX\n\n'],
    ['a\nb', 2, 'a\n\nX\n\nb'],
    ['a\n\nb', 1, 'a\n\nX\n\nb'],
  ])
    it(`insertBlock surrounds the block with blank lines in ${JSON.stringify(text)}`, () =>
      assert.equal(insertBlock(text, 'X', at).text, expected));
});
