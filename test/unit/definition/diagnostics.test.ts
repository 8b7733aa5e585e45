import assert from 'node:assert/strict';
import { buildFileText, parseText, summarizeDiagnostics } from './support.ts';

function testDiagnostic(yaml, message, ...expected) {
  it(yaml.replaceAll('\n', ' ⏎ '), () => {
    for (const text of [buildFileText(yaml), `\uFEFF${buildFileText(yaml).replaceAll('\n', '\r\n')}`]) {
      const { definition, diagnostics } = parseText(text);
      assert.deepEqual(summarizeDiagnostics(text, diagnostics), [expected]);
      assert.match(diagnostics[0].message, message);
      assert.equal(definition !== undefined, expected[0].startsWith('warning'));
    }
  });
}

const testTriggerDiagnostic = (yaml, ...rest) =>
  testDiagnostic(`triggers:\n  - ${yaml.replaceAll('\n', '\n    ')}`, ...rest);

describe('parse diagnostics', () => {
  testDiagnostic('titel: A', /Did you mean "title"/, 'unknown-key', 'titel', 'title');
  testDiagnostic('by: persn', /person, reviewer, command or agent/, 'invalid-value', 'persn', 'person');
  testDiagnostic('labels: [bug]', /ignored/, 'warning foreign-key', 'labels');
  testDiagnostic('mode: agent', /ignored/, 'warning foreign-key', 'mode');
  testDiagnostic('title: Fix #12', /comment/, 'warning comment-in-value', '#12');
  testDiagnostic('run: make', /by: command/, 'warning ignored-key', 'run');
  testDiagnostic('every: 2h', /under "triggers:"/, 'misplaced-trigger', 'every');
  testDiagnostic('by: person\nBy: agent', /twice/, 'duplicate-key', 'By');
  testDiagnostic('by:person', /space/, 'yaml', 'by:person', 'by: person');
  testDiagnostic('title: Step 1: cut', /quotes/, 'yaml', 'Step 1: cut', '"Step 1: cut"');
  testDiagnostic('title: {{ input.a }}', /quotes/, 'unquoted-expression', '{{ input.a }}', '"{{ input.a }}"');
  testDiagnostic(
    'title: {{ input.a }} now',
    /quotes/,
    'unquoted-expression',
    '{{ input.a }} now',
    '"{{ input.a }} now"',
  );
  testDiagnostic(
    'fields:\n  a: { label: A, default: v{{ input.a }} }',
    /quotes/,
    'unquoted-expression',
    'v{{ input.a }}',
    '"v{{ input.a }}"',
  );
  testDiagnostic('triggers:\n\t- every: 2h', /tab/, 'yaml', '\t- every: 2h');
  testDiagnostic('skip-if: !input.a', /quotes/, 'yaml', '!input.a', '"!input.a"');
  testDiagnostic('skip-if: input.a ==', /not a valid expression/, 'invalid-expression', 'input.a ==');
  testDiagnostic(
    'skip-if: input.a = "x and y"',
    /Compare with ==/,
    'invalid-expression',
    'input.a = "x and y"',
  );
  testDiagnostic('skip-if: input.a and input.b', /&&/, 'invalid-expression', 'input.a and input.b');
  testDiagnostic('skip-if: input.a == “x”', /straight quotes/, 'invalid-expression', 'input.a == “x”');
  testDiagnostic('title: [WIP] Cut', /quotes/, 'yaml', '[WIP] Cut', '"[WIP] Cut"');
  testDiagnostic('title: "Hot" fix', /quotes/, 'yaml', '"Hot" fix', String.raw`"\"Hot\" fix"`);
  testDiagnostic('after: build', /under "triggers:"/, 'warning foreign-key', 'after');
  testTriggerDiagnostic('every: Monday', /days: Monday/, 'invalid-value', 'Monday');
  testDiagnostic('skip-if: prevous.summary == ""', /previous/, 'unknown-root', 'prevous', 'previous');
  testDiagnostic('skip-if: "{{ input.a }}"', /without/, 'invalid-expression', '"{{ input.a }}"', '"input.a"');
  testDiagnostic('by: command', /requires "run"/, 'missing-key', 'command');
  testDiagnostic(
    'by: command\nrun: echo {{ previous.summary }}',
    /env/,
    'expression-in-run',
    '{{ previous.summary }}',
  );
  testDiagnostic('inputs:\n  context: text', /built in/, 'reserved-name', 'context');
  testDiagnostic('fields:\n  a: choice', /options/, 'invalid-field', 'a');
  testDiagnostic('fields:\n  a: { pattern: "(?=x)" }', /lookaround/, 'invalid-value', '"(?=x)"');
  testDiagnostic('fields:\n  a: { type: number, max: 3, default: 4 }', /at most 3/, 'invalid-field', '4');
  testDiagnostic('fields:\n  a: { min: 3, max: 2 }', /less than/, 'invalid-field', '2');
  testDiagnostic('by: reviewer\ndestinations: [a]', /2 to 5/, 'invalid-value', '[a]');
  testDiagnostic('assignees: a@example.com\napprovals: 2', /lists only 1/, 'invalid-value', '2');
  testDiagnostic('notify: { webhook: "file:///x" }', /secret:NAME/, 'invalid-value', '"file:///x"');
  testTriggerDiagnostic('finised: a', /finished/, 'unknown-key', 'finised', 'finished');
  testTriggerDiagnostic('finished:', /missing/, 'missing-value', 'finished');
  testTriggerDiagnostic('finished: a\nif:', /missing/, 'missing-value', 'if');
  testTriggerDiagnostic('finished: a\nevery: 2h', /separate list item/, 'invalid-trigger', 'every');
  testTriggerDiagnostic('build', /finished: build/, 'invalid-trigger', 'build');
  testTriggerDiagnostic('every: 5', /no unit/, 'invalid-value', '5');
  testTriggerDiagnostic('every: 1,5h', /comma/, 'invalid-value', '1,5h');
  testTriggerDiagnostic('every: 500ms', /minimum is 1s/, 'invalid-value', '500ms');
  testTriggerDiagnostic('every: 2h\ndays: monday', /Unknown key/, 'unknown-key', 'days');
  testTriggerDiagnostic('at: 9', /time of day/, 'invalid-value', '9');
  testTriggerDiagnostic('at: 24:00', /time of day/, 'invalid-value', '24:00');
  testTriggerDiagnostic('at: 9am\ndays: mon, Firday', /not a day/, 'invalid-value', 'Firday', 'Friday');
  testTriggerDiagnostic('at: 9am\ntimezone: Berlin', /time zone/, 'invalid-value', 'Berlin', 'Europe/Berlin');
  testTriggerDiagnostic('at: 9am\ntimezone: IST', /time zone/, 'invalid-value', 'IST');
  testTriggerDiagnostic('cron: */5 * * * *', /quotes/, 'yaml', '*/5 * * * *', '"*/5 * * * *"');
  testTriggerDiagnostic('cron: 0 9 30 2 *', /no date/, 'invalid-value', '0 9 30 2 *');
  testTriggerDiagnostic('cron: 61 9 * * *', /61/, 'invalid-value', '61 9 * * *');
});

describe('error recovery', () => {
  const expectedTriggers = [{ kind: 'finished', automation: 'build' }];
  const header = 'title: T\nby: reviewer\n';
  const validYaml = `${header}triggers:\n  - finished: build`;
  const aliasBomb = Array.from(
    { length: 12 },
    (_, index) => `k${index + 1}: &k${index + 1} [${`*k${index}, `.repeat(9)}]`,
  ).join('\n');

  for (const [name, text, code] of [
    ['a misspelled "triggers"', buildFileText(validYaml.replace('triggers', 'trigers')), 'unknown-key'],
    ['a misspelled "finished"', buildFileText(validYaml.replace('finished', 'finised')), 'unknown-key'],
    ['an unclosed quote', buildFileText(`owner: "x\n${validYaml}`), 'yaml'],
    ['an unclosed bracket', buildFileText(`assignees: [x\n${validYaml}`), 'yaml'],
    ['a tab', buildFileText(validYaml.replace('  -', '\t-')), 'yaml'],
    ['an invalid condition', buildFileText(`${validYaml}\n    if: input.(`), 'invalid-expression'],
    ['a trigger outside the list', buildFileText(`${header}finished: build`), 'misplaced-trigger'],
    ['no closing fence', `---\n${validYaml}\n`, 'unclosed-front-matter'],
    ['exponential alias expansion', buildFileText(`${validYaml}\nk0: &k0 x\n${aliasBomb}`), 'too-complex'],
    ['a recursive alias', buildFileText(`${validYaml}\nk: &k [*k]`), 'too-complex'],
    ['deep nesting', buildFileText(`${validYaml}\nk: ${'['.repeat(100_000)}`), 'too-complex'],
    ['more than 1 MiB', buildFileText(validYaml, 'é'.repeat(600_000)), 'unreadable'],
  ]) {
    it(`recovers the title, kind and trigger from a file with ${name}`, () => {
      const { definition, title, by, triggers, diagnostics } = parseText(text);
      assert.deepEqual([definition, title, by, triggers], [undefined, 'T', 'reviewer', expectedTriggers]);
      assert.deepEqual(
        diagnostics.map((diagnostic) => diagnostic.code),
        [code],
      );
    });
  }

  it('recovers the repository of a trigger', () => {
    const { triggers } = parseText(buildFileText(`owner: "x\n${validYaml}\n    repository: acme/api`));
    assert.deepEqual(triggers, [{ ...expectedTriggers[0], repository: 'acme/api' }]);
  });

  it('reports a file that is not UTF-8', () => {
    assert.match(
      parseText(Buffer.from(buildFileText(validYaml), 'utf16le').toString()).diagnostics[0].message,
      /UTF-8/,
    );
  });
});
