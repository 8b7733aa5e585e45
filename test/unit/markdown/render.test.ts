import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { getLeadingLines, renderMarkdown } from '../../../src/markdown/render.ts';
import { listTasks } from '../../../src/markdown/tasks.ts';

const PROPERTY_TEST_OPTIONS = { seed: 20270102, numRuns: 400 };
const extractTags = (html) => html.match(/<[^>]*>/g) ?? [];

/** Each case is a title, Markdown, substrings that the HTML must include, and substrings that it must not. */
function testRendering(cases, values = {}) {
  for (const [name, markdown, included, excluded = []] of cases) {
    it(name, () => {
      const html = renderMarkdown(markdown, { values }).chunks.join('');
      for (const part of [included].flat()) assert.ok(html.includes(part), `${part} is not in ${html}`);
      for (const part of [excluded].flat()) assert.ok(!html.includes(part), `${part} is in ${html}`);
    });
  }
}

describe('rendering', () => {
  testRendering([
    ['a table', '| a | b |\n|--|--:|\n| 1 | 2 |', ['<th>a</th>', '<td align="right">2</td>']],
    [
      'a comment between rows',
      '| a | b |\n|--|--|\n<!-- old\nrow -->\n| 1 | 2 |\n\nAfter',
      ['colspan="2"', '<td>2</td>', '<p>After'],
    ],
    ['an alert', '> [!WARNING]\n> Careful', ['markdown-alert-warning', 'Careful'], '[!'],
    ['an alert in lower case', '> [!Note]\n> **Look**', ['markdown-alert-note', '<strong>Look'], '[!'],
    ['an alert in a list', '- a\n\n  > [!TIP]\n  > Look', 'markdown-alert-tip'],
    [
      'a footnote that wraps',
      'A[^n]\n\n[^n]: one\n  two\n\nEnd',
      ['href="#footnote-n"', 'one\ntwo <a', '<p>End</p>\n<section'],
    ],
    [
      'details',
      '<details open><summary>More</summary>\n\n**x**\n\n</details>',
      ['<details open="">', '<strong>x'],
    ],
    ['anchors', '# Go live!\n# Go live!\n<a name="end"></a>', ['id="go-live"', 'id="go-live-1"', 'id="end"']],
    [
      'an angle-bracket placeholder in prose',
      'Tag <version> of <owner>/<repo name>',
      '&lt;version&gt; of &lt;owner&gt;/&lt;repo name&gt;',
    ],
    [
      'an angle-bracket placeholder on its own line',
      '<version>\nis **next**',
      ['&lt;version&gt;', '<strong>next'],
    ],
    [
      'an angle-bracket placeholder named like a tag',
      'DROP <table> as <b> in <title>',
      '&lt;table&gt; as &lt;b&gt; in &lt;title&gt;',
    ],
    ['an angle-bracket placeholder with a colon', 'Use <namespace:name>', '&lt;namespace:name&gt;', '<a'],
    ['entities', 'a &copy; b & c `&amp;`', 'a &copy; b &amp; c <code>&amp;amp;</code>'],
    ['an inline hint', 'PR: <!-- paste <it> -->', '<span class="hint">paste &lt;it&gt;</span>'],
    [
      'a short hint',
      '<!-- one\nhttps://example.com/a -->',
      ['class="hint" open', 'href="https://example.com/a"'],
    ],
    ['a long hint', `<!--${'line\n'.repeat(20)}-->`, '<details class="hint">'],
    ['file links', '[a](../a.ts#L3) [b](b.ts:7)', ['href="../a.ts#L3"', 'href="b.ts:7"']],
    [
      'images with deferred loading',
      '![a](https://example.com/a.png) <img src=b.png>',
      'data-source="b.png"',
      ' src=',
    ],
    ['other tools’ braces', '{{ .Values.x }} ${{ steps.a }}', '{{ .Values.x }} ${{ steps.a }}'],
    ['a script', '<script>alert(1)</script>', '&lt;script&gt;', '<script'],
    ['a form', '<form action="x"><button>Go</button></form>', '&lt;button&gt;Go', ['<form', '<button']],
    ['attributes', '<div class="code" data-run="0" style="x" onclick="y">a</div>', '<div>a</div>'],
    ['schemes', '[a](javascript:x) [b](command:x) <a href="vscode://x">c</a>', 'a b <a>c', 'href'],
    ['a footnote’s label', 'A[^" data-run="0]\n\n[^" data-run="0]: x', 'footnote', ' data-run='],
  ]);

  it('renders text nested too deeply to parse as a code block', () => {
    const text = `${'> '.repeat(20_000)}- [ ] a`;
    assert.equal(renderMarkdown(text).blocks[0].text, text);
    assert.deepEqual(listTasks(text), []);
  });

  it('preserves line breaks in a response but not in instructions', () => {
    assert.equal(renderMarkdown('a\nb').chunks.join(''), '<p>a<br>b</p>\n');
    assert.equal(renderMarkdown('a\nb', { values: {} }).chunks.join(''), '<p>a\nb</p>\n');
  });

  it('returns the same result for a file with a BOM and CRLF', () => {
    const text = '# A\n\n- [ ] b <!-- c -->\n\n```sh\nd\ne\n```\n';
    assert.deepEqual(
      renderMarkdown(`\uFEFF${text.replaceAll('\n', '\r\n')}`, { values: {} }),
      renderMarkdown(text, { values: {} }),
    );
  });

  it('emits no script, event handler, src or control attribute for any markup', async () => {
    const fragments = [
      '<script>',
      '</script>',
      '<img src=x onerror=y>',
      '<a href="javascript:x">',
      '</a>',
      '<!--',
      '-->',
      '<',
      '>',
      '"',
      "'",
      '\n',
      '\n\n',
      '[a](',
      ')',
      '`',
      '```sh\n',
      '<div ',
      '</div>',
      '<pre>',
      '</pre>',
      'data-run=0 ',
      '- [ ] ',
      '[^a]',
      '[^a]: ',
      '|',
      '|-|\n',
      '> [!NOTE]\n',
      '{{ input.x }}',
      '![',
      ']',
    ];
    await fc.assert(
      fc.property(fc.array(fc.constantFrom(...fragments), { maxLength: 25, size: 'max' }), (parts) => {
        const { chunks, blocks } = renderMarkdown(parts.join(''));
        const html = chunks.join('');
        assert.ok(blocks.every(({ runnable }) => !runnable));
        for (const tag of extractTags(html)) {
          assert.doesNotMatch(tag.replace(/"[^"]*"/g, '""'), /^<script|\s(?:on\w+|src|data-run|data-task)=/);
          assert.doesNotMatch(tag, /href="javascript:/);
        }
      }),
      { ...PROPERTY_TEST_OPTIONS, numRuns: 2000 },
    );
  });
});

describe('placeholder values', () => {
  testRendering(
    [
      ['are escaped', '**{{ input.markup }}**', '<strong><span class="value">*a* &lt;b&gt;</span></strong>'],
      ['are inserted once', '{{ input.braces }}', '{{ input.url }}', 'example.com'],
      ['are marked when missing', '`{{ input.none }}`', '<mark class="gap">missing: input.none</mark>'],
      [
        'may contain pipes in a table',
        '| a |\n|--|\n| {{ input.a || input.b }} |',
        '<td><span class="value">true',
      ],
      ['are linkified when they are URLs', '{{ input.url }}', '<a href="https://example.com/?a=1&amp;b=2">'],
      [
        'may be a link’s target',
        '[PR]({{ input.url }})',
        '<a href="https://example.com/?a=1&amp;b=2">PR</a>',
      ],
      ['may be part of a target', '[PR](https://example.com/{{ input.id }})', 'href="https://example.com/7"'],
      [
        'cannot set a URL scheme',
        '[a]({{ input.command }}) [b](c{{ input.command }}) [c]({{ input.id }})',
        'a b c',
        'href',
      ],
      ['produce no link when missing', '[PR]({{ input.none }})', 'PR <mark', 'href'],
      ['are inserted into heading ids', '# Step {{ input.id }}', 'id="step-7"'],
      ['are inserted into task labels', '- [ ] Ship {{ input.id }}', 'aria-label="Ship 7"'],
      [
        'are not confused with text that resembles a mask token',
        'yourturnslot0v0x {{ input.id }}',
        'yourturnslot0v0x <span',
      ],
    ],
    {
      'input.markup': '*a* <b>',
      'input.braces': '{{ input.url }}',
      'input.url': 'https://example.com/?a=1&b=2',
      'input.command': 'command:workbench.action.quit',
      'input.a || input.b': 'true',
      'input.id': '7',
      'input.none': null,
    },
  );

  it('are not evaluated outside instructions', () => {
    assert.equal(renderMarkdown('{{ input.x }}').chunks.join(''), '<p>{{ input.x }}</p>\n');
  });

  it('never change the markup', async () => {
    const template =
      'A {{ input.x }}\n\n- [ ] `{{ input.x }}`\n\n| a |\n|--|\n| {{ input.x }} |\n\n<b title="{{ input.x }}">b</b>\n\n```\n{{ input.x }}\n```';
    const getTagStructure = (value) =>
      extractTags(renderMarkdown(template, { values: { 'input.x': value } }).chunks.join('')).map((tag) =>
        tag.replace(/"[^"]*"/g, ''),
      );
    const unit = fc.constantFrom(
      '\n',
      '```sh',
      '<b>',
      '"',
      '|',
      '*',
      '- [x] ',
      '# ',
      '[a](b)',
      '$&',
      ' ',
      '-->',
    );
    await fc.assert(
      fc.property(fc.string({ unit }), (value) =>
        assert.deepEqual(getTagStructure(value), getTagStructure('x')),
      ),
      PROPERTY_TEST_OPTIONS,
    );
  });
});

describe('tasks', () => {
  const cases = [
    [
      'in order, nested',
      '- [ ] **One** <!-- hint -->\n  - [x] Two\n\n1. [ ] One',
      [
        ['one', false],
        ['two', true],
        ['one-1', false],
      ],
    ],
    [
      'in a loose list and an alert',
      '- [X] A\n\n- [ ] B\n\n> [!NOTE]\n> - [ ] C',
      [
        ['a', true],
        ['b', false],
        ['c', false],
      ],
    ],
    ['not in code or comments', '```\n- [ ] a\n```\n\n<!--\n- [ ] b\n-->', []],
    [
      'without letters, or with a placeholder',
      '- [ ] 🎉\n- [ ] Café {{ input.x }}',
      [
        ['task', false],
        ['café-input-x', false],
      ],
    ],
  ];
  for (const [name, markdown, expected] of cases) {
    it(name, () => {
      const tasks = listTasks(markdown);
      assert.deepEqual(
        tasks.map(({ id, checked }) => [id, checked]),
        expected,
      );
      const checkboxIds =
        renderMarkdown(markdown, { values: { 'input.x': 'y' } })
          .chunks.join('')
          .match(/(?<=data-task=")[^"]*/g) ?? [];
      assert.deepEqual(
        [...checkboxIds],
        tasks.map(({ id }) => id),
      );
    });
  }
});

describe('runbooks', () => {
  const runbookDirectory = path.resolve(import.meta.dirname, '../../fixtures/runbooks');
  const renderRunbook = (name) => {
    const body = readFileSync(path.join(runbookDirectory, name), 'utf8').replace(/^---\n[^]*?\n---\n/, '');
    const rendered = renderMarkdown(body, { values: {} });
    return { ...rendered, html: rendered.chunks.join('') };
  };

  it('render tasks, hints and tables', () => {
    const { tasks, html } = renderRunbook('release-checklist.md');
    assert.equal(tasks.length, 11);
    assert.match(html, /<td>Publish<\/td>/);
    assert.match(html, /<span class="hint">Paste the message link/);
    assert.equal(renderRunbook('maintainer-onboarding.md').tasks.length, 7);
  });

  it('render footnotes, reference links and commands', () => {
    const { html, blocks } = renderRunbook('release-process.md');
    assert.match(html, /<li id="footnote-access">[^]*cannot queue it\. <a/);
    assert.match(html, /<a href="\.\/compatibility\.md">compatibility runs/);
    assert.match(html, /<a href="https:\/\/example\.com\/quillmap\/server">/);
    assert.ok(
      blocks.some(({ text, runnable }) => runnable && text === "rg '#!?\\[.*\\(expired' -t rust -t toml"),
    );
  });
});

describe('long documents', () => {
  const filler = 'Some **words**.\n\n'.repeat(2000);
  const countSubstring = (html, part) => html.split(part).length - 1;

  it('are split between blocks, never inside an open HTML tag', () => {
    const { chunks } = renderMarkdown(`${filler}<details>\n\n${filler}</details>\n\n${filler}`, {
      values: {},
    });
    assert.ok(chunks.length > 4);
    for (const html of chunks) {
      assert.equal(countSubstring(html, '<p>'), countSubstring(html, '</p>'));
      assert.equal(countSubstring(html, '<details>'), countSubstring(html, '</details>'));
    }
    assert.equal(countSubstring(chunks.join(''), '<strong>'), 6000);
  });

  it('resolve footnotes and reference links across chunks', () => {
    const { chunks } = renderMarkdown(
      `[Docs][d] and a note.[^1]\n\n${filler}[d]: https://example.com\n\n[^1]: Last.`,
    );
    assert.match(chunks[0], /<a href="https:\/\/example.com">Docs/);
    assert.match(chunks.at(-1), /class="footnotes"[^]*Last\./);
  });

  it('getLeadingLines returns whole lines of a long document and all of a short one', () => {
    assert.match(getLeadingLines(filler), /^(?:Some \*\*words\*\*\.\n\n?){100,200}$/);
    assert.equal(getLeadingLines(filler.slice(0, 9000)), filler.slice(0, 9000));
    assert.equal(getLeadingLines('x'.repeat(50_000)).length, 3000);
  });
});
