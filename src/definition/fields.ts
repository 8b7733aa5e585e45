import { matchesPattern } from './patterns.ts';
import { findClosestMatch, formatList, formatSuggestion, quoteText } from './suggest.ts';
import type { Field, FieldValue, FieldValues } from './types.ts';

type ValidationResult = { value: FieldValue } | { problem: string };

const NUMBER_PATTERN = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;

export function toBoolean(text: string): boolean | undefined {
  if (/^(?:true|yes|y|on|1)$/i.test(text)) return true;
  return /^(?:false|no|n|off|0)$/i.test(text) ? false : undefined;
}

export function toNumber(text: string): number | undefined {
  return NUMBER_PATTERN.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

export function isDate(text: string): boolean {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(text);
}

export const isHttpUrl = (text: string): boolean => /^https?:\/\/\S+$/i.test(text) && URL.canParse(text);

const normalizeOption = (text: string) => text.trim().normalize('NFC').toLowerCase();

function findOption(options: string[], text: string): string | undefined {
  return options.includes(text)
    ? text
    : options.find((option) => normalizeOption(option) === normalizeOption(text));
}

function parseChoice({ options = [], multiple }: Field, input: FieldValue): ValidationResult {
  const inputText = String(input);
  const shouldSplit = multiple && findOption(options, inputText) === undefined;
  const parts = Array.isArray(input) ? input : shouldSplit ? inputText.split(',') : [inputText];
  const selected = new Set<string>();
  for (const part of parts.filter((candidate) => candidate.trim() !== '')) {
    const option = findOption(options, part);
    if (option === undefined) {
      return { problem: `must be ${formatList(options, 'or')}, not ${quoteText(part.trim())}` };
    }
    selected.add(option);
  }
  const [first] = selected;
  if (first === undefined) return { problem: `must be ${formatList(options, 'or')}` };
  if (multiple) return { value: [...selected] };
  return selected.size === 1 ? { value: first } : { problem: 'accepts only one choice' };
}

function parseNumber(text: string): ValidationResult {
  const value = toNumber(text);
  if (value === undefined) return { problem: `must be a number such as 1200 or 1.5, not ${quoteText(text)}` };
  return Math.abs(value) > Number.MAX_SAFE_INTEGER
    ? { problem: 'is too large to be stored exactly' }
    : { value };
}

function parseFieldValue(field: Field, input: FieldValue): ValidationResult {
  if (field.type === 'choice') return parseChoice(field, input);
  if (typeof input === 'object') return { problem: 'accepts only one value' };
  const text = String(input).trim();
  switch (field.type) {
    case 'number':
      return parseNumber(text);
    case 'boolean': {
      const value = toBoolean(text);
      return value === undefined ? { problem: `must be yes or no, not ${quoteText(text)}` } : { value };
    }
    case 'url':
      return isHttpUrl(text)
        ? { value: text }
        : { problem: 'must be a URL that begins with http:// or https://' };
    case 'date':
      return isDate(text)
        ? { value: text }
        : { problem: `must be a date as YYYY-MM-DD, not ${quoteText(text)}` };
    case 'multiline':
      return { value: String(input) };
    case 'text':
      return { value: text };
  }
}

function validateBounds({ type, min, max }: Field, value: FieldValue): string | undefined {
  const checkRange = (
    size: number | string,
    formatMessage: (bound: string) => string,
    [minLabel, maxLabel] = ['at least', 'at most'],
  ) => {
    if (min !== undefined && size < min) return formatMessage(`${minLabel} ${min}`);
    return max !== undefined && size > max ? formatMessage(`${maxLabel} ${max}`) : undefined;
  };
  if (typeof value === 'boolean' || (min === undefined && max === undefined)) return undefined;
  if (typeof value === 'number') return checkRange(value, (bound) => `must be ${bound}`);
  if (Array.isArray(value)) return checkRange(value.length, (bound) => `must have ${bound} selected`);
  if (type === 'date')
    return checkRange(value, (bound) => `must be ${bound}`, ['on or after', 'on or before']);
  return checkRange(Array.from(value).length, (bound) => `must be ${bound} characters long`);
}

/** Converts `input` to the type of `field` and validates it. `problem` is a phrase that follows the field's label. */
export function validateFieldValue(field: Field, input: FieldValue): ValidationResult {
  const parsed = parseFieldValue(field, input);
  if ('problem' in parsed) return parsed;
  const problem = validateBounds(field, parsed.value);
  if (problem !== undefined) return { problem };
  const { pattern } = field;
  const matches =
    pattern === undefined || [parsed.value].flat().every((item) => matchesPattern(String(item), pattern));
  return matches ? parsed : { problem: `must match ${pattern}` };
}

/** Validates `input` against `fields`. A default applies to an omitted value, not to an empty one. */
export function validateFields(
  fields: Field[],
  input: FieldValues,
): { values: FieldValues; errors: Record<string, string> } {
  const answers = new Map(Object.entries(input));
  const values = new Map<string, FieldValue>();
  const errors = new Map<string, string>();
  for (const field of fields) {
    const answer = answers.get(field.name) ?? field.default ?? '';
    answers.delete(field.name);
    if (String(answer).trim() === '') {
      if (field.required) errors.set(field.name, `${field.label} is required.`);
      continue;
    }
    const result = validateFieldValue(field, answer);
    if ('problem' in result) errors.set(field.name, `${field.label} ${result.problem}.`);
    else values.set(field.name, result.value);
  }
  const names = fields.map(({ name }) => name);
  for (const name of answers.keys()) {
    const validNamesHint = names.length > 0 ? ` Use ${formatList(names, 'or')}.` : '';
    errors.set(
      name,
      `Unknown field ${quoteText(name)}.${formatSuggestion(findClosestMatch(name, names)) || validNamesHint}`,
    );
  }
  return { values: Object.fromEntries(values), errors: Object.fromEntries(errors) };
}
