import { type AutomationFile, type Catalog, normalizeName } from '../catalog.ts';
import { resolveAutomationName } from '../graph/chain-graph.ts';
import { findEarlierStep, findLaterStep, getSiblingEntries } from '../graph/step-references.ts';
import { convertTitleToName } from '../names.ts';
import { compareByPosition } from '../parsing/parse-automation.ts';
import { isReviewStep } from '../step-kinds.ts';
import { findClosestMatch, formatSuggestion, quoteText } from '../suggest.ts';
import type { Diagnostic, Range, Reference } from '../types.ts';
import { checkAssignees } from './check-assignees.ts';
import { checkChain } from './check-chain.ts';
import { checkExpression } from './check-expression.ts';

function createUnknownAutomationError(
  name: string,
  range: Range,
  candidates: AutomationFile[],
  locationSuffix = '',
): Diagnostic {
  const baseName = name.replace(/\.md$/i, '');
  const closestMatch =
    findClosestMatch(
      baseName,
      candidates.map((candidate) => candidate.name),
    ) ??
    candidates.find(
      (candidate) =>
        normalizeName(candidate.title) === normalizeName(name) ||
        candidate.name === convertTitleToName(baseName),
    )?.name;
  const suggestion = closestMatch === name ? undefined : closestMatch;
  const message = `Automation ${quoteText(name)} not found${locationSuffix}.${formatSuggestion(suggestion)}`;
  return { ...range, severity: 'error', code: 'unknown-automation', message, replacement: suggestion };
}

function checkRepository(catalog: Catalog, name: string, range: Range): Diagnostic[] {
  if (catalog.findRepositories(name).length > 0) return [];
  const labels = catalog.repositories.map(({ label }) => label);
  const closestMatch =
    findClosestMatch(name, labels) ??
    labels.find((label) => normalizeName(label).endsWith(`/${normalizeName(name)}`));
  const hint =
    formatSuggestion(closestMatch) || ' To register it, open it in the editor or run yourturn in it.';
  const message = `No registered repository matches ${quoteText(name)}.${hint}`;
  return [{ ...range, severity: 'warning', code: 'unknown-repository', message, replacement: closestMatch }];
}

function checkPredecessor(
  catalog: Catalog,
  entry: AutomationFile,
  reference: Extract<Reference, { kind: 'leader' }>,
): Diagnostic[] {
  const { name, range, repository } = reference;
  if (resolveAutomationName(catalog, entry, name, repository).length > 0) return [];
  const pattern = repository ?? entry.repository;
  if (pattern === undefined) {
    const locationSuffix = entry.checkout === null ? ' in personal automations' : '';
    return [
      createUnknownAutomationError(
        name,
        range,
        getSiblingEntries(catalog, entry).filter((sibling) => sibling !== entry),
        locationSuffix,
      ),
    ];
  }
  const repositories = catalog.findRepositories(pattern);
  // An unknown repository is reported separately, and a glob may match more repositories on another machine.
  if (repositories.length === 0) return [];
  const candidates = repositories.flatMap(({ id }) => catalog.getPrimaryCheckout(id)?.entries ?? []);
  const diagnostic = createUnknownAutomationError(name, range, candidates, ` in ${pattern}`);
  return [/[*?{]/.test(pattern) ? { ...diagnostic, severity: 'warning' } : diagnostic];
}

function checkTarget(
  catalog: Catalog,
  entry: AutomationFile,
  kind: 'send-back' | 'destination',
  name: string,
  range: Range,
): Diagnostic[] {
  const createError = (message: string): Diagnostic[] => [
    { ...range, severity: 'error', code: `invalid-${kind}`, message },
  ];
  const target = (kind === 'send-back' ? findEarlierStep : findLaterStep)(catalog, entry, name);
  if (target) {
    return kind === 'send-back' && isReviewStep(target)
      ? createError(
          `${quoteText(name)} is a review step. The send-back target must be a step that produced the work.`,
        )
      : [];
  }
  if (resolveAutomationName(catalog, entry, name).length > 0) {
    return kind === 'send-back'
      ? createError(`${quoteText(name)} does not come before this step.`)
      : createError(
          `${quoteText(name)} does not come after this step. Add the trigger "finished: ${entry.name}" to it.`,
        );
  }
  return [createUnknownAutomationError(name, range, getSiblingEntries(catalog, entry))];
}

function checkReference(catalog: Catalog, entry: AutomationFile, reference: Reference): Diagnostic[] {
  switch (reference.kind) {
    case 'repository':
      return checkRepository(catalog, reference.name, reference.range);
    case 'leader':
      return checkPredecessor(catalog, entry, reference);
    case 'expression':
      return checkExpression(catalog, entry, reference);
    default:
      return checkTarget(catalog, entry, reference.kind, reference.name, reference.range);
  }
}

function checkDuplicateName(catalog: Catalog, entry: AutomationFile): Diagnostic[] {
  const first = catalog.findEntry(entry.checkout, entry.name);
  if (!first || first.path === entry.path) return [];
  const message = `${first.path.split(/[\\/]/).at(-1)} has the same name and takes precedence. Rename one of the files.`;
  return [
    { line: 1, column: 1, endLine: 1, endColumn: 1, severity: 'error', code: 'duplicate-name', message },
  ];
}

/** Returns the parse diagnostics of `entry` and the diagnostics that depend on other automations. */
export function checkAutomation(
  catalog: Catalog,
  entry: AutomationFile,
  user: string,
  isShared = false,
): Diagnostic[] {
  const referenceDiagnostics = (entry.references ?? []).flatMap((reference) =>
    checkReference(catalog, entry, reference),
  );
  return [
    ...entry.diagnostics,
    ...checkDuplicateName(catalog, entry),
    ...referenceDiagnostics,
    ...checkChain(catalog, entry),
    ...(isShared ? [] : checkAssignees(entry, user)),
  ].sort(compareByPosition);
}
