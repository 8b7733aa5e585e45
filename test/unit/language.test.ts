import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { renderReferencePage } from '../../scripts/lib/reference-page.ts';
import { TEMPLATES } from '../../src/definition/templates.ts';
import { getDiagnostics, getQuickFixes, getReferenceEdits } from '../../src/language/code-actions.ts';
import { getCompletions } from '../../src/language/completion.ts';
import { getHover, getScheduleHints } from '../../src/language/hover.ts';
import { findDefinitions, findInstructionsLink, findReferences } from '../../src/language/navigation.ts';
import { UriMapper } from '../../src/language/uri-mapper.ts';
import { InMemoryEngine, buildFile, buildSuccessorFile } from './core/in-memory-engine.ts';

const { getUri } = new UriMapper();

const OTHER_FILES = {
  build: buildFile('title: Build it\ninputs:\n  target: {}\nfields:\n  version: { label: Version }'),
  'sign-off': buildSuccessorFile('build', 'by: reviewer\nfields:\n  ticket-id: {}'),
  ship: buildSuccessorFile('it', '', '{{ steps.build.summary }}'),
  'api/deploy': buildFile(),
};
const SIGN_OFF_TRIGGER = 'triggers:\n  - finished: sign-off';

/** Opens `markedText` as the automation `it`, with the cursor at `‸`. */
function openAtCursor(markedText) {
  const text = markedText.replace('‸', '');
  const model = new InMemoryEngine({ ...OTHER_FILES, it: text });
  const position = TextDocument.create('', '', 0, text).positionAt(markedText.indexOf('‸'));
  return {
    document: { catalog: model.catalog, entry: model.getEntry('it'), user: '' },
    position,
    text,
    model,
  };
}
const applyTextEdits = (text, edits) => TextDocument.applyEdits(TextDocument.create('', '', 0, text), edits);

describe('completion', () => {
  for (const [title, markedText, expectedLabels, excludedLabels = []] of [
    ['keys for the step kind', buildFile('by: command\n‸'), ['run', 'triggers'], ['by', 'deadline', 'agent']],
    ['the first key', '---\nti‸\n---\n', ['title']],
    ['keys with no closing fence', '---\nby: reviewer\ndest‸', ['destinations']],
    ['values', buildFile('by: ‸'), ['person', 'agent'], ['title']],
    ['trigger kinds', buildFile('triggers:\n  - ‸'), ['finished', 'cron'], ['timezone']],
    [
      'keys of the trigger kind',
      buildFile('triggers:\n  - every: 1h\n  - at: "09:00"\n    days: mon\n    ‸'),
      ['timezone', 'if'],
      ['days', 'every', 'match'],
    ],
    ['trigger keys in an unindented list', buildFile('triggers:\n- git: tag\n  ‸'), ['match']],
    ['automations', buildFile('triggers:\n  - finished: b‸'), ['build', 'sign-off'], ['it', 'deploy']],
    [
      'automations of another repository',
      buildFile('triggers:\n  - finished: ‸\n    repository: acme/api'),
      ['deploy'],
      ['build'],
    ],
    ['automations in a flow sequence', buildFile('triggers:\n  - finished-all: [build, ‸'), ['sign-off']],
    ['repositories', buildFile('triggers:\n  - { finished: deploy, repository: ‸'), ['acme/api']],
    ['time zones', buildFile('triggers:\n  - at: "09:00"\n    timezone: Eur‸'), ['Europe/Berlin']],
    ['keys in a flow mapping', buildFile('deadline: { after: 1h, ‸ }'), ['then'], ['after']],
    ["a field's settings", buildFile('fields:\n  size:\n    type: ‸'), ['number']],
    [
      'only earlier non-review steps as send-back targets',
      buildFile(`by: reviewer\n${SIGN_OFF_TRIGGER}\nsend-back:\n  to: ‸`),
      ['build'],
      ['sign-off', 'ship'],
    ],
    ['expression roots', buildFile('', 'Ship {{ ‸'), ['previous', 'steps']],
    [
      'fields forwarded by the previous step',
      buildFile(SIGN_OFF_TRIGGER, '{{ previous.fields.‸ }}'),
      ['version', 'ticket-id'],
    ],
    ['earlier steps', buildFile(SIGN_OFF_TRIGGER, '{{ steps.‸'), ['build', 'sign-off'], ['ship']],
    [
      "a step's fields",
      buildFile(SIGN_OFF_TRIGGER, '{{ steps["build"].fields.v‸'),
      ['version'],
      ['ticket-id'],
    ],
    ["the chain's inputs", buildFile(SIGN_OFF_TRIGGER, '{{ chain.input.‸'), ['target', 'context']],
    [
      'fields in an incomplete condition',
      buildFile(`${SIGN_OFF_TRIGGER}\n    if: "previous.fields.‸`),
      ['version'],
    ],
  ]) {
    it(`offers ${title}`, () => {
      const { document, position } = openAtCursor(markedText);
      const labels = getCompletions(document, position).map(({ label }) => label);
      assert.deepEqual(
        [
          expectedLabels.filter((label) => !labels.includes(label)),
          excludedLabels.filter((label) => labels.includes(label)),
        ],
        [[], []],
        labels.join(),
      );
    });
  }

  it("offers nothing in body text or in another tool's template syntax", () => {
    for (const markedText of [
      buildFile('', 'by: ‸'),
      buildFile('', '${{ ‸'),
      buildFile('', '{{ .Values.‸'),
    ]) {
      const { document, position } = openAtCursor(markedText);
      assert.deepEqual(getCompletions(document, position), []);
    }
  });

  for (const [markedText, label, expected] of [
    [buildFile(SIGN_OFF_TRIGGER, '{{ steps.si‸ }}'), 'sign-off', '{{ steps["sign-off"] }}'],
    [buildFile(`${SIGN_OFF_TRIGGER}\ntitle: "{{ steps.‸ }}"`), 'sign-off', `"{{ steps['sign-off'] }}"`],
    [buildFile('triggers:\n  fin‸'), 'finished', '\n  - finished: \n'],
  ]) {
    it(`inserts ${expected.trim()}`, () => {
      const { document, position, text } = openAtCursor(markedText);
      assert.ok(
        applyTextEdits(text, [
          getCompletions(document, position).find((item) => item.label === label).textEdit,
        ]).includes(expected),
      );
    });
  }
});

describe('quick fixes', () => {
  for (const [title, markedText] of [
    ['a key', buildFile('tit‸el: Ship')],
    ['a value', buildFile('by: rev‸iwer')],
    ['a step', buildSuccessorFile('bu‸ld')],
    ['a field', buildSuccessorFile('build', '', '{{ previous.fields.ver‸son }}')],
    ['unquoted braces', buildFile('title: {{ input.‸context }} release')],
  ]) {
    it(`fix ${title}`, () => {
      const { document, position, text } = openAtCursor(markedText);
      const [fix] = getQuickFixes(document, { start: position, end: position }, getUri);
      assert.deepEqual(
        getDiagnostics(openAtCursor(applyTextEdits(text, fix.edit.documentChanges[0].edits)).document),
        [],
      );
    });
  }

  it('create a missing automation', () => {
    const { document, position, model } = openAtCursor(buildSuccessorFile('write-no‸tes'));
    const [{ uri }, { edits }] = getQuickFixes(document, { start: position, end: position }, getUri).at(-1)
      .edit.documentChanges;
    assert.match(uri, /write-notes\.md$/);
    model.saveFiles({ 'write-notes': edits[0].newText });
    assert.deepEqual(getDiagnostics({ catalog: model.catalog, entry: model.getEntry('it'), user: '' }), []);
  });
});

describe('hover and inlay hints', () => {
  for (const [markedText, expected] of [
    [buildFile('over‸lap: keep'), /while an earlier run is open[^]*`replace`/],
    [buildFile('triggers:\n  - { at: "09:00", time‸zone: UTC }'), /The time zone/],
    [buildFile('r‸un: make'), /Ignored here/],
    [buildSuccessorFile('bu‸ild'), /Build it \(person\)[^]*version/],
    [buildSuccessorFile('build', '', '{{ prev‸ious.summary }}'), /The previous run/],
  ]) {
    it(`describe ${/\S*‸\S*/.exec(markedText)[0]}`, () => {
      const { document, position } = openAtCursor(markedText);
      assert.match(getHover(document, position).contents.value, expected);
    });
  }

  it('describe a schedule and its next occurrence', () => {
    const { document } = openAtCursor(
      buildFile(
        'title: Meet at: noon\ntriggers:\n  - every: 2h\n  - cron: "0 9 1 * *"\n    timezone: Europe/Berlin',
      ).replace('Meet at: noon', '"Meet at: noon"'),
    );
    const hints = getScheduleHints(document, Date.parse('2026-01-05T08:00:00Z'), 'UTC');
    assert.deepEqual(
      hints.map(({ position }) => position.line),
      [3, 4],
    );
    assert.match(hints[1].label, /day 1 of the month.* next Sun,? 1 Feb,? 08:00/);
  });
});

describe('navigation', () => {
  for (const [markedText, expected] of [
    [buildSuccessorFile('sign‸-off'), 'sign-off.md:0'],
    [buildFile(SIGN_OFF_TRIGGER, '{{ steps["bu‸ild"].summary }}'), 'build.md:0'],
    [buildSuccessorFile('build', '', '{{ previous.fields.ver‸sion }}'), 'build.md:5'],
  ]) {
    it(`goes to ${expected}`, () => {
      const { document, position } = openAtCursor(markedText);
      assert.deepEqual(
        findDefinitions(document, position).map(({ file: path, range }) => `${path}:${range.start.line}`),
        [expected],
      );
    });
  }

  it('finds and renames trigger and expression references to a step', () => {
    const { document, model } = openAtCursor(buildFile(SIGN_OFF_TRIGGER).replaceAll('\n', '\r\n'));
    const build = model.getEntry('build');
    assert.deepEqual(
      findReferences(document.catalog, build).map(({ file: path }) => path),
      ['sign-off.md', 'ship.md'],
    );
    const [first, second] = getReferenceEdits(document.catalog, build, 'make-it', getUri);
    assert.match(applyTextEdits(OTHER_FILES['sign-off'], first.edits), /finished: make-it\nby/);
    assert.match(applyTextEdits(OTHER_FILES.ship, second.edits), /steps\["make-it"\]/);
  });
});

describe('the reference page', () => {
  it('matches the schema (run `npm run reference` to update it)', () =>
    assert.equal(readFileSync('docs/reference.md', 'utf8'), renderReferencePage()));
});

describe('arbitrary input', () => {
  it('does not crash any language feature', async function () {
    this.timeout(120_000);
    const fragments = fc.constantFrom(
      '',
      '\n',
      '---\n',
      '{{ ',
      '}}',
      '[',
      '{',
      '"',
      "'",
      ': ',
      '- ',
      '\t',
      '\r\n',
      '&a ',
      '*a',
      '#',
      'steps.',
      '\0',
      '😀',
      '__proto__: ',
      'constructor',
    );
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(20), fragments), { minLength: 1, maxLength: 6 });
    const samples = fc.constantFrom(...TEMPLATES.map(({ text }) => text), ...Object.values(OTHER_FILES));
    await fc.assert(
      fc.property(samples, edits, (sample, changes) => {
        const { text, cursorOffset } = changes.reduce(
          ({ text: currentText }, [offset, deleteCount, fragment]) => {
            const start = offset % (Math.min(currentText.length, 500) + 1);
            return {
              text: currentText.slice(0, start) + fragment + currentText.slice(start + deleteCount),
              cursorOffset: start + fragment.length,
            };
          },
          { text: sample, cursorOffset: 0 },
        );
        const { document, position } = openAtCursor(
          `${text.slice(0, cursorOffset)}‸${text.slice(cursorOffset)}`,
        );
        for (const { range } of getDiagnostics(document))
          assert.ok(
            range.start.line >= 0 && range.start.character >= 0 && range.end.line >= range.start.line,
          );
        for (const { textEdit } of getCompletions(document, position))
          assert.ok(
            textEdit.range.start.character >= 0 && textEdit.range.start.character <= position.character,
          );
        for (const feature of [getHover, findDefinitions, findInstructionsLink]) feature(document, position);
        getQuickFixes(document, { start: position, end: position }, getUri);
        getScheduleHints(document, 0, 'UTC');
      }),
      { seed: 7, numRuns: 1000 },
    );
  });
});
