import { type AutomationFile, type Catalog, normalizeName } from '../catalog.ts';
import { getExpressionDependencies } from '../expressions/evaluate.ts';
import { resolveAutomationName } from '../graph/chain-graph.ts';
import {
  findLaterStep,
  formatMemberAccess,
  listPossibleReferrers,
  resolveStepName,
  toCelStringLiteral,
} from '../graph/step-references.ts';
import { type Edit, applyEdits, createOffsetResolver, formatInlineYaml } from '../syntax/write-yaml.ts';
import type { Quoting, Reference } from '../types.ts';
import { addTrigger } from './edit-keys.ts';

// These patterns match raw YAML, where a quote may be escaped with a backslash or by doubling.
const STEP_ACCESS_PATTERN = /(?<![\w.])steps(?:\.(\??)(\w+)|\[(\??) *(\\"|''|["'])(.*?)\4 *\])/g;
const IN_STEPS_PATTERN = /(\\"|''|["'])([^"'\\]*)\1(?= +in +steps\b(?![.[]))/g;
const HAS_STEP_PATTERN = /\bhas\( *steps\.(\w+) *\)/g;

function renameStepInExpression(
  sourceText: string,
  quoting: Quoting,
  oldName: string,
  newName: string,
): string {
  const isOldName = (name = '') => normalizeName(name) === normalizeName(oldName);
  const escapeForYaml = (text: string) => (quoting === 'single' ? text.replaceAll("'", "''") : text);
  const newAccessor = escapeForYaml(formatMemberAccess(newName, quoting === 'double'));
  const literal = escapeForYaml(toCelStringLiteral(newName, quoting === 'double'));
  const quoteNewName = (quote: string) => (newName.includes("'") ? literal : quote + newName + quote);
  const text = sourceText
    .replace(IN_STEPS_PATTERN, (match, quote: string, name: string) =>
      isOldName(name) ? quoteNewName(quote) : match,
    )
    // `has` does not accept bracket access.
    .replace(HAS_STEP_PATTERN, (match, name: string) =>
      isOldName(name) && newAccessor.startsWith('[') ? `(${literal} in steps)` : match,
    )
    .replace(STEP_ACCESS_PATTERN, (match, ...groups: (string | undefined)[]) => {
      const [dotOptional, dottedName, bracketOptional, quote, quotedName] = groups;
      if (!isOldName(dottedName ?? quotedName)) return match;
      return quote
        ? `steps[${bracketOptional}${quoteNewName(quote)}]`
        : `steps${newAccessor[0]}${dotOptional}${newAccessor.slice(1)}`;
    });
  return quoting === 'flow' && text.includes('[') ? JSON.stringify(text) : text;
}

/** Returns the automations called `name` that `reference` resolves to; empty if it refers to something else. */
export function resolveReference(
  catalog: Catalog,
  entry: AutomationFile,
  reference: Reference,
  name: string,
): AutomationFile[] {
  const isSameName = (other: string) => normalizeName(other) === normalizeName(name);
  if (reference.kind === 'repository') return [];
  if (reference.kind === 'expression') {
    const { steps } = getExpressionDependencies(reference.expression);
    if (reference.file !== undefined || (steps !== 'all' && !steps.some(isSameName))) return [];
  } else if (!isSameName(reference.name)) return [];
  if (reference.kind === 'leader') return resolveAutomationName(catalog, entry, name, reference.repository);
  const step =
    reference.kind === 'destination'
      ? (findLaterStep(catalog, entry, name) ?? resolveAutomationName(catalog, entry, name)[0])
      : resolveStepName(catalog, entry, name);
  return step ? [step] : [];
}

function renameInFile(
  catalog: Catalog,
  entry: AutomationFile,
  renamed: AutomationFile,
  newName: string,
): string {
  const references = (entry.references ?? [])
    .map((reference) => ({ reference, meant: resolveReference(catalog, entry, reference, renamed.name) }))
    .filter(({ meant: targets }) => targets.some(({ scope }) => scope === renamed.scope));
  if (references.length === 0) return entry.text;
  const getOffsets = createOffsetResolver(entry.text);
  const edits: Edit[] = [];
  const globReferences: Extract<Reference, { kind: 'leader' }>[] = [];
  for (const { reference, meant: targets } of references) {
    const { range } = reference;
    if (reference.kind === 'leader' && targets.length > 1 && reference.on !== 'finished-all') {
      globReferences.push(reference);
      continue;
    }
    const sourceText = entry.text.slice(...getOffsets(range));
    const text =
      reference.kind === 'expression'
        ? renameStepInExpression(sourceText, reference.quoting, renamed.name, newName)
        : formatInlineYaml(newName);
    edits.push({ range, text });
  }
  // Several references may share one YAML value, so only the outermost edit is applied.
  const outermost = edits.filter((edit, index) => {
    const [start, end] = getOffsets(edit.range);
    return !edits.some((other, otherIndex) => {
      const [otherStart, otherEnd] = getOffsets(other.range);
      return (
        otherStart <= start && end <= otherEnd && (otherEnd - otherStart > end - start || otherIndex < index)
      );
    });
  });
  // A glob trigger must keep matching other automations with the old name, so `newName` gets a separate trigger.
  return globReferences.reduce(
    (text, { on, repository, if: condition }) =>
      addTrigger(text, {
        [on]: newName,
        ...(repository && { repository }),
        ...(condition && { if: condition }),
      }),
    applyEdits(entry.text, outermost),
  );
}

/** Returns each file that references `renamed`, including its own, with the text updated to use `newName`. */
export function renameReferences(
  catalog: Catalog,
  renamed: AutomationFile,
  newName: string,
): { entry: AutomationFile; text: string }[] {
  return listPossibleReferrers(catalog, renamed)
    .map((entry) => ({ entry, text: renameInFile(catalog, entry, renamed, newName) }))
    .filter(({ entry, text }) => text !== entry.text);
}
