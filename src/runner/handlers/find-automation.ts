import { AppError } from '../../core/errors.ts';
import type { Actor } from '../../core/run.ts';
import { type AutomationFile, type AutomationRef, PERSONAL } from '../../definition/catalog.ts';
import { selectCheckout } from '../../definition/graph/chain-graph.ts';
import { findClosestMatch } from '../../definition/suggest.ts';
import { listRuns } from '../../store/lists.ts';
import { type RequestContext, getCheckoutActor } from './request-context.ts';

export interface AutomationSelector {
  automation: string;
  cwd?: string;
  scope?: string;
}

/** Registers the checkouts that contain `directories` and returns their ids. */
export async function openCheckouts(context: RequestContext, directories: string[]): Promise<string[]> {
  const checkouts = await Promise.all(
    directories.map((directory) => context.catalogProvider.openCheckout(directory)),
  );
  return checkouts.flatMap((checkout) => checkout?.id ?? []);
}

/** Returns the scopes to search for an automation name, in order. The personal scope has a null `checkout`. */
export async function resolveSearchScopes(
  context: RequestContext,
  { cwd, scope }: Omit<AutomationSelector, 'automation'>,
): Promise<{ scope: string; checkout: string | null }[]> {
  const cwdCheckout = cwd === undefined ? undefined : await context.catalogProvider.openCheckout(cwd);
  const personal = { scope: PERSONAL, checkout: null };
  if (scope === undefined)
    return cwdCheckout ? [{ scope: cwdCheckout.repository, checkout: cwdCheckout.id }, personal] : [personal];
  if (scope === PERSONAL) return [personal];
  const checkout = selectCheckout(context.catalogProvider.getCatalog(), scope, [
    cwdCheckout?.id ?? null,
    ...context.client.checkouts,
  ]);
  return [{ scope, checkout: checkout ?? 'gone' }];
}

function createAutomationNotFoundError(
  context: RequestContext,
  name: string,
  searchScopes: { checkout: string | null }[],
): AppError {
  const catalog = context.catalogProvider.cachedCatalog;
  const entries = searchScopes.flatMap(({ checkout }) => catalog.listEntries(checkout));
  const suggestion = findClosestMatch(
    name,
    entries.map((entry) => entry.name),
  );
  return new AppError(
    'not-found',
    `Automation "${name}" not found.${suggestion === undefined ? '' : ` Did you mean "${suggestion}"?`}`,
  );
}

export async function findAutomation(
  context: RequestContext,
  selector: AutomationSelector,
): Promise<AutomationFile> {
  const searchScopes = await resolveSearchScopes(context, selector);
  const catalog = context.catalogProvider.getCatalog();
  const [entry] = searchScopes.flatMap(
    ({ checkout }) => catalog.findEntry(checkout, selector.automation) ?? [],
  );
  if (!entry) throw createAutomationNotFoundError(context, selector.automation, searchScopes);
  return entry;
}

/** Finds an existing automation, or a deleted one that still has runs. */
export async function findAutomationRef(
  context: RequestContext,
  selector: AutomationSelector,
): Promise<AutomationRef> {
  const searchScopes = await resolveSearchScopes(context, selector);
  for (const { scope, checkout } of searchScopes) {
    const automation = context.catalogProvider.cachedCatalog.findEntry(checkout, selector.automation);
    if (automation) return automation;
    const deletedRef = { scope, name: selector.automation.normalize('NFC') };
    const runs = await context.engine.database.read((session) =>
      listRuns(session, { automation: deletedRef, limit: 1 }),
    );
    if (runs.length > 0) return deletedRef;
  }
  throw createAutomationNotFoundError(context, selector.automation, searchScopes);
}

/** Resolves `selector` to an automation, the checkout to run it in, and the caller's identity in that checkout. */
export async function resolveStartParams(
  context: RequestContext,
  selector: AutomationSelector,
): Promise<{ entry: AutomationFile; checkout: string | null; actor: Actor }> {
  const { catalogProvider } = context;
  const entry = await findAutomation(context, selector);
  const cwdCheckouts = await openCheckouts(context, selector.cwd === undefined ? [] : [selector.cwd]);
  const repository = catalogProvider.cachedCatalog.getEntryRepository(entry)?.id ?? null;
  const checkout = selectCheckout(catalogProvider.cachedCatalog, repository, [
    entry.checkout,
    ...cwdCheckouts,
    ...context.client.checkouts,
  ]);
  return { entry, checkout, actor: getCheckoutActor(context, checkout ?? cwdCheckouts[0] ?? null) };
}
