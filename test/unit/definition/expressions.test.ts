import assert from 'node:assert/strict';
import {
  evaluateCondition,
  evaluateExpression,
  evaluatePlaceholders,
  getExpressionDependencies,
  resolveFieldDefaults,
} from '../../../src/definition/expressions/evaluate.ts';

const fields = { count: 4, tags: ['a', 'b'], ok: false, text: '{{ run.id }}' };
const variables = {
  previous: { summary: `${'a'.repeat(5000)}!`, fields, note: null },
  steps: { 'cut-release': { fields } },
  input: { event: { nested: { a: 1 } } },
  last: null,
};

describe('expression evaluation', () => {
  for (const [expression, expected] of [
    ['previous.fields.count > 3', true],
    ['previous.fields.count == 4', true],
    ['previous.fields.count + 1', 5],
    ['10 / previous.fields.count', 2.5],
    ['previous.fields.count % 3 == 1', true],
    ['previous.fields.count in [3, 4]', true],
    ['size(previous.fields.tags) * 1.5', 3],
    ['steps["cut-release"].fields.tags.exists(t, t == "b")', true],
    ['previous.summary.matches("^(a+)+$")', false],
    ['(previous.summary) .matches("(?i)A!") && !"matches".matches("x")', true],
    ['matches(previous.summary, "!$")', true],
    ['has(last.fields.count)', false],
    ['has(review.round)', false],
    ['has(previous.fields.ok) && !(has(input.event.a.b)) && has(steps["cut-release"].fields)', true],
    ['has(previous.note)', true],
    ['[input.event].all(it, has(it.nested.a))', true],
    ['last.?summary.orValue("none")', 'none'],
    ['previous.fields.gone', undefined],
    ['previous.fields.constructor', undefined],
    ['previous.(', undefined],
  ]) {
    it(`${expression} evaluates to ${expected}`, () =>
      assert.deepEqual(evaluateExpression(expression, variables), expected));
  }

  for (const [expression, cause] of [
    ['previous.fields.gone', /gone/],
    ['previous.fields.count', /true or false/],
    ['previous.summary.matches("(")', /missing closing/],
  ]) {
    it(`${expression} fails as a condition`, () =>
      assert.match(evaluateCondition(expression, variables).error, cause));
  }

  it('returns false for a false condition', () =>
    assert.deepEqual(evaluateCondition('previous.fields.ok', variables), { value: false }));

  it('formats placeholder values as text and missing values as null', () => {
    const expected = {
      'previous.fields.tags': 'a, b',
      'previous.fields.ok': 'false',
      'previous.fields.text': '{{ run.id }}',
      'previous.fields.count * 0.1 + 0.2': '0.6',
      'input.event.nested': '{"a":1}',
      'previous.note': null,
      'last.summary': null,
    };
    const texts = Object.keys(expected).map(
      (expression) => `{{ ${expression} }} {{ .Values.x }} \${{ steps.a }}`,
    );
    assert.deepEqual(evaluatePlaceholders(texts, variables), expected);
  });

  for (const [expression, expectedVariables, steps] of [
    ['steps.a.summary + steps["b-c"].note + input.context', ['input', 'steps'], ['a', 'b-c']],
    ['steps[input.context].summary', ['input', 'steps'], 'all'],
    ['previous.links.all(last, last.url != "steps.a")', ['previous'], []],
    ['has(steps.a)', ['steps'], ['a']],
  ]) {
    it(`${String(expression)} depends on ${String(expectedVariables)}`, () =>
      assert.deepEqual(getExpressionDependencies(expression), { roots: expectedVariables, steps }));
  }
});

describe('resolveFieldDefaults', () => {
  for (const [template, expected, multiple] of [
    ['{{ previous.fields.count }}', 4],
    ['{{ previous.fields.ok }}', false],
    ['{{ previous.fields.tags }}', ['a', 'b'], true],
    ['{{ previous.fields.tags }}', 'a, b'],
    ['v{{ previous.fields.count }}', 'v4'],
    ['{{ last.summary }}', undefined],
    ['v{{ last.summary }}', undefined],
    ['plain', 'plain'],
  ]) {
    it(`${String(template)} resolves to ${JSON.stringify(expected)}`, () => {
      assert.deepEqual(
        resolveFieldDefaults([{ name: 'a', default: template, multiple }], variables)[0].default,
        expected,
      );
    });
  }
});
