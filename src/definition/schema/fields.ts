import { findPlaceholders } from '../../markdown/placeholders.ts';
import { isDate, toNumber, validateFieldValue } from '../fields.ts';
import { validatePattern } from '../patterns.ts';
import { quoteText } from '../suggest.ts';
import { type Node, isEmptyNode } from '../syntax/tree.ts';
import type { Field } from '../types.ts';
import {
  type ParsedObject,
  createListSchema,
  createMapSchema,
  createObjectSchema,
  requireNonEmpty,
} from './collections.ts';
import type { ParseContext } from './parse-context.ts';
import {
  booleanSchema,
  createEnumSchema,
  createLiteralSchema,
  createParsedSchema,
  templateSchema,
} from './scalars.ts';
import { type Schema, createUnionSchema, defineKey, refineSchema } from './schema.ts';

const fieldTypeSchema = createEnumSchema(['text', 'multiline', 'number', 'boolean', 'choice', 'url', 'date']);

const patternSchema = createParsedSchema('a regular expression', (text) => {
  const problem = validatePattern(text);
  return problem === undefined ? { value: text } : { error: `Invalid pattern: ${problem}.` };
});

const FIELD_KEYS = {
  type: defineKey(fieldTypeSchema, 'The value type. Default: text, or choice if options is set.'),
  label: defineKey(createLiteralSchema(), 'The label shown on the page. Default: the field name.'),
  description: defineKey(createLiteralSchema(), 'Help text shown with the field.'),
  required: defineKey(booleanSchema, 'Whether a value is required. Default: true.'),
  default: defineKey(
    createUnionSchema(templateSchema, createListSchema(createLiteralSchema())),
    'The initial value.',
  ),
  pattern: defineKey(patternSchema, 'A regular expression that the value must match.'),
  min: defineKey(
    createLiteralSchema('a number or a date'),
    'The minimum value, length, date or number of choices.',
  ),
  max: defineKey(
    createLiteralSchema('a number or a date'),
    'The maximum value, length, date or number of choices.',
  ),
  options: defineKey(
    requireNonEmpty(createListSchema(createLiteralSchema(), { commas: true })),
    'The options of a choice field.',
  ),
  multiple: defineKey(booleanSchema, 'Whether multiple options can be selected.'),
};

type ParsedFieldSettings = ParsedObject<typeof FIELD_KEYS>;

function readBound(
  field: Field,
  name: 'min' | 'max',
  { values, pairs }: ParsedFieldSettings,
  context: ParseContext,
) {
  const [text, pair] = [values[name], pairs[name]];
  if (text === undefined || !pair) return undefined;
  if (field.type === 'boolean' || (field.type === 'choice' && !field.multiple)) {
    return context.reportError(
      pair.key,
      'invalid-field',
      `"${name}" does not apply to a single ${field.type} field.`,
    );
  }
  const bound = field.type === 'date' ? (isDate(text) ? text : undefined) : toNumber(text);
  const expected = field.type === 'date' ? 'a date as YYYY-MM-DD' : 'a number';
  return (
    bound ?? context.reportError(pair.value, 'invalid-value', `Expected ${expected}, not ${quoteText(text)}.`)
  );
}

function readDefault(field: Field, { values, pairs }: ParsedFieldSettings, context: ParseContext) {
  const defaultValue = values.default;
  if (defaultValue === undefined || !pairs.default || defaultValue.length === 0) return undefined;
  if (typeof defaultValue === 'string' && findPlaceholders(defaultValue).length > 0) return defaultValue;
  const result = validateFieldValue(field, defaultValue);
  if ('value' in result) return result.value;
  return context.reportError(pairs.default.value, 'invalid-field', `The default ${result.problem}.`);
}

function buildField(
  name: string,
  node: Node,
  parsedSettings: ParsedFieldSettings,
  context: ParseContext,
): Field {
  const { values, pairs } = parsedSettings;
  const field: Field = {
    name,
    type: values.type ?? (pairs.options ? 'choice' : 'text'),
    label: values.label ?? name,
    description: values.description,
    required: values.required ?? true,
    pattern: values.pattern,
    options: values.options && [...new Set(values.options)],
    multiple: values.multiple,
  };
  const misplacedPair = field.type === 'choice' ? undefined : (pairs.options ?? pairs.multiple);
  if (misplacedPair)
    context.reportError(
      misplacedPair.key,
      'invalid-field',
      `${quoteText(misplacedPair.key.text)} applies only to choice fields.`,
    );
  if (field.type === 'choice' && !pairs.options)
    context.reportError(node, 'invalid-field', 'A choice field requires "options".');
  const [min, max] = [
    readBound(field, 'min', parsedSettings, context),
    readBound(field, 'max', parsedSettings, context),
  ];
  if (min !== undefined && max !== undefined && min > max) {
    context.reportError(pairs.max?.value ?? node, 'invalid-field', 'max is less than min.');
  }
  return { ...field, min, max, default: readDefault({ ...field, min, max }, parsedSettings, context) };
}

const EMPTY_SETTINGS: ParsedFieldSettings = { values: {}, pairs: {} };

const settingsSchema = createUnionSchema(
  refineSchema(fieldTypeSchema, (fieldType): ParsedFieldSettings => ({
    values: { type: fieldType },
    pairs: {},
  })),
  createObjectSchema(FIELD_KEYS, { ignoreEmptyValues: true }),
);

const fieldMapSchema = createMapSchema<ParsedFieldSettings>(
  {
    descriptor: settingsSchema.descriptor,
    read: (node, context) => (isEmptyNode(node) ? EMPTY_SETTINGS : settingsSchema.read(node, context)),
  },
  'version: { label: Version }',
);

/** Converts the list forms, `[version, notes]` and `- name: settings`, to a map. */
function toMapNode(node: Node): Node {
  const items = node.type === 'list' ? node.items : [node];
  if (items.some((item) => item.type === 'list')) return node;
  const pairs = items.flatMap((item) => {
    if (item.type === 'text') return { key: item, value: { ...item, text: '' } };
    return item.type === 'map' ? item.pairs : [];
  });
  // `- name: version` followed by more keys is another tool's syntax, and would be misread as several fields.
  const isForeignSyntax =
    node.type === 'list' && items.some((item) => item.type === 'map' && item.pairs.length > 1);
  return isForeignSyntax ? node : { ...node, type: 'map', pairs, flow: false };
}

export function createFieldsSchema(reservedNames: string[]): Schema<Field[]> {
  return {
    descriptor: fieldMapSchema.descriptor,
    read: (node, context) =>
      fieldMapSchema.read(toMapNode(node), context)?.map(({ key: keyNode, value }) => {
        const name = keyNode.text.trim().normalize('NFC');
        if (reservedNames.includes(name)) {
          context.reportError(
            keyNode,
            'reserved-name',
            `input.${name} is built in. Give this input another name.`,
          );
        } else if (
          name === '' ||
          name === '__proto__' ||
          name === 'constructor' ||
          /[=,\p{Cc}]/u.test(name)
        ) {
          context.reportError(
            keyNode,
            'invalid-field',
            `${quoteText(name)} is not a valid field name. Use an identifier such as version.`,
          );
        }
        return buildField(name, keyNode, value, context);
      }),
  };
}
