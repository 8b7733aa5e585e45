import { normalizeName } from '../catalog.ts';
import { toBoolean, toNumber } from '../fields.ts';
import { isReviewStep } from '../step-kinds.ts';
import type { AutoAnswer, Deadline, Definition } from '../types.ts';
import { createListSchema, createObjectSchema } from './collections.ts';
import {
  booleanSchema,
  createConvertedSchema,
  createEnumSchema,
  createIntegerSchema,
  createLiteralSchema,
  createStepNameSchema,
  durationSchema,
} from './scalars.ts';
import { type Schema, createUnionSchema, defineKey, refineSchema } from './schema.ts';

export const DEFAULT_REVIEW_DEADLINE: Deadline = { afterMs: 86_400_000, action: 'wait' };
export const DEFAULT_SEND_BACK = { limit: 3 };
const DEFAULT_AUTO_ANSWER: AutoAnswer = { after: 5, window: 20, corrections: 0.1, sample: 10 };

export const deadlineSchema = createUnionSchema(
  refineSchema(durationSchema, (afterMs): Deadline => ({ afterMs, action: 'wait' })),
  refineSchema(
    createObjectSchema({
      after: defineKey(durationSchema, 'How long a run may wait.'),
      // oxlint-disable-next-line unicorn/no-thenable -- `then` is a front-matter key, never a function.
      then: defineKey(
        createEnumSchema(['wait', 'proceed', 'send-back', 'reject']),
        'The action to take at the deadline. Default: wait.',
      ),
      escalate: defineKey(createLiteralSchema('a person'), 'The user to notify when the run is overdue.'),
    }),
    ({ values, pairs }, node, context): Deadline => {
      if (!pairs.after && !isReviewStep(context)) {
        context.reportError(node, 'missing-key', 'A deadline requires "after", for example after: 24h.');
      }
      return {
        afterMs: values.after ?? DEFAULT_REVIEW_DEADLINE.afterMs,
        action: values.then ?? 'wait',
        escalate: values.escalate,
      };
    },
  ),
);

const sendBackTargetSchema = createStepNameSchema('send-back');

const booleanOrTargetSchema: Schema<Definition['sendBack']> = {
  descriptor: { type: 'either', alternatives: [booleanSchema.descriptor, sendBackTargetSchema.descriptor] },
  read(node, context) {
    const isEnabled = node.type === 'text' ? toBoolean(node.text.trim()) : undefined;
    return isEnabled === undefined
      ? { ...DEFAULT_SEND_BACK, to: sendBackTargetSchema.read(node, context) }
      : isEnabled && DEFAULT_SEND_BACK;
  },
};

export const sendBackSchema = createUnionSchema(
  booleanOrTargetSchema,
  refineSchema(
    createObjectSchema({
      to: defineKey(sendBackTargetSchema, 'The earlier step that work is sent back to by default.'),
      limit: defineKey(
        createIntegerSchema(0),
        'The maximum number of send-backs to one step in a chain. Default: 3.',
      ),
    }),
    ({ values }) => ({ to: values.to, limit: values.limit ?? DEFAULT_SEND_BACK.limit }),
  ),
);

const destinationSchema = createUnionSchema(
  refineSchema(createStepNameSchema('destination'), (to) => ({ label: to, to })),
  refineSchema(
    createObjectSchema({
      label: defineKey(createLiteralSchema(), 'The label of the choice. Default: the step name.'),
      to: defineKey(createStepNameSchema('destination'), 'The later step that it starts.'),
    }),
    ({ values: { label, to }, pairs }, node, context) => {
      if (!pairs.to)
        context.reportError(node, 'missing-key', 'A destination requires "to", the step that it starts.');
      return to === undefined ? undefined : { label: label ?? to, to };
    },
  ),
);

export const destinationsSchema = refineSchema(
  createListSchema(destinationSchema, { commas: true }),
  (list, node, context) => {
    const itemCount = node.type === 'list' ? node.items.length : list.length;
    if (itemCount === 1 || itemCount > 5)
      context.reportError(node, 'invalid-value', `A review must have 2 to 5 destinations, not ${itemCount}.`);
    const hasDuplicates = (property: 'label' | 'to') =>
      new Set(list.map((item) => normalizeName(item[property]))).size < list.length;
    if (hasDuplicates('label') || hasDuplicates('to')) {
      context.reportError(node, 'invalid-value', 'Each destination must have a unique label and step.');
    }
    return list;
  },
);

const ratioSchema = createConvertedSchema('a ratio from 0 to 1, or a percentage', (text) => {
  const value = (toNumber(text.replace(/ ?%$/, '')) ?? NaN) / (text.endsWith('%') ? 100 : 1);
  return value >= 0 && value <= 1 ? value : undefined;
});

export const autoAnswerSchema = createUnionSchema(
  refineSchema(booleanSchema, (isEnabled) => (isEnabled ? DEFAULT_AUTO_ANSWER : undefined)),
  refineSchema(
    createObjectSchema({
      after: defineKey(createIntegerSchema(1), 'The number of manual answers required first. Default: 5.'),
      window: defineKey(createIntegerSchema(1), 'The number of recent answers to consider. Default: 20.'),
      corrections: defineKey(
        ratioSchema,
        'The maximum ratio of corrections among those answers. Default: 0.1.',
      ),
      sample: defineKey(
        createIntegerSchema(1),
        'One in this many runs is still reviewed manually. Default: 10.',
      ),
    }),
    ({ values }): AutoAnswer => ({ ...DEFAULT_AUTO_ANSWER, ...values }),
  ),
);
