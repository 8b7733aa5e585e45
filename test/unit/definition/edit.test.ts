import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import {
  addTrigger,
  createAutomationText,
  renameReferences,
  setFrontMatterKey,
} from '../../../src/definition/editing/index.ts';
import { convertTitleToName, validateAutomationName } from '../../../src/definition/names.ts';
import { STEP_KINDS } from '../../../src/definition/step-kinds.ts';
import { PROPERTY_TEST_OPTIONS, buildCatalog, buildFileText, parseText } from './support.ts';

const withBomAndCrlf = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

function testEdit(edit, original, expected) {
  it(original.replaceAll('\n', ' ⏎ '), () => {
    assert.equal(edit(buildFileText(original, 'Body\n')), buildFileText(expected, 'Body\n'));
    assert.equal(edit(withBomAndCrlf(buildFileText(original))), withBomAndCrlf(buildFileText(expected)));
    assert.ok(parseText(buildFileText(expected)).definition);
  });
}

describe('addTrigger', () => {
  const addWeeklyTrigger = (text) => addTrigger(text, { at: '09:00', days: 'Monday' });
  const formatItem = (indent) => `\n${indent}- at: "09:00"\n${indent}  days: Monday`;
  const flowTrigger = '{ at: "09:00", days: Monday }';
  testEdit(addWeeklyTrigger, 'by:   person # me', `by:   person # me\ntriggers:${formatItem('  ')}`);
  testEdit(
    addWeeklyTrigger,
    'Triggers: # none\nby: person',
    `Triggers: # none${formatItem('  ')}\nby: person`,
  );
  testEdit(addWeeklyTrigger, 'triggers: []', `triggers:${formatItem('  ')}`);
  testEdit(
    addWeeklyTrigger,
    'triggers:\n- every: 2h # often\n\n# who\nby: person',
    `triggers:\n- every: 2h # often${formatItem('')}\n\n# who\nby: person`,
  );
  testEdit(
    addWeeklyTrigger,
    'triggers:\n    - every: 2h\n      if: |\n        true\nby: person',
    `triggers:\n    - every: 2h\n      if: |\n        true${formatItem('    ')}\nby: person`,
  );
  testEdit(addWeeklyTrigger, 'triggers: [ {every: 2h} ]', `triggers: [ {every: 2h}, ${flowTrigger} ]`);
  testEdit(addWeeklyTrigger, 'triggers: { every: 2h }', `triggers: [{ every: 2h }, ${flowTrigger}]`);
  testEdit(
    addWeeklyTrigger,
    'triggers:\n  every: 2h\n  missed: all',
    `triggers:\n  - every: 2h\n    missed: all${formatItem('  ')}`,
  );
  testEdit(addWeeklyTrigger, '{ by: person }', `{ by: person, triggers: [${flowTrigger}] }`);

  it('adds front matter to a file without any', () =>
    assert.equal(
      addWeeklyTrigger(withBomAndCrlf('# A\n')),
      withBomAndCrlf(buildFileText(`triggers:${formatItem('  ')}`, '# A\n')),
    ));
  it('throws with the line number for invalid YAML', () =>
    assert.throws(() => addWeeklyTrigger(buildFileText('by: person\ntitle: a: b')), /line 3/));
});

describe('setFrontMatterKey', () => {
  const setTitle = (text) => setFrontMatterKey(text, 'title', 'A: b');
  testEdit(setTitle, 'Title:   old  # note\nby: person', 'Title:   "A: b"  # note\nby: person');
  testEdit(setTitle, 'title:\nby: person', 'title: "A: b"\nby: person');
  testEdit(setTitle, 'title: >\n  old\n  text\nby: person', 'title: "A: b"\nby: person');
  testEdit(setTitle, 'title:\n  - old\nby: person', 'title: "A: b"\nby: person');
  testEdit(setTitle, '  by: person', '  by: person\n  title: "A: b"');
});

describe('creating an automation', () => {
  for (const by of STEP_KINDS) {
    it(`generates a valid file for by: ${by}`, () => {
      const { definition, diagnostics } = parseText(
        createAutomationText({ title: 'A', by, triggers: [{ finished: 'b' }] }),
      );
      assert.deepEqual(
        [diagnostics, definition.by, definition.triggers],
        [[], by, [{ kind: 'finished', automation: 'b' }]],
      );
    });
  }

  const titles = fc.oneof(
    fc.string(),
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('null', '~', '---', 'README', 'con'),
  );

  it('round-trips any title', async () => {
    await fc.assert(
      fc.property(titles, (title) => {
        assert.equal(
          parseText(createAutomationText({ title, by: 'person' })).definition.title,
          title.trim() || 'step',
        );
      }),
      PROPERTY_TEST_OPTIONS,
    );
  });

  it('derives a valid name from any title', async () => {
    await fc.assert(
      fc.property(titles, (title) => validateAutomationName(convertTitleToName(title)) === undefined),
      PROPERTY_TEST_OPTIONS,
    );
    assert.equal(convertTitleToName("Vérifier: today's {{ input.a }} build!"), 'vérifier-todays-build');
  });

  for (const name of [
    '',
    '../a',
    'a:b',
    'NUL',
    'com1.x',
    'ReadMe',
    '.a',
    '-a',
    'a.',
    'a.md',
    'a\n',
    'a'.repeat(101),
  ]) {
    it(`rejects the name ${JSON.stringify(name.slice(0, 10))}`, () =>
      assert.ok(validateAutomationName(name)));
  }
});

describe('renameReferences', () => {
  function renameBuild(projects) {
    const catalog = buildCatalog({ ...projects, 'acme/api': { build: '', ...projects['acme/api'] } });
    const changed = renameReferences(catalog, catalog.findEntry('acme/api', 'build'), 'make-it');
    return Object.fromEntries(changed.map(({ entry, text }) => [`${entry.scope}/${entry.name}`, text]));
  }
  const renameInStep = (text) => renameBuild({ 'acme/api': { step: text } })['acme/api/step'];

  testEdit(
    renameInStep,
    'triggers:\n  - finished: [Build, builder] # build\nsend-back: "build"',
    'triggers:\n  - finished: [make-it, builder] # build\nsend-back: make-it',
  );
  testEdit(
    renameInStep,
    'title: "{{ steps.build.note }} {{ steps.build.id }} build"',
    `title: "{{ steps['make-it'].note }} {{ steps['make-it'].id }} build"`,
  );
  testEdit(
    renameInStep,
    String.raw`skip-if: "steps[\"build\"].note == \"build\""`,
    String.raw`skip-if: "steps[\"make-it\"].note == \"build\""`,
  );
  testEdit(
    renameInStep,
    'triggers: { every: 1h, if: steps.build.fields.ok }',
    String.raw`triggers: { every: 1h, if: "steps[\"make-it\"].fields.ok" }`,
  );
  testEdit(
    renameInStep,
    'skip-if: has(steps.build) && steps.build.note == "build"',
    'skip-if: ("make-it" in steps) && steps["make-it"].note == "build"',
  );
  testEdit(renameInStep, `skip-if: ("build" in steps)`, `skip-if: ("make-it" in steps)`);

  it('updates only expressions in the body', () => {
    const buildBody = (name) => `steps.build {{ steps${name}.summary }} \${{ steps.build.outputs }}`;
    assert.equal(renameInStep(buildBody('.build')), buildBody('["make-it"]'));
  });

  it('updates references from other scopes and skips automations with the same name', () => {
    const buildSuccessorFile = (name, extraYaml = '') =>
      buildFileText(`triggers:\n  - finished: ${name}${extraYaml}`, `{{ steps["${name}"].summary }}`);
    const repositoryLine = '\n    repository: acme/api';
    const changed = renameBuild({
      'acme/web': {
        build: '',
        own: buildSuccessorFile('build'),
        far: buildSuccessorFile('build', repositoryLine),
      },
      personal: {
        build: '',
        own: buildSuccessorFile('build'),
        far: buildSuccessorFile('build', repositoryLine),
      },
    });
    assert.deepEqual(changed, {
      'acme/web/far': buildSuccessorFile('make-it', repositoryLine),
      'personal/far': buildSuccessorFile('make-it', repositoryLine),
    });
  });

  it('keeps a glob trigger and adds a trigger for the new name', () => {
    const globFile = buildFileText('triggers: { finished: build, repository: acme/* }');
    const changed = renameBuild({ 'acme/web': { build: '' }, personal: { all: globFile } });
    assert.deepEqual(
      parseText(changed['personal/all']).triggers.map((trigger) => trigger.automation),
      ['build', 'make-it'],
    );
  });
});
