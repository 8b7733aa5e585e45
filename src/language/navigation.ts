import type { Position, Range } from 'vscode-languageserver';
import { type AutomationFile, type Catalog, getAutomationKey, normalizeName } from '../definition/catalog.ts';
import { resolveReference } from '../definition/editing/rename-references.ts';
import { compileExpression } from '../definition/expressions/compile.ts';
import { collectMemberPaths } from '../definition/expressions/member-paths.ts';
import { getPredecessors } from '../definition/graph/chain-graph.ts';
import { listPossibleReferrers, resolveStepName } from '../definition/graph/step-references.ts';
import type { Reference } from '../definition/types.ts';
import {
  type OpenDocument,
  containsPosition,
  createLineRange,
  getDocumentLines,
  toEditorRange,
} from './document.ts';

/** Returns the name and range of each step in `reference`. */
function listStepNames(reference: Reference): { name: string; range: Range }[] {
  const referenceRange = toEditorRange(reference.range);
  if (reference.kind !== 'expression')
    return reference.kind === 'repository' ? [] : [{ name: reference.name, range: referenceRange }];
  const compiled = compileExpression(reference.expression);
  const { line, character } = referenceRange.start;
  return ('ast' in compiled ? collectMemberPaths(compiled.ast) : []).flatMap(([root, step]) => {
    if (root.name !== 'steps' || !step) return [];
    const quoteLength = step.quoted ? 1 : 0;
    return {
      name: step.name,
      range: reference.exact
        ? createLineRange(line, character + step.start + quoteLength, character + step.end - quoteLength)
        : referenceRange,
    };
  });
}

/** Returns the step name at `position` and the automations that it resolves to. */
export function findStepReference(
  { catalog, entry }: OpenDocument,
  position: Position,
): { name: string; range: Range; steps: AutomationFile[] } | undefined {
  for (const reference of entry.references ?? []) {
    if (!containsPosition(toEditorRange(reference.range), position)) continue;
    const stepName = listStepNames(reference).find(({ range }) => containsPosition(range, position));
    if (stepName) return { ...stepName, steps: resolveReference(catalog, entry, reference, stepName.name) };
  }
  return undefined;
}

export interface FileLocation {
  file: string;
  range: Range;
}

const FILE_START_RANGE = createLineRange(0, 0, 0);

/** Returns the file of the step at `position`, or the declaration line of the field there. */
export function findDefinitions(document: OpenDocument, position: Position): FileLocation[] {
  const { catalog, entry } = document;
  const stepReference = findStepReference(document, position);
  if (stepReference) return stepReference.steps.map(({ path }) => ({ file: path, range: FILE_START_RANGE }));
  const text = getDocumentLines(entry).lines[position.line] ?? '';
  const fieldMatches = text.matchAll(/(?:previous|steps(?:\.(\w+)|\[["']([^"']+)["']\]))\.fields\.(\w+)/g);
  const [, dotted, quoted, field] =
    [...fieldMatches].find(
      ({ index, 0: matchedText }) =>
        index <= position.character && position.character <= index + matchedText.length,
    ) ?? [];
  const step = dotted ?? quoted;
  const steps =
    field === undefined
      ? []
      : step === undefined
        ? getPredecessors(catalog, entry)
        : [resolveStepName(catalog, entry, step) ?? []].flat();
  return steps
    .filter(({ definition }) => definition?.fields.some(({ name }) => name === field))
    .map((declaringEntry) => {
      const { lines } = getDocumentLines(declaringEntry);
      const fieldsLineIndex = lines.findIndex((line) => /^fields *:/i.test(line));
      const line = Math.max(
        lines.findIndex(
          (lineText, index) =>
            index >= fieldsLineIndex && new RegExp(String.raw`\b${field}\b`).test(lineText),
        ),
        0,
      );
      return { file: declaringEntry.path, range: createLineRange(line, 0, 0) };
    });
}

/** Returns every reference to `step`: triggers, send-back targets and expressions that read its result. */
export function findReferences(catalog: Catalog, step: AutomationFile): FileLocation[] {
  const name = normalizeName(step.name);
  return listPossibleReferrers(catalog, step).flatMap((entry) =>
    (entry.references ?? []).flatMap((reference) => {
      const matchingNames = listStepNames(reference).filter(
        (stepName) => normalizeName(stepName.name) === name,
      );
      const resolvesToStep =
        matchingNames.length > 0 &&
        resolveReference(catalog, entry, reference, step.name).some(
          (target) => getAutomationKey(target) === getAutomationKey(step),
        );
      return resolvesToStep ? matchingNames.map(({ range }) => ({ file: entry.path, range })) : [];
    }),
  );
}

/** Returns the range and path of the `instructions:` value. The path is relative to the repository root. */
export function findInstructionsLink({ entry }: OpenDocument): { range: Range; path: string } | undefined {
  const { lines, first, end } = getDocumentLines(entry);
  const path = entry.definition?.bodyPath;
  for (let line = first; line < end && path !== undefined; line++) {
    const [start, stop] =
      /^instructions *: *["']?(.*?)["']?(?: +#.*| *)$/di.exec(lines[line] ?? '')?.indices?.[1] ?? [];
    if (start !== undefined && stop !== undefined) return { range: createLineRange(line, start, stop), path };
  }
  return undefined;
}
