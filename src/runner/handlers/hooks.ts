import { retryDelivery } from '../../core/notifications/deliveries.ts';
import type { Delivery } from '../../core/records.ts';
import { toIsoString } from '../../core/runs/expression-context.ts';
import type { DeliveryView, hookMethods } from '../../protocol/methods/hooks.ts';
import type { Session } from '../../store/database.ts';
import { listLastRecords, readRecord } from '../../store/records.ts';
import type { Notifier } from '../notifications/notifier.ts';
import { formatRedactedTarget } from '../notifications/targets.ts';
import type { Secrets } from '../secrets.ts';
import type { WebhookSource } from '../triggers/webhook/webhook-source.ts';
import { findAutomation } from './find-automation.ts';
import { findRun } from './find-run.ts';
import type { Handlers } from './request-context.ts';

export interface HookDependencies {
  webhooks: Pick<WebhookSource, 'describeWebhook'>;
  secrets: Pick<Secrets, 'listNames' | 'set' | 'remove' | 'ensureSigningSecret'>;
  notifier: Pick<Notifier, 'handleSecretChange'>;
}

const DEFAULT_LIMIT = 50;

async function toDeliveryView(session: Session, delivery: Delivery): Promise<DeliveryView> {
  const { id, run, automation, channel, event, state, createdAt, attempts } = delivery;
  const outboxRecord = await readRecord(session, { kind: 'outbox', owner: id, key: '' });
  return {
    id,
    run,
    automation,
    channel,
    event,
    state,
    target: formatRedactedTarget(delivery),
    createdAt: new Date(createdAt).toISOString(),
    nextAttemptAt: toIsoString(outboxRecord?.dueAt ?? null),
    attempts: attempts.map((attempt) => ({ ...attempt, at: new Date(attempt.at).toISOString() })),
  };
}

export const createHookHandlers = (dependencies: HookDependencies): Handlers<typeof hookMethods> => ({
  'webhooks/get': async (context, { rotate, secret, ...selector }) =>
    dependencies.webhooks.describeWebhook(await findAutomation(context, selector), {
      rotate,
      secret,
    }),

  async 'deliveries/list'(context, { id, limit = DEFAULT_LIMIT }) {
    const run = id === undefined ? undefined : await findRun(context, id);
    return context.engine.database.read(async (session) => {
      const readDelivery = (owner: string) => readRecord(session, { kind: 'delivery', owner, key: '' });
      const deliveries = run
        ? await Promise.all(run.deliveries.slice(-limit).toReversed().map(readDelivery))
        : (await listLastRecords(session, 'delivery', limit)).map(({ value }) => value);
      return Promise.all(
        deliveries
          .filter((delivery) => delivery !== undefined)
          .map((delivery) => toDeliveryView(session, delivery)),
      );
    });
  },

  async 'deliveries/retry'(context, { delivery }) {
    await context.engine.execute(retryDelivery, { id: delivery });
    return null;
  },

  'secrets/list': () => dependencies.secrets.listNames(),

  async 'secrets/set'(_, { name, value }) {
    const { secrets, notifier } = dependencies;
    if (value === undefined) await secrets.remove(name);
    else await notifier.handleSecretChange(await secrets.set(name, value));
    return null;
  },

  'secrets/signing': async (_, { rotate }) => ({
    secret: await dependencies.secrets.ensureSigningSecret(rotate),
  }),
});
