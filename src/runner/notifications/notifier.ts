import type { Changes } from '../../core/engine/unit-of-work.ts';
import { leaseDelivery, recordDeliveryAttempt, retryDelivery } from '../../core/notifications/deliveries.ts';
import type { Delivery, Records } from '../../core/records.ts';
import { listRecords, readRecord } from '../../store/records.ts';
import { type Engine, retryOnStorageError } from '../engine/engine.ts';
import type { IdleShutdown } from '../lifecycle/idle-shutdown.ts';
import { logError } from '../logger.ts';
import { ScheduledTask } from '../scheduling/scheduled-task.ts';
import { type Secrets, isSameName } from '../secrets.ts';
import type { ClientRegistry } from '../transports/clients.ts';
import type { TriggerSource } from '../triggers/source-registry.ts';

const RETRY_DELAY_MS = 30_000;

interface NotifierDependencies {
  engine: Pick<Engine, 'database' | 'execute' | 'onCommit'>;
  clients: Pick<ClientRegistry, 'broadcast'>;
  idleShutdown: Pick<IdleShutdown, 'acquireReference'>;
  secrets: Secrets;
  /** True on a team server, whose replicas share one store. */
  isReplica: boolean;
}

/** Sends the outbox. Each endpoint has its own serial queue, so an unreachable endpoint does not block the others. */
export class Notifier implements TriggerSource {
  private readonly dependencies: NotifierDependencies;
  private readonly sendTask = new ScheduledTask('Sending notifications', () => this.enqueueDueDeliveries());
  /** Due time of each delivery that is not yet enqueued, by id. The store is authoritative. */
  private readonly dueTimes = new Map<string, number>();
  private readonly endpointQueues = new Map<string, Promise<void>>();
  private readonly shutdownController = new AbortController();
  private isLoaded = false;
  private isDraining = false;

  constructor(dependencies: NotifierDependencies) {
    this.dependencies = dependencies;
    dependencies.engine.onCommit((changes) => this.handleCommit(changes));
  }

  /** Loads the outbox left by a previous runner. */
  async sync(): Promise<void> {
    if (!this.isLoaded) await this.reload();
  }

  async reload(): Promise<void> {
    for (const { owner, value } of await this.listOutbox()) this.scheduleDelivery(owner, value.dueAt);
    this.isLoaded = true;
  }

  /** Immediately retries the pending deliveries that use the secret `name`. */
  async handleSecretChange(name: string): Promise<void> {
    for (const { owner: id } of await this.listOutbox()) {
      const delivery = await this.loadRecord('delivery', id);
      if (
        delivery?.state === 'pending' &&
        isSameName(this.dependencies.secrets.getDeliverySecretName(delivery) ?? '', name)
      )
        // Fails only if the delivery was sent in the meantime.
        await this.dependencies.engine.execute(retryDelivery, { id }).catch(() => undefined);
    }
  }

  /** Starts no more attempts. Resolves once those in progress are recorded, so that no other replica repeats them. */
  async drain(): Promise<void> {
    this.isDraining = true;
    await Promise.all(this.endpointQueues.values());
  }

  /** An aborted attempt stays in the outbox for the next runner. */
  async close(): Promise<void> {
    this.shutdownController.abort();
    await this.sendTask.close();
    await Promise.all(this.endpointQueues.values());
  }

  private listOutbox() {
    return this.dependencies.engine.database.read((session) => listRecords(session, 'outbox'));
  }

  private loadRecord<K extends 'delivery' | 'outbox'>(
    kind: K,
    owner: string,
  ): Promise<Records[K] | undefined> {
    return this.dependencies.engine.database.read((session) => readRecord(session, { kind, owner, key: '' }));
  }

  private handleCommit({ records }: Changes): void {
    const runIds = new Set<string>();
    for (const { kind, owner, value } of records) {
      if (kind === 'outbox' && value) this.scheduleDelivery(owner, (value as Records['outbox']).dueAt);
      if (kind === 'delivery' && value) runIds.add((value as Delivery).run);
    }
    if (runIds.size > 0) this.dependencies.clients.broadcast('deliveries/changed', { runs: [...runIds] });
  }

  private scheduleDelivery(id: string, dueAt: number): void {
    this.dueTimes.set(id, dueAt);
    this.sendTask.scheduleAt(dueAt);
  }

  private async enqueueDueDeliveries(): Promise<number> {
    let nextDueAt = Infinity;
    for (const [id, dueAt] of this.dueTimes) {
      if (dueAt > Date.now()) {
        nextDueAt = Math.min(nextDueAt, dueAt);
        continue;
      }
      const delivery = await this.loadRecord('delivery', id);
      this.dueTimes.delete(id);
      if (delivery)
        this.enqueueDelivery(
          this.dependencies.secrets.getDeliverySecretName(delivery) ?? delivery.target,
          id,
        );
    }
    return nextDueAt;
  }

  private enqueueDelivery(endpoint: string, id: string): void {
    const queueTail: Promise<void> = (this.endpointQueues.get(endpoint) ?? Promise.resolve())
      .then(() => this.attemptDelivery(id))
      .catch((error: unknown) => {
        logError(`Sending ${id}`, error);
        this.scheduleDelivery(id, Date.now() + RETRY_DELAY_MS);
      })
      .finally(() => this.endpointQueues.get(endpoint) === queueTail && this.endpointQueues.delete(endpoint));
    this.endpointQueues.set(endpoint, queueTail);
  }

  private async attemptDelivery(id: string): Promise<void> {
    const { signal } = this.shutdownController;
    if (signal.aborted || this.isDraining) return;
    const [outboxEntry, delivery] = await Promise.all([
      this.loadRecord('outbox', id),
      this.loadRecord('delivery', id),
    ]);
    if (!outboxEntry || !delivery) return;
    if (outboxEntry.dueAt > Date.now()) return this.scheduleDelivery(id, outboxEntry.dueAt);
    if (this.dependencies.isReplica && !(await this.dependencies.engine.execute(leaseDelivery, { id })))
      return;
    // The reference covers only this attempt. The idle timeout that follows it covers an imminent retry.
    const release = this.dependencies.idleShutdown.acquireReference('work');
    try {
      const { sendDelivery } = await import('./send-delivery.ts');
      const outcome = await sendDelivery(delivery, this.dependencies.secrets, signal);
      if (outcome.ok || !signal.aborted)
        await retryOnStorageError(
          () => this.dependencies.engine.execute(recordDeliveryAttempt, { id, ...outcome }),
          () => signal.aborted,
        );
    } finally {
      release();
    }
  }
}
