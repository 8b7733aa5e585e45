import * as z from 'zod/mini';
import type { Delivery } from '../../core/records.ts';
import { defineMethod } from '../descriptor.ts';
import { passAuthorizedTarget, rejectLocalResult } from '../filters.ts';
import { automation, flag, name, optionalText } from '../params.ts';

export interface WebhookView {
  url: string;
  secret: string;
  scheme: string;
  /** True if `yourturn serve` keeps the listener running when no window is open. */
  serving: boolean;
}

export interface DeliveryView extends Pick<
  Delivery,
  'id' | 'run' | 'automation' | 'channel' | 'event' | 'state'
> {
  /** The recipient, with secrets redacted. */
  target: string;
  createdAt: string;
  nextAttemptAt: string | null;
  attempts: { at: string; ok: boolean; detail: string }[];
}

/** Methods for incoming webhooks, outgoing notifications and their secrets. */
export const hookMethods = {
  'webhooks/get': defineMethod<WebhookView>()({
    description:
      "Returns a webhook's URL and secret. `rotate` replaces the secret with a new one; `secret` sets a given one. The URL does not change.",
    params: { ...automation, rotate: flag, secret: optionalText },
    team: { scope: 'project', right: 'admin' },
    routing: 'project',
    filter: passAuthorizedTarget,
  }),

  'deliveries/list': defineMethod<DeliveryView[]>()({
    description: 'Lists the deliveries of run `id`, or of all runs, newest first.',
    params: {
      id: z.optional(name),
      limit: z.optional(z.int().check(z.positive())),
    },
    team: { scope: 'run', right: 'read' },
    routing: 'run',
    filter: passAuthorizedTarget,
  }),

  'deliveries/retry': defineMethod<null>()({
    description: 'Sends a failed delivery again.',
    params: { delivery: name },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'secrets/list': defineMethod<string[]>()({
    description: 'Lists secret names, without values.',
    params: {},
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'secrets/set': defineMethod<null>()({
    description: 'Sets a secret. Omit `value` to remove the secret.',
    params: { name, value: optionalText },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'secrets/signing': defineMethod<{ secret: string }>()({
    description: 'Returns the secret that signs outgoing webhooks.',
    params: { rotate: flag },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),
};
