import { FRONT_MATTER_KEYS } from '../../src/definition/schema/automation.ts';
import type { KeyDefinitions, SchemaDescriptor } from '../../src/definition/schema/schema.ts';
import { describeForm, describeKinds, formatInlineCode } from '../../src/language/describe-schema.ts';
import { ROOT_DESCRIPTIONS } from '../../src/language/expressions.ts';
import { expandForm, getFormKeys } from '../../src/language/yaml-cursor.ts';

function getInnerForms(form: SchemaDescriptor): SchemaDescriptor[] {
  return expandForm(form).flatMap((option) => (option.type === 'map' ? getInnerForms(option.value) : option));
}

function renderSections(title: string, keys: KeyDefinitions, isTopLevel: boolean): string[] {
  const formatRow = (...cells: string[]): string =>
    `| ${(isTopLevel ? cells : cells.toSpliced(1, 1)).join(' | ')} |`;
  const table = [
    formatRow('Key', 'For', 'Takes', 'Meaning'),
    formatRow('---', '---', '---', '---'),
    ...Object.entries(keys).map(([name, key]) =>
      formatRow(
        formatInlineCode(name),
        describeKinds(key),
        describeForm(key.schema.descriptor),
        key.description.replace('{{ }}', formatInlineCode('{{ }}')),
      ),
    ),
  ];
  const nested = Object.entries(isTopLevel ? keys : {}).flatMap(([name, { schema }]) =>
    getInnerForms(schema.descriptor).flatMap((form) => {
      if (form.type === 'object') return renderSections(formatInlineCode(name), form.keys, false);
      return form.type === 'variants'
        ? Object.entries(form.variants).flatMap(([variant, inner]) =>
            renderSections(
              `${formatInlineCode(name)}: ${formatInlineCode(variant)}`,
              getFormKeys(inner),
              false,
            ),
          )
        : [];
    }),
  );
  return [`## ${title}`, table.join('\n'), ...nested];
}

/** Renders docs/reference.md from the schema that validation, completion and hover use. */
export function renderReferencePage(): string {
  const roots = Object.entries(ROOT_DESCRIPTIONS).map(
    ([name, meaning]) => `| ${formatInlineCode(name)} | ${meaning} |`,
  );
  return [
    '# Reference',
    'Every key of an automation file. `npm run reference` writes this page from the schema.',
    ...renderSections('Front matter', FRONT_MATTER_KEYS, true),
    '## Roots of expressions',
    `${['| Root | Meaning |', '| --- | --- |', ...roots].join('\n')}\n`,
  ].join('\n\n');
}
