import type { AutomationFile } from '../definition/catalog.ts';
import {
  RESULT_MEMBERS,
  VARIABLE_MEMBERS,
  getResultFieldNames,
} from '../definition/checks/check-expression.ts';
import { getAncestorSteps, getPredecessors } from '../definition/graph/chain-graph.ts';
import { findStepsByName } from '../definition/graph/step-references.ts';
import type { ExpressionVariable } from '../markdown/placeholders.ts';
import type { OpenDocument } from './document.ts';

export const ROOT_DESCRIPTIONS: Record<ExpressionVariable, string> = {
  input: 'The input of this run: `context`, `event`, and each of its `inputs`.',
  previous: 'The previous run in this chain.',
  steps: 'The latest run of each step in this chain that is not superseded, by step name.',
  chain: 'This chain. `input` is the input of its first run.',
  last: 'The latest run of this automation in the `done` state.',
  review: 'After a send-back: the feedback and the result that was sent back.',
  run: 'This run.',
};

export interface ExpressionMember {
  name: string;
  detail?: string;
}

const toMembers = (names: readonly string[]): ExpressionMember[] => names.map((name) => ({ name }));

const listInputMembers = (entries: AutomationFile[]): ExpressionMember[] => [
  { name: 'context', detail: 'The text entered in Run Now' },
  { name: 'event', detail: "The trigger's event payload" },
  ...entries.flatMap(
    ({ definition }) => definition?.inputs.map(({ name, label }) => ({ name, detail: label })) ?? [],
  ),
];

function listResultMembers(
  { catalog }: OpenDocument,
  steps: AutomationFile[],
  [member, ...rest]: string[],
): ExpressionMember[] {
  if (member === undefined) return toMembers(RESULT_MEMBERS);
  if (rest.length > 0) return [];
  if (member === 'answeredBy') return toMembers(['name', 'kind']);
  if (member !== 'fields') return [];
  const declaredFields = steps.flatMap(
    (step) =>
      step.definition?.fields.map((field) => ({
        name: field.name,
        detail: `${field.label} (${field.type}), from ${step.name}`,
      })) ?? [],
  );
  // A review or a skipped step forwards fields that it does not declare.
  return [...toMembers(getResultFieldNames(catalog, steps) ?? []), ...declaredFields];
}

/** Returns the members of a path such as `steps.build.fields`, based on the declarations of earlier steps. */
export function listMembersAtPath(document: OpenDocument, [root, ...rest]: string[]): ExpressionMember[] {
  const { catalog, entry, lastValidEntry = entry } = document;
  const [first, ...remainingPath] = rest;
  switch (root) {
    case undefined:
      return Object.entries(ROOT_DESCRIPTIONS).map(([name, detail]) => ({ name, detail }));
    case 'input':
      return first === undefined ? listInputMembers([lastValidEntry]) : [];
    case 'previous':
      return listResultMembers(document, getPredecessors(catalog, entry), rest);
    case 'last':
      return listResultMembers(document, [lastValidEntry], rest);
    case 'steps':
      if (first !== undefined)
        return listResultMembers(document, findStepsByName(catalog, entry, first), remainingPath);
      return [...getAncestorSteps(catalog, entry)].map(({ name, title }) => ({ name, detail: title }));
    case 'chain':
      if (first === 'input' && remainingPath.length === 0)
        return listInputMembers([lastValidEntry, ...getAncestorSteps(catalog, entry)]);
      return first === undefined ? toMembers(VARIABLE_MEMBERS.chain) : [];
    case 'review':
    case 'run':
      return first === undefined ? toMembers(VARIABLE_MEMBERS[root]) : [];
    default:
      return [];
  }
}

const SEGMENT_PATTERN = /\.\??(\w+)|\[\??(?:"([^"]*)"|'([^']*)')\]/g;
const TRAILING_PATH_PATTERN = new RegExp(
  String.raw`(?<![\w.\]])(?:(\w+)((?:${SEGMENT_PATTERN.source})*)(\.\??|\[\??["']))?([\w-]*)$`,
);
const MAX_PATH_LENGTH = 300;

/**
 * Parses the incomplete path at the end of `expression` into its complete segments (`path`), the accessor that opens
 * the last segment (`opener`) and that segment's text (`prefix`).
 */
export function parsePartialPath(
  expression: string,
): { path: string[]; opener: string; prefix: string } | undefined {
  const match = TRAILING_PATH_PATTERN.exec(expression.slice(-MAX_PATH_LENGTH));
  if (!match) return undefined;
  const [root, segments = ''] = [match[1], match[2]];
  const names = Array.from(
    segments.matchAll(SEGMENT_PATTERN),
    ([, dotted, doubleQuoted, singleQuoted]) => dotted ?? doubleQuoted ?? singleQuoted ?? '',
  );
  return {
    path: root === undefined ? [] : [root, ...names],
    opener: match.at(-2) ?? '',
    prefix: match.at(-1) ?? '',
  };
}
