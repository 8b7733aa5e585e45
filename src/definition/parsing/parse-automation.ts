import { getErrorMessage } from '../../core/errors.ts';
import { findFirstHeading } from '../../markdown/outline.ts';
import { FRONT_MATTER_KEYS, type FrontMatter, frontMatterSchema } from '../schema/automation.ts';
import { ParseContext } from '../schema/parse-context.ts';
import { findKeyword } from '../schema/scalars.ts';
import { type FrontMatterSplit, getLineSpan, normalizeSourceText, splitFrontMatter } from '../syntax/text.ts';
import { type MapNode, parseTree } from '../syntax/tree.ts';
import { ANSWERER_KEYS, type Diagnostic, type ParseInput, type ParsedAutomation } from '../types.ts';
import { buildDefinition, checkKeyCombinations } from './build-definition.ts';
import { recoverTree, recoverTriggers } from './error-recovery.ts';
import { readInlineBody, readLinkedBody, validateFileText } from './instructions.ts';

const EMPTY_FRONT_MATTER: FrontMatter = { values: {}, pairs: {} };
/** Number of characters of an unreadable file that are still searched for triggers. */
export const MAX_RECOVERY_LENGTH = 32_768;
const MAX_DIAGNOSTICS = 100;

function readKeys(root: MapNode, context: ParseContext): FrontMatter {
  const findPair = (...names: string[]) => root.pairs.find(({ key }) => findKeyword(key.text, names));
  const by = findPair('by');
  // Uses a temporary context, because errors in `by` are reported later with those of the other keys.
  context.by = (by && FRONT_MATTER_KEYS.by.schema.read(by.value, new ParseContext(context.text))) ?? 'person';
  const programPair = by ? undefined : findPair('run', 'agent');
  if (programPair) {
    const message = `"${programPair.key.text}" is ignored in a person step. Add "by: command" or "by: agent" to use it.`;
    context.reportWarning(programPair.key, 'ignored-key', message);
  }
  return frontMatterSchema.read(root, context) ?? EMPTY_FRONT_MATTER;
}

function readFrontMatter(
  { frontMatterSpan, isUnclosed }: FrontMatterSplit,
  context: ParseContext,
): FrontMatter {
  if (!frontMatterSpan) return EMPTY_FRONT_MATTER;
  const { text } = context;
  if (isUnclosed) {
    context.reportError(
      getLineSpan(text, frontMatterSpan.start - 1),
      'unclosed-front-matter',
      'The front matter has no closing "---" line.',
    );
  } else {
    const { root, problem } = parseTree(text, frontMatterSpan);
    if (!problem) {
      const keys = readKeys(root, context);
      checkKeyCombinations(keys, context);
      return keys;
    }
    context.reportError(problem.span, problem.code, problem.message, problem.replacement);
  }
  // Diagnostics from partially parsed YAML would be misleading, so they are discarded.
  const { values } = readKeys(
    recoverTree(text, { ...frontMatterSpan, end: Math.min(frontMatterSpan.end, MAX_RECOVERY_LENGTH) }),
    new ParseContext(text),
  );
  return { values, pairs: {} };
}

/** Drops undefined members, so that `value` equals its stored copy. */
const cloneAsJson = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

export const compareByPosition = (a: Diagnostic, b: Diagnostic): number =>
  a.line - b.line || a.column - b.column;

function parseSource(source: ParseInput, context: ParseContext): ParsedAutomation {
  const { text, diagnostics, references } = context;
  const parts = splitFrontMatter(text);
  const { values, pairs } = readFrontMatter(parts, context);
  const repository = source.personal ? values.repository : undefined;
  if (pairs.repository && !source.personal) {
    const message =
      '"repository" applies only to personal automations. To follow another repository, set it in the trigger.';
    context.reportWarning(pairs.repository.key, 'ignored-key', message);
  }
  const { instructions } = values;
  const externalBody =
    pairs.instructions && instructions !== undefined
      ? readLinkedBody(
          instructions,
          pairs.instructions.value,
          (path) => source.read(path, repository),
          context,
        )
      : undefined;
  if (externalBody && pairs.instructions && text.slice(parts.bodyStart).trim() !== '') {
    context.reportWarning(
      pairs.instructions.key,
      'ignored-body',
      `The body of this file is ignored because "instructions" is set to ${instructions}.`,
    );
  }
  const body = externalBody ?? readInlineBody(parts.bodyStart, context);
  const title = values.title?.trim().replace(/\n+/g, ' ') ?? findFirstHeading(body.body) ?? source.name;
  const header = { title, by: values.by ?? 'person', repository, triggers: values.triggers ?? [] };
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  const warnings = diagnostics.filter(({ severity }) => severity === 'warning');
  const analysis = {
    diagnostics: [...errors, ...warnings].slice(0, MAX_DIAGNOSTICS).sort(compareByPosition),
    references,
  };
  if (errors.length === 0) {
    const definition = { ...cloneAsJson(buildDefinition(values, { ...header, body: '' })), ...body };
    const answerers: ParsedAutomation['answerers'] = {};
    for (const key of ANSWERER_KEYS) {
      const pair = pairs[key];
      if (pair) answerers[key] = context.getRange(pair.value);
    }
    return { ...cloneAsJson(header), definition, answerers, ...analysis };
  }
  const yaml = text.slice(0, Math.min(parts.frontMatterSpan?.end ?? 0, MAX_RECOVERY_LENGTH));
  return { ...cloneAsJson({ ...header, triggers: recoverTriggers(yaml, header.triggers) }), ...analysis };
}

/**
 * Strips NULs and a misdecoded BOM, which is enough to recover triggers with ASCII names from a file in another
 * encoding.
 */
const extractAsciiText = (text: string): string =>
  text
    .slice(0, MAX_RECOVERY_LENGTH)
    .replaceAll('\0', '')
    .replace(/^\uFFFD+/, '');

/** Parses an automation file. Never throws: every error is returned as a diagnostic. */
export function parseAutomation(source: ParseInput): ParsedAutomation {
  const problem = source.problem ?? validateFileText(source.text);
  const context = new ParseContext(
    normalizeSourceText(problem ? extractAsciiText(source.text) : source.text),
  );
  const createUnreadableError = (cause: string): Diagnostic[] => [
    {
      ...context.getRange(getLineSpan(context.text, 0)),
      severity: 'error',
      code: 'unreadable',
      message: `The file ${cause}.`,
    },
  ];
  try {
    const parsed = parseSource(source, context);
    if (problem === undefined) return parsed;
    const { title, by, repository, triggers } = parsed;
    return {
      ...cloneAsJson({ title, by, repository, triggers }),
      diagnostics: createUnreadableError(problem),
    };
  } catch (error) {
    const diagnostics = createUnreadableError(`cannot be read: ${getErrorMessage(error)}`);
    const triggers = recoverTriggers(context.text.slice(0, MAX_RECOVERY_LENGTH), []);
    return { title: source.name, by: context.by, triggers, diagnostics };
  }
}
