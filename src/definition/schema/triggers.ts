import { Cron } from 'croner';
import { getErrorMessage } from '../../core/errors.ts';
import { normalizeName } from '../catalog.ts';
import { quoteText } from '../suggest.ts';
import type { Node } from '../syntax/tree.ts';
import { DAY_GROUPS, DAY_NAMES, type ParseResult, parseDays, parseTime, parseTimezone } from '../times.ts';
import { GITHUB_EVENT_NAMES, type Trigger } from '../types.ts';
import {
  type ParsedObject,
  createListSchema,
  createObjectSchema,
  createVariantSchema,
  requireNonEmpty,
} from './collections.ts';
import type { ParseContext } from './parse-context.ts';
import {
  automationNameSchema,
  booleanSchema,
  conditionSchema,
  createEnumSchema,
  createLiteralSchema,
  createParsedSchema,
  durationSchema,
  repositoryNameSchema,
} from './scalars.ts';
import {
  type KeyDefinition,
  type KeyDefinitions,
  type Schema,
  defineKey,
  refineSchema,
  withSourceNode,
} from './schema.ts';

function parseCron(text: string): ParseResult<string> {
  const pattern = text.replace(/\s+/g, ' ');
  const createError = (cause: string) => ({ error: `${quoteText(text)} is not a cron pattern: ${cause}.` });
  // Croner would parse a date as a one-time schedule.
  if (!/^(?:@\w+|[^\s:]+(?: [^\s:]+){4,5})$/.test(pattern)) {
    return createError('write minute, hour, day of month, month and day of week, as in "0 9 1 * *"');
  }
  try {
    return new Cron(pattern, { utcOffset: 0 }).nextRun(new Date(0))
      ? { value: pattern }
      : createError('no date matches it');
  } catch (error) {
    return createError(getErrorMessage(error).replace(/^CronPattern: |\.$/g, ''));
  }
}

const createCommaListSchema = <T>(schema: Schema<T>) =>
  requireNonEmpty(createListSchema(schema, { commas: true }));
const createTextListSchema = (name: string) => requireNonEmpty(createListSchema(createLiteralSchema(name)));
const removeDuplicates = <T>(items: T[]) => [...new Set(items)];

const conditionKey = defineKey(conditionSchema, 'Fires only when this is true.');
const repositoryKey = defineKey(
  repositoryNameSchema,
  'Looks in this repository, or in all that match a glob.',
);
const timezoneKey = defineKey(
  createParsedSchema('a time zone such as Europe/Berlin', parseTimezone),
  "The time zone. Default: this machine's.",
);
const missedKey = defineKey(
  createEnumSchema(['once', 'all', 'skip']),
  'How to handle occurrences that were missed while the runner was stopped. Default: once.',
);

/**
 * Defines a trigger schema. `build` receives the value of `primaryKey`, and is not called if that value is invalid.
 */
function defineTrigger<T, K extends KeyDefinitions>(
  name: string,
  primaryKey: KeyDefinition<T>,
  options: K,
  build: (
    value: T,
    options: ParsedObject<K>['values'] & { if?: string },
    context: ParseContext,
  ) => Trigger | Trigger[],
): [string, Schema<Trigger[]>] {
  const keys: KeyDefinitions = { [name]: primaryKey, ...options, if: conditionKey };
  const schema = refineSchema(createObjectSchema(keys), (parsedObject, _, context) => {
    const value = parsedObject.values[name] as T | undefined;
    const values = parsedObject.values as ParsedObject<K>['values'] & { if?: string };
    return value === undefined
      ? []
      : [build(value, values, context)].flat().map((trigger) => ({ ...trigger, if: values.if }));
  });
  return [name, schema];
}

function recordPredecessors(
  on: 'finished' | 'failed' | 'finished-all',
  predecessors: { value: string; node: Node }[],
  options: { repository?: string; if?: string },
  context: ParseContext,
): string[] {
  for (const { value: name, node } of predecessors) {
    const range = context.getRange(node);
    context.references.push({
      kind: 'leader',
      on,
      name,
      repository: options.repository,
      if: options.if,
      range,
    });
  }
  return [...new Map(predecessors.map(({ value }) => [normalizeName(value), value])).values()];
}

const defineCompletionTrigger = (kind: 'finished' | 'failed', description: string) =>
  defineTrigger(
    kind,
    defineKey(requireNonEmpty(createListSchema(withSourceNode(automationNameSchema))), description),
    { repository: repositoryKey },
    (predecessors, options, context) =>
      recordPredecessors(kind, predecessors, options, context).map((automation) => ({
        kind,
        automation,
        repository: options.repository,
      })),
  );

export const TRIGGER_SCHEMAS = Object.fromEntries([
  defineCompletionTrigger('finished', 'When that automation is done.'),
  defineCompletionTrigger('failed', 'When that automation fails.'),
  defineTrigger(
    'finished-all',
    defineKey(
      createCommaListSchema(withSourceNode(automationNameSchema)),
      'When all of these are done in one chain.',
    ),
    {},
    (predecessors, options, context) => ({
      kind: 'finished-all',
      automations: recordPredecessors('finished-all', predecessors, options, context),
    }),
  ),
  defineTrigger(
    'every',
    defineKey(durationSchema, 'On a fixed interval, counted from when the trigger is first loaded.'),
    { missed: missedKey },
    (ms, options) => ({
      kind: 'every',
      ms,
      missed: options.missed ?? 'once',
    }),
  ),
  defineTrigger(
    'at',
    defineKey(
      createCommaListSchema(createParsedSchema('a time of day such as "09:00"', parseTime)),
      'At these times of day.',
    ),
    {
      days: defineKey(
        createCommaListSchema(createParsedSchema('a day', parseDays, [...DAY_GROUPS.keys(), ...DAY_NAMES])),
        'On these days. Default: daily.',
      ),
      timezone: timezoneKey,
      missed: missedKey,
    },
    (times, options) => {
      const days = removeDuplicates(options.days?.flat() ?? []).sort((a, b) => a - b);
      if (times.length === 0) return [];
      return {
        kind: 'at',
        times: removeDuplicates(times).sort(),
        days: days.length === DAY_NAMES.length ? [] : days,
        timezone: options.timezone,
        missed: options.missed ?? 'once',
      };
    },
  ),
  defineTrigger(
    'cron',
    defineKey(
      createParsedSchema('a cron pattern such as "0 9 1 * *"', parseCron),
      'Whenever the clock matches this pattern.',
    ),
    { timezone: timezoneKey, missed: missedKey },
    (pattern, options) => ({
      kind: 'cron',
      pattern,
      timezone: options.timezone,
      missed: options.missed ?? 'once',
    }),
  ),
  defineTrigger(
    'webhook',
    defineKey(
      createEnumSchema(['token', 'github', 'gitlab', 'jira', 'standard']),
      "On a POST with a bearer token or that sender's signature.",
    ),
    {},
    (scheme) => ({ kind: 'webhook', scheme }),
  ),
  defineTrigger(
    'git',
    defineKey(
      createCommaListSchema(createEnumSchema(['commit', 'tag', 'checkout', 'merge'])),
      'On that event in a checkout.',
    ),
    { match: defineKey(createTextListSchema('a glob'), 'Only for branches or tags that match.') },
    (events, { match = [] }) => events.map((event) => ({ kind: 'git', event, match })),
  ),
  defineTrigger(
    'changed',
    defineKey(createTextListSchema('a glob'), 'When files that match change.'),
    {},
    (globs) => ({
      kind: 'changed',
      globs,
    }),
  ),
  defineTrigger(
    'task',
    defineKey(createTextListSchema('the name of a task'), 'When that VS Code task ends.'),
    {},
    (tasks) => tasks.map((task) => ({ kind: 'task', task })),
  ),
  defineTrigger(
    'github',
    defineKey(createCommaListSchema(createEnumSchema(GITHUB_EVENT_NAMES)), 'On that event on GitHub.'),
    {
      repository: defineKey(
        createLiteralSchema('a repository such as acme/api'),
        'Watches this repository. Default: the origin.',
      ),
      label: defineKey(createTextListSchema('a label'), 'Only with one of these labels.'),
      author: defineKey(
        createCommaListSchema(createLiteralSchema('a login')),
        'Only from one of these authors.',
      ),
      branch: defineKey(createTextListSchema('a glob'), 'Only for branches that match.'),
      workflow: defineKey(createTextListSchema('the name of a workflow'), 'Only for these workflows.'),
      drafts: defineKey(booleanSchema, 'Whether to include drafts. Default: false.'),
    },
    (events, { repository, label = [], author = [], branch = [], workflow = [], drafts = false }) =>
      events.map((event) => ({ kind: 'github', event, repository, label, author, branch, workflow, drafts })),
  ),
]);

export const triggersSchema = refineSchema(
  createListSchema(createVariantSchema('trigger', 'finished: build', TRIGGER_SCHEMAS)),
  (lists) => lists.flat(),
);
