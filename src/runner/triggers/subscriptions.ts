import {
  type AutomationFile,
  type Catalog,
  type Checkout,
  PERSONAL,
  getAutomationKey,
  matchesRepository,
} from '../../definition/catalog.ts';
import type { Trigger } from '../../definition/types.ts';
import { getWorktreesDirectory, isPathInside } from '../../workspace/paths.ts';

export type TriggerByKind<K extends Trigger['kind']> = Extract<Trigger, { kind: K }>;

export type WebhookTrigger = TriggerByKind<'webhook'>;

/** An automation that listens for one kind of event in one checkout. */
export interface Subscription<K extends Trigger['kind']> {
  entry: AutomationFile;
  checkout: Checkout;
  triggers: TriggerByKind<K>[];
}

export const getTriggers = <K extends Trigger['kind']>(entry: AutomationFile, kind: K): TriggerByKind<K>[] =>
  entry.definition
    ? entry.triggers.filter((trigger): trigger is TriggerByKind<K> => trigger.kind === kind)
    : [];

/**
 * A checkout's subscribers are its own automations, and the personal automations whose `repository` matches it or is
 * unset.
 */
export function listSubscriptions<K extends Trigger['kind']>(
  kind: K,
  catalog: Catalog,
  home: string,
): Subscription<K>[] {
  return catalog.checkouts
    .filter((checkout) => checkout.exists && !isPathInside(getWorktreesDirectory(home), checkout.path))
    .flatMap((checkout) => {
      const repository = catalog.getRepository(checkout.repository);
      return [...checkout.entries, ...catalog.personal]
        .map((entry) => ({ entry, checkout, triggers: getTriggers(entry, kind) }))
        .filter(({ triggers }) => triggers.length > 0)
        .filter(
          ({ entry: { scope, repository: pattern } }) =>
            scope !== PERSONAL ||
            pattern === undefined ||
            (repository !== undefined && matchesRepository(repository, pattern)),
        );
    });
}

/** Returns the event fields that identify `checkout`, for an automation that subscribes to several. */
export const getEventLocation = (catalog: Catalog, checkout: Checkout) => ({
  repository: catalog.getRepository(checkout.repository)?.label ?? null,
  folder: checkout.path,
});

/**
 * Returns a predicate that is true if an automation's file is invalid or its checkout is missing. Such an automation
 * keeps its cursors and catches up later.
 */
export function createUnavailablePredicate(catalog: Catalog): (key: string) => boolean {
  const entries = [...catalog.checkouts.flatMap((checkout) => checkout.entries), ...catalog.personal];
  const invalidKeys = new Set(entries.filter((entry) => !entry.definition).map(getAutomationKey));
  const missingRepositories = new Set(
    catalog.checkouts.map(({ repository }) => repository).filter((id) => !catalog.getPrimaryCheckout(id)),
  );
  return (key) => invalidKeys.has(key) || missingRepositories.has(key.slice(0, key.indexOf('/')));
}
