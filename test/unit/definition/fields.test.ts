import assert from 'node:assert/strict';
import { validateFields } from '../../../src/definition/fields.ts';

const buildField = (settings) => ({ name: 'a', label: 'A', type: 'text', required: true, ...settings });

function testValidation(settings, input, expected) {
  it(`${JSON.stringify(input)?.slice(0, 30)} for ${JSON.stringify(settings)}`, () => {
    const { values, errors } = validateFields(
      [buildField(settings)],
      input === undefined ? {} : { a: input },
    );
    if (expected instanceof RegExp) return assert.match(errors.a, expected);
    assert.deepEqual([values.a, errors], [expected, {}]);
  });
}

describe('validateFields', () => {
  const choice = { type: 'choice', options: ['Red', 'Blue', 'Black, matt'] };
  testValidation({}, ' x ', 'x');
  testValidation({}, ' ', /A is required/);
  testValidation({}, ['x'], /one value/);
  testValidation({ required: false }, undefined, undefined);
  testValidation({ default: 'd' }, undefined, 'd');
  testValidation({ default: 'd', required: false }, '', undefined);
  testValidation({ type: 'multiline' }, '  x\n', '  x\n');
  testValidation({ max: 1 }, '😀', '😀');
  testValidation({ pattern: '^conn-' }, 'conn-1', 'conn-1');
  testValidation({ pattern: '^(a+)+$' }, `${'a'.repeat(5000)}!`, /must match/);
  testValidation({ type: 'number' }, '3', 3);
  testValidation({ type: 'number' }, 0, 0);
  testValidation({ type: 'number' }, '1,5', /must be a number/);
  testValidation({ type: 'number' }, '0x10', /must be a number/);
  testValidation({ type: 'number' }, '12345678901234567890', /too large/);
  testValidation({ type: 'number', min: 1 }, '0', /at least 1/);
  testValidation({ type: 'boolean' }, 'Yes', true);
  testValidation({ type: 'boolean', default: true }, false, false);
  testValidation({ type: 'boolean' }, 'maybe', /yes or no/);
  testValidation({ type: 'url' }, 'https://example.com/a', 'https://example.com/a');
  testValidation({ type: 'url' }, 'javascript:alert(1)', /http/);
  testValidation({ type: 'date' }, '2028-02-29', '2028-02-29');
  testValidation({ type: 'date' }, '2027-02-29', /YYYY-MM-DD/);
  testValidation({ type: 'date' }, '01/02/2027', /YYYY-MM-DD/);
  testValidation({ type: 'date', min: '2027-01-02' }, '2027-01-01', /on or after/);
  testValidation(choice, 'red', 'Red');
  testValidation(choice, 'green', /Red, Blue or/);
  testValidation(choice, ['Red', 'Blue'], /one choice/);
  testValidation({ ...choice, multiple: true }, 'blue, RED,blue', ['Blue', 'Red']);
  testValidation({ ...choice, multiple: true }, 'black, matt', ['Black, matt']);
  testValidation({ ...choice, multiple: true }, [], /required/);
  testValidation({ ...choice, multiple: true, min: 2 }, 'Red', /at least 2/);

  it('rejects an unknown field name and suggests the closest match', () => {
    const { errors } = validateFields([buildField({ name: 'version', required: false })], { verison: '1' });
    assert.deepEqual(errors, { verison: 'Unknown field "verison". Did you mean "version"?' });
  });

  it('ignores prototype properties', () => {
    assert.deepEqual(validateFields([buildField({ name: 'constructor' })], {}).errors, {
      constructor: 'A is required.',
    });
  });
});
