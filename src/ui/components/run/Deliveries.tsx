import type { DeliveryView } from '../../../protocol/methods/hooks.ts';
import { useController } from '../../controller-client.ts';
import { Button, Section, Time } from '../controls.tsx';
import { StateLabel, toSentenceCase } from './common.tsx';

const RUN_STATE_BY_DELIVERY_STATE = {
  held: 'held',
  pending: 'queued',
  sent: 'done',
  failed: 'failed',
} as const;

function Delivery({ delivery }: { delivery: DeliveryView }) {
  const controller = useController();
  const { id, channel, target, event, state, attempts, nextAttemptAt } = delivery;
  const canRetry = state === 'failed' || (state === 'pending' && attempts.length > 0);
  return (
    <li>
      <StateLabel state={RUN_STATE_BY_DELIVERY_STATE[state]} label={toSentenceCase(state)} />
      <div>
        {toSentenceCase(channel)} to {target} <span class="muted">· when {event}</span>
        {attempts.map(({ at, detail }, index) => (
          <div key={index} class="muted">
            <Time at={at} /> · {detail}
          </div>
        ))}
        {canRetry && (
          <div class="muted">
            {nextAttemptAt && (
              <>
                Next attempt <Time at={nextAttemptAt} /> ·{' '}
              </>
            )}
            <Button kind="link" onClick={() => controller.send('retryDelivery', { id })}>
              Retry Now
            </Button>
          </div>
        )}
      </div>
    </li>
  );
}

export function Deliveries({ deliveries }: { deliveries: DeliveryView[] }) {
  if (deliveries.length === 0) return null;
  return (
    <Section title="Notifications">
      <ol class="rows">
        {deliveries.toReversed().map((delivery) => (
          <Delivery key={delivery.id} delivery={delivery} />
        ))}
      </ol>
    </Section>
  );
}
