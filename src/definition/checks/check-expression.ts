import { EXPRESSION_VARIABLES } from '../../markdown/placeholders.ts';
import type { AutomationFile, Catalog } from '../catalog.ts';
import { compileExpression } from '../expressions/compile.ts';
import { type MemberPath, type PathSegment, collectMemberPaths } from '../expressions/member-paths.ts';
import {
  findReachableNodes,
  getPredecessors,
  isChainTrigger,
  resolveAutomationName,
} from '../graph/chain-graph.ts';
import { findStepsByName, formatMemberAccess, getSiblingEntries } from '../graph/step-references.ts';
import { isReviewStep } from '../step-kinds.ts';
import { findClosestMatch, formatList, formatSuggestion, quoteText } from '../suggest.ts';
import type { Diagnostic, Reference } from '../types.ts';

type ExpressionReference = Extract<Reference, { kind: 'expression' }>;

/** A problem whose `start` and `end` are offsets in the expression. */
interface ExpressionProblem extends Pick<Diagnostic, 'code' | 'message' | 'replacement'> {
  start: number;
  end: number;
  severity?: 'warning';
}

export const RESULT_MEMBERS =
  'automation repository title id summary fields links files branch commit note answeredBy endedAt'.split(
    ' ',
  );
export const VARIABLE_MEMBERS = {
  review: ['feedback', 'previousSummary', 'round', 'requestedBy'],
  chain: ['id', 'input'],
  run: ['id', 'automation', 'repository', 'chain', 'round', 'createdAt'],
};

function createUnknownNameProblem(
  segment: PathSegment,
  code: string,
  messagePrefix: string,
  validNames: string[],
  listValidNames = true,
): ExpressionProblem {
  const suggestion = findClosestMatch(segment.name, validNames);
  const hint =
    formatSuggestion(suggestion) ||
    (listValidNames && validNames.length > 0 ? ` Use ${formatList(validNames, 'or')}.` : '');
  const quoteWidth = segment.quoted ? 1 : 0;
  return {
    start: segment.start + quoteWidth,
    end: segment.end - quoteWidth,
    code,
    message: `${messagePrefix} ${quoteText(segment.name)}.${hint}`,
    replacement:
      suggestion !== undefined && (segment.quoted || /^\w+$/.test(suggestion)) ? suggestion : undefined,
  };
}

function checkMember(
  segment: PathSegment | undefined,
  code: string,
  messagePrefix: string,
  validNames: string[],
): ExpressionProblem[] {
  return !segment || validNames.includes(segment.name)
    ? []
    : [createUnknownNameProblem(segment, code, messagePrefix, validNames)];
}

const hasUnresolvedPredecessor = (catalog: Catalog, entry: AutomationFile) =>
  entry.triggers
    .filter(isChainTrigger)
    .some(
      (trigger) =>
        trigger.kind !== 'finished-all' &&
        resolveAutomationName(catalog, entry, trigger.automation, trigger.repository).length === 0,
    );

/** Returns the names of the fields that `steps` can output, or undefined if they cannot be determined statically. */
export function getResultFieldNames(catalog: Catalog, steps: AutomationFile[]): string[] | undefined {
  const forwardsResult = (step: AutomationFile) =>
    isReviewStep(step) || step.definition?.skipIf !== undefined;
  const sources = [
    ...steps,
    ...findReachableNodes(steps, (step) => (forwardsResult(step) ? getPredecessors(catalog, step) : [])),
  ];
  // A command or agent may return fields without declaring any.
  const hasUndeclaredFields = (step: AutomationFile) =>
    !step.definition ||
    (step.definition.execution !== undefined && step.definition.fields.length === 0) ||
    (forwardsResult(step) && hasUnresolvedPredecessor(catalog, step));
  if (steps.length === 0 || sources.some(hasUndeclaredFields)) return undefined;
  return [...new Set(sources.flatMap((step) => step.definition?.fields.map(({ name }) => name) ?? []))];
}

function checkResultAccess(
  catalog: Catalog,
  name: string,
  steps: AutomationFile[],
  [member, field]: PathSegment[],
): ExpressionProblem[] {
  if (member?.name !== 'fields')
    return checkMember(member, 'unknown-member', `${name} has no member`, RESULT_MEMBERS);
  const fields = getResultFieldNames(catalog, steps);
  const stepNames = formatList([...new Set(steps.map((step) => step.name))], 'or');
  return fields ? checkMember(field, 'unknown-field', `${stepNames} has no field`, fields) : [];
}

function checkStepAccess(
  catalog: Catalog,
  entry: AutomationFile,
  [, step, ...rest]: MemberPath,
): ExpressionProblem[] {
  if (!step) return [];
  // Step names are case-sensitive in expressions, unlike in triggers.
  const steps = findStepsByName(catalog, entry, step.name).filter(({ name }) => name === step.name);
  if (steps.length > 0) return checkResultAccess(catalog, 'A step', steps, rest);
  const siblings = getSiblingEntries(catalog, entry);
  const problem = createUnknownNameProblem(
    step,
    'unknown-step',
    'Unknown step',
    siblings.map(({ name }) => name),
    false,
  );
  // The step may be in a repository that is not registered on this machine.
  const referencesRepository = (sibling: AutomationFile) =>
    sibling.repository ?? sibling.triggers.find((trigger) => 'repository' in trigger);
  return [siblings.some(referencesRepository) ? { ...problem, severity: 'warning' } : problem];
}

function checkPath(catalog: Catalog, entry: AutomationFile, path: MemberPath): ExpressionProblem[] {
  const [root, ...rest] = path;
  switch (root.name) {
    case 'input': {
      const inputs = entry.definition?.inputs.map(({ name }) => name);
      return inputs
        ? checkMember(rest[0], 'unknown-input', 'Unknown input', ['context', 'event', ...inputs])
        : [];
    }
    case 'previous':
      return checkResultAccess(
        catalog,
        'previous',
        hasUnresolvedPredecessor(catalog, entry) ? [] : getPredecessors(catalog, entry),
        rest,
      );
    case 'last':
      return checkResultAccess(catalog, 'last', [entry], rest);
    case 'steps':
      return checkStepAccess(catalog, entry, path);
    case 'review':
    case 'chain':
    case 'run':
      return checkMember(
        rest[0],
        'unknown-member',
        `${root.name} has no member`,
        VARIABLE_MEMBERS[root.name],
      );
    default:
      return checkMember(root, 'unknown-root', 'Unknown variable', [...EXPRESSION_VARIABLES]);
  }
}

/** Reports names such as `steps.cut-release`, which CEL parses as a subtraction. */
function findHyphenatedNames({ expression, quoting }: ExpressionReference): ExpressionProblem[] {
  const withoutStrings = expression.replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g, (text) =>
    ' '.repeat(text.length),
  );
  const names = withoutStrings.matchAll(/(?<=\b(steps|fields|input|event))\.(\w+(?:-\w+)+)/g);
  return Array.from(names).flatMap(({ 0: matchedText, 1: parent, 2: name = '', index }) => {
    const isSubtraction = name
      .split('-')
      .slice(1)
      .every((part) => /^\d+$/.test(part) || EXPRESSION_VARIABLES.some((root) => root === part));
    if (isSubtraction && parent !== 'steps') return [];
    const correctedAccessor = formatMemberAccess(name, quoting === 'double');
    return {
      start: index,
      end: index + matchedText.length,
      code: 'hyphenated-name',
      message: `A hyphen is parsed as subtraction. Use ${parent}${formatMemberAccess(name, false)} for a hyphenated name.`,
      replacement: quoting === 'flow' ? undefined : correctedAccessor,
    };
  });
}

function findProblems(
  catalog: Catalog,
  entry: AutomationFile,
  reference: ExpressionReference,
): ExpressionProblem[] {
  const hyphenated = findHyphenatedNames(reference);
  if (hyphenated.length > 0) return hyphenated;
  const { expression } = reference;
  const compiled = compileExpression(expression);
  if ('ast' in compiled)
    return collectMemberPaths(compiled.ast).flatMap((path) => checkPath(catalog, entry, path));
  const message = `${quoteText(expression)} is not a valid expression: ${compiled.error}.`;
  return [{ start: 0, end: expression.length, code: 'invalid-expression', message }];
}

export function checkExpression(
  catalog: Catalog,
  entry: AutomationFile,
  reference: ExpressionReference,
): Diagnostic[] {
  const { range, exact, file } = reference;
  return findProblems(catalog, entry, reference).map(
    ({ start, end, severity, code, message, replacement }) => ({
      ...range,
      ...(exact && { column: range.column + start, endColumn: range.column + end, replacement }),
      severity: severity ?? 'error',
      code,
      message: file === undefined ? message : `In ${file}: ${message}`,
    }),
  );
}
