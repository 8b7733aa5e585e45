import path from 'node:path';
import type { CodeAction, Diagnostic, Range, TextDocumentEdit, WorkspaceEdit } from 'vscode-languageserver';
import type { AutomationFile, Catalog } from '../definition/catalog.ts';
import { checkAutomation } from '../definition/checks/check-automation.ts';
import { createAutomationText, renameReferences } from '../definition/editing/index.ts';
import { convertNameToTitle, validateAutomationName } from '../definition/names.ts';
import { normalizeSourceText } from '../definition/syntax/text.ts';
import type { Diagnostic as Problem } from '../definition/types.ts';
import { type OpenDocument, containsPosition, createLineRange, toEditorRange } from './document.ts';
import { findStepReference } from './navigation.ts';
import type { UriResolver } from './uri-mapper.ts';

const toDiagnostic = (problem: Problem): Diagnostic => ({
  range: toEditorRange(problem),
  severity: problem.severity === 'error' ? 1 : 2,
  code: problem.code,
  message: problem.message,
  source: 'yourturn',
});

/** Returns the same diagnostics that `yourturn check` prints. */
export const getDiagnostics = ({ catalog, entry, user, isShared }: OpenDocument): Diagnostic[] =>
  checkAutomation(catalog, entry, user, isShared).map(toDiagnostic);

const createDocumentEdit = (uri: string, range: Range, newText: string): TextDocumentEdit => ({
  textDocument: { uri, version: null },
  edits: [{ range, newText }],
});

function getCreateAutomationActions(
  document: OpenDocument,
  problem: Problem,
  getUri: UriResolver,
): CodeAction[] {
  const { entry } = document;
  const name = findStepReference(document, toEditorRange(problem).start)?.name;
  const isInOtherRepository = entry.references?.some(
    (reference) =>
      reference.kind === 'leader' && reference.name === name && reference.repository !== undefined,
  );
  if (name === undefined || isInOtherRepository || validateAutomationName(name) !== undefined) return [];
  const uri = getUri(path.join(path.dirname(entry.path), `${name}.md`));
  const isDestination = entry.references?.some(
    (reference) => reference.kind === 'destination' && reference.name === name,
  );
  const text = createAutomationText({
    title: convertNameToTitle(name),
    by: 'person',
    repository: entry.repository,
    triggers: isDestination ? [{ finished: entry.name }] : [],
  });
  return [
    {
      title: `Create automation "${name}"`,
      edit: {
        documentChanges: [{ kind: 'create', uri }, createDocumentEdit(uri, createLineRange(0, 0, 0), text)],
      },
    },
  ];
}

export function getQuickFixes(
  document: OpenDocument,
  requestedRange: Range,
  getUri: UriResolver,
): CodeAction[] {
  const { catalog, entry, user, isShared } = document;
  return checkAutomation(catalog, entry, user, isShared).flatMap((problem) => {
    const range = toEditorRange(problem);
    if (!containsPosition(range, requestedRange.start) && !containsPosition(requestedRange, range.start))
      return [];
    const { replacement, code } = problem;
    const title = code === 'unquoted-expression' ? 'Add quotes' : `Change to ${replacement}`;
    const fixes: CodeAction[] = [
      ...(replacement === undefined
        ? []
        : [
            {
              title,
              isPreferred: true,
              edit: { documentChanges: [createDocumentEdit(getUri(entry.path), range, replacement)] },
            },
          ]),
      ...(code === 'unknown-automation' || code === 'unknown-step'
        ? getCreateAutomationActions(document, problem, getUri)
        : []),
    ];
    return fixes.map((fix) => ({ ...fix, kind: 'quickfix', diagnostics: [toDiagnostic(problem)] }));
  });
}

/** Returns an edit of only the lines that differ, which preserves cursors and folding ranges elsewhere. */
function createMinimalEdit(uri: string, before: string, after: string): TextDocumentEdit {
  const [oldLines, newLines] = [
    normalizeSourceText(before).split(/(?<=\n)/),
    normalizeSourceText(after).split(/(?<=\n)/),
  ];
  let [prefixLength, suffixLength] = [0, 0];
  while (prefixLength < oldLines.length - 1 && oldLines[prefixLength] === newLines[prefixLength])
    prefixLength++;
  while (
    suffixLength < Math.min(oldLines.length, newLines.length) - prefixLength &&
    oldLines.at(-1 - suffixLength) === newLines.at(-1 - suffixLength)
  )
    suffixLength++;
  const range = {
    start: { line: prefixLength, character: 0 },
    end: { line: oldLines.length - suffixLength, character: 0 },
  };
  return createDocumentEdit(
    uri,
    range,
    newLines
      .slice(prefixLength, newLines.length - suffixLength)
      .join('')
      .replaceAll('\n', before.includes('\r\n') ? '\r\n' : '\n'),
  );
}

/** Returns the edits that rename every reference to `step` to `newName`. */
export function getReferenceEdits(
  catalog: Catalog,
  step: AutomationFile,
  newName: string,
  getUri: UriResolver,
): NonNullable<WorkspaceEdit['documentChanges']> {
  return renameReferences(catalog, step, newName).map(({ entry, text }) =>
    createMinimalEdit(getUri(entry.path), entry.text, text),
  );
}
