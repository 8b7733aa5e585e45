import type { CompletionItem, CompletionItemKind, Position } from 'vscode-languageserver';
import type { AutomationFile } from '../definition/catalog.ts';
import { getAncestorSteps, getDescendantSteps } from '../definition/graph/chain-graph.ts';
import { formatMemberAccess, getSiblingEntries } from '../definition/graph/step-references.ts';
import { findKeyword } from '../definition/schema/scalars.ts';
import type { SchemaDescriptor } from '../definition/schema/schema.ts';
import { isReviewStep } from '../definition/step-kinds.ts';
import { formatInlineYaml } from '../definition/syntax/write-yaml.ts';
import { type OpenDocument, createLineRange, getDocumentLines } from './document.ts';
import { type ExpressionMember, listMembersAtPath, parsePartialPath } from './expressions.ts';
import { type YamlCursorContext, getCursorContext, getFormKeys, resolveSchemaPath } from './yaml-cursor.ts';

const ITEM_KINDS = { field: 5, property: 10, value: 12 } as const satisfies Record<
  string,
  CompletionItemKind
>;
const TRIGGER_SUGGEST_COMMAND = { title: 'Suggest', command: 'editor.action.triggerSuggest' };

function getExpressionCompletions(
  document: OpenDocument,
  { line, character }: Position,
  expression: string,
  isDoubleQuoted: boolean,
): CompletionItem[] {
  const partialPath = parsePartialPath(expression);
  if (!partialPath) return [];
  const { path, opener, prefix } = partialPath;
  const members = new Map(listMembersAtPath(document, path).map((member) => [member.name, member]));
  return Array.from(members.values(), ({ name, detail }, index) => {
    // A name with a hyphen requires bracket notation, which replaces the dot.
    const isDotted = opener.startsWith('.');
    const access = isDotted ? formatMemberAccess(name, isDoubleQuoted) : name;
    const startCharacter = character - prefix.length - (isDotted ? opener.length : 0);
    const newText = opener === '.?' ? `${access[0]}?${access.slice(1)}` : access;
    const filterText = isDotted ? opener + name : name;
    return {
      label: name,
      kind: ITEM_KINDS.field,
      detail,
      filterText,
      sortText: String(index).padStart(4, '0'),
      textEdit: { range: createLineRange(line, startCharacter, character), newText },
    };
  });
}

function listCandidateAutomations(
  { catalog, entry }: OpenDocument,
  { path, siblings }: YamlCursorContext,
): AutomationFile[] {
  const section = findKeyword(path[0] ?? '', ['send-back', 'destinations']);
  if (section === 'send-back')
    return [...getAncestorSteps(catalog, entry)].filter((step) => !isReviewStep(step));
  if (section === 'destinations') return [...getDescendantSteps(catalog, entry)];
  const pattern = siblings.get('repository')?.replace(/^["']|["']$/g, '');
  if (!pattern) return getSiblingEntries(catalog, entry).filter((candidate) => candidate !== entry);
  return catalog.findRepositories(pattern).flatMap(({ id }) => catalog.getPrimaryCheckout(id)?.entries ?? []);
}

function listValueCandidates(
  document: OpenDocument,
  cursorContext: YamlCursorContext,
  form: SchemaDescriptor,
): ExpressionMember[] {
  if (form.type !== 'scalar') return [];
  if (form.values) return form.values.map((name) => ({ name }));
  if (form.name.includes('an automation'))
    return listCandidateAutomations(document, cursorContext).map(({ name, title }) => ({
      name,
      detail: title,
    }));
  if (form.name.startsWith('a repository'))
    return document.catalog.repositories.map(({ label }) => ({ name: label }));
  if (form.name.startsWith('a time zone'))
    return ['UTC', ...Intl.supportedValuesOf('timeZone')].map((name) => ({ name }));
  return form.name.startsWith('a duration') ? ['15m', '1h', '24h', '7d'].map((name) => ({ name })) : [];
}

function getFrontMatterCompletions(
  document: OpenDocument,
  { line, character }: Position,
  cursorContext: YamlCursorContext,
  forms: SchemaDescriptor[],
  text: string,
): CompletionItem[] {
  const range = createLineRange(line, cursorContext.start, character);
  const isQuoted = /["']/.test(text[cursorContext.start - 1] ?? '');
  const dash =
    cursorContext.needsDash && forms.some(({ type }) => type === 'list') && cursorContext.siblings.size === 0
      ? '- '
      : '';
  const colon = /^[\w-]*\s*:/.test(text.slice(character)) ? '' : ': ';
  const existingKeys = [...cursorContext.siblings.keys()];
  const keys = Object.entries(
    Object.assign({}, ...(cursorContext.mayBeKey ? forms : []).map(getFormKeys)) as ReturnType<
      typeof getFormKeys
    >,
  )
    .filter(
      ([name, { kinds }]) => !findKeyword(name, existingKeys) && (kinds?.includes(document.entry.by) ?? true),
    )
    .map(([name, { description }], index): CompletionItem => ({
      label: name,
      kind: ITEM_KINDS.property,
      documentation: description,
      sortText: String(index).padStart(4, '0'),
      textEdit: { range, newText: dash + name + colon },
      command: TRIGGER_SUGGEST_COMMAND,
    }));
  const values = new Map(
    forms
      .flatMap((form) =>
        cursorContext.needsDash && !dash ? [] : listValueCandidates(document, cursorContext, form),
      )
      .map((member) => [member.name, member]),
  );
  const formatValue = (name: string): string =>
    isQuoted || /^[\w/+-]+$/.test(name) ? name : formatInlineYaml(name);
  return [
    ...keys,
    ...Array.from(values.values(), ({ name, detail }) => ({
      label: name,
      kind: ITEM_KINDS.value,
      detail,
      textEdit: { range, newText: dash + formatValue(name) },
    })),
  ];
}

export function getCompletions(document: OpenDocument, position: Position): CompletionItem[] {
  const { lines, first, end } = getDocumentLines(document.entry);
  const text = lines[position.line] ?? '';
  const linePrefix = text.slice(0, position.character);
  const isInFrontMatter = position.line >= first && position.line < end;
  const isDoubleQuoted = isInFrontMatter && /^[^"']*: +"/.test(linePrefix);
  const bracesIndex = linePrefix.lastIndexOf('{{');
  if (bracesIndex > linePrefix.lastIndexOf('}}') && linePrefix[bracesIndex - 1] !== '$')
    return getExpressionCompletions(document, position, linePrefix.slice(bracesIndex + 2), isDoubleQuoted);
  if (!isInFrontMatter || /(^|\s)#/.test(linePrefix)) return [];
  const cursorContext = getCursorContext(lines.slice(first, end), position.line - first, position.character);
  const { forms } = resolveSchemaPath(cursorContext.path, cursorContext.siblings);
  if (forms.some((form) => form.type === 'scalar' && form.name === 'a condition'))
    return getExpressionCompletions(document, position, linePrefix, isDoubleQuoted);
  return getFrontMatterCompletions(document, position, cursorContext, forms, text);
}
