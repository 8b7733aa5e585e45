import { isHttpUrl } from '../fields.ts';
import type { NotificationRule } from '../types.ts';
import { createListSchema, createObjectSchema, createVariantSchema, requireNonEmpty } from './collections.ts';
import { createConvertedSchema, createEnumSchema } from './scalars.ts';
import { type Schema, defineKey, refineSchema } from './schema.ts';

const urlSchema = createConvertedSchema('an http(s) URL or secret:NAME', (text) => {
  const secret = /^secret: ?([\w.-]+)$/i.exec(text)?.[1];
  if (secret !== undefined) return `secret:${secret}`;
  return isHttpUrl(text) ? text : undefined;
});

const emailSchema = createConvertedSchema('an email address', (text) =>
  /^[^\s@<>,;]+@[^\s@<>,;]+$/.test(text) ? text : undefined,
);

const eventsSchema = requireNonEmpty(
  createListSchema(createEnumSchema(['waiting', 'overdue', 'done', 'failed', 'stopped', 'rejected']), {
    commas: true,
  }),
);

function createChannelSchema(
  channel: NotificationRule['channel'],
  targetsSchema: Schema<string[]>,
  description: string,
): Schema<NotificationRule[]> {
  const keys = {
    [channel]: defineKey(requireNonEmpty(targetsSchema), description),
    on: defineKey(eventsSchema, 'The events that send a notification. Default: done and failed.'),
  };
  return refineSchema(createObjectSchema(keys), ({ values }) => {
    const on = [...new Set<NotificationRule['on'][number]>(values.on ?? ['done', 'failed'])];
    return (values[channel] ?? []).map((target) => ({ channel, target, on }));
  });
}

export const notifySchema = refineSchema(
  createListSchema(
    createVariantSchema('notification', 'slack: secret:TEAM_CHANNEL', {
      webhook: createChannelSchema('webhook', createListSchema(urlSchema), 'Posts signed JSON to this URL.'),
      slack: createChannelSchema(
        'slack',
        createListSchema(urlSchema),
        'Posts a message to this Slack webhook.',
      ),
      email: createChannelSchema(
        'email',
        createListSchema(emailSchema, { commas: true }),
        'Sends an email to this address.',
      ),
    }),
  ),
  (lists) => lists.flat(),
);
