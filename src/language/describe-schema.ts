import type { KeyDefinition, SchemaDescriptor } from '../definition/schema/schema.ts';
import { formatList } from '../definition/suggest.ts';

export const formatInlineCode = (text: string): string => `\`${text}\``;

/** Returns a Markdown description of the values that `form` accepts. */
export function describeForm(form: SchemaDescriptor): string {
  switch (form.type) {
    case 'scalar':
      return form.values
        ? formatList(form.values.map(formatInlineCode), 'or')
        : form.name.replace('{{ }}', formatInlineCode('{{ }}'));
    case 'list':
      return `one or a list of: ${describeForm(form.item)}`;
    case 'map':
      return `names, each with ${describeForm(form.value)}`;
    case 'object':
      return `a map of ${Object.keys(form.keys).map(formatInlineCode).join(', ')}`;
    case 'variants':
      return `a map with ${formatList(Object.keys(form.variants).map(formatInlineCode), 'or')}`;
    case 'either':
      return form.alternatives.map(describeForm).join('; or ');
  }
}

export const describeKinds = ({ kinds }: KeyDefinition): string => kinds?.join(', ') ?? 'all';
