import { renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { writeFileSync } from 'atomically';
import { allowAutomation } from '../../core/runs/allow.ts';
import { markAutomationRemoved, setAutomationPaused } from '../../core/runs/automation-state.ts';
import { getRepositoryLabel, toIsoString } from '../../core/runs/expression-context.ts';
import { previewRun } from '../../core/runs/run-capabilities.ts';
import { type AutomationFile, PERSONAL, getAutomationKey } from '../../definition/catalog.ts';
import { renameReferences } from '../../definition/editing/index.ts';
import type { automationMethods } from '../../protocol/methods/automations.ts';
import type { AutomationView, RunnerStatus } from '../../protocol/views.ts';
import type { Session } from '../../store/database.ts';
import { countOpenRuns, listNamesWithRuns, listRuns } from '../../store/lists.ts';
import { renameHistory } from '../../store/mutations.ts';
import { listRecords } from '../../store/records.ts';
import { requireUnusedAutomationPath } from '../../workspace/automation-files.ts';
import {
  describeAutomation,
  describeRepositories,
  listDisplayedCheckouts,
} from '../../workspace/overview.ts';
import type { Scheduler } from '../triggers/schedule/scheduler.ts';
import type { SourceRegistry } from '../triggers/source-registry.ts';
import { toRunRow, toRunRows } from '../views/run-views.ts';
import { getAutomationTrustRequest, isUnallowed } from '../views/trust-requests.ts';
import { findAutomation, openCheckouts, resolveSearchScopes } from './find-automation.ts';
import { type Handlers, type RequestContext, getCheckoutActor, getRequestOrigin } from './request-context.ts';
import { buildRunPage } from './run-page.ts';

export interface AutomationDependencies {
  status: Pick<RunnerStatus, 'home'>;
  sources: Pick<SourceRegistry, 'listNotices' | 'refresh'>;
  schedules: Pick<Scheduler, 'getNextOccurrence'>;
  runDueTasks(): Promise<void>;
}

/** Builds the views of `entries`, and of the deleted automations in `historyScopes`. */
function buildAutomationViews(
  context: RequestContext,
  { sources, schedules }: AutomationDependencies,
  entries: AutomationFile[],
  historyScopes: string[] = [],
): Promise<AutomationView[]> {
  const catalog = context.catalogProvider.cachedCatalog;
  return context.engine.database.read(async (session) => {
    const openCounts = new Map(
      (await countOpenRuns(session)).map((row) => [getAutomationKey(row), row.count]),
    );
    const pausedKeys = new Set(
      (await listRecords(session, 'automation')).flatMap(({ owner, value }) => (value.paused ? owner : [])),
    );
    const unallowed = await Promise.all(
      entries.map(async (entry) => !catalog.team && isUnallowed(session, entry)),
    );
    const views = entries.map((entry, index): AutomationView => {
      const view = describeAutomation(catalog, entry, getCheckoutActor(context, entry.checkout).name);
      const isPaused = pausedKeys.has(getAutomationKey(entry));
      const state = isPaused && entry.definition ? 'paused' : view.state;
      return {
        ...view,
        state,
        unallowed: unallowed[index] ?? false,
        notices: sources.listNotices(entry),
        openRuns: openCounts.get(getAutomationKey(entry)) ?? 0,
        nextTick: isPaused ? null : toIsoString(schedules.getNextOccurrence(getAutomationKey(entry))),
      };
    });
    const existingKeys = new Set(entries.map(getAutomationKey));
    for (const scope of historyScopes) {
      for (const name of await listNamesWithRuns(session, scope)) {
        const key = getAutomationKey({ scope, name });
        if (existingKeys.has(key)) continue;
        const emptyFields = {
          file: null,
          triggers: [],
          triggerKinds: [],
          inputs: [],
          problems: [],
          needsOthers: null,
          notices: [],
          unallowed: false,
          nextTick: null,
        };
        views.push({
          name,
          scope,
          repository: getRepositoryLabel(catalog, scope),
          title: name,
          by: 'person',
          state: 'deleted',
          openRuns: openCounts.get(key) ?? 0,
          ...emptyFields,
        });
      }
    }
    return views;
  });
}

export const createAutomationHandlers = (
  dependencies: AutomationDependencies,
): Handlers<typeof automationMethods> => ({
  async 'automations/list'(context, { folders: directories = [], all }) {
    const checkoutIds = await openCheckouts(context, directories);
    await dependencies.runDueTasks();
    const catalog = context.catalogProvider.cachedCatalog;
    const checkouts = listDisplayedCheckouts(catalog, checkoutIds).filter(
      ({ id }) => all || checkoutIds.includes(id),
    );
    const entries = [...checkouts.flatMap((checkout) => checkout.entries), ...catalog.personal];
    return buildAutomationViews(
      context,
      dependencies,
      entries,
      all ? [...describeRepositories(catalog, checkoutIds).map(({ id }) => id), PERSONAL] : [],
    );
  },

  async 'automations/pause'(context, { paused, ...selector }) {
    const automation = await findAutomation(context, selector);
    await context.engine.execute(setAutomationPaused, {
      automation,
      paused,
      actor: getCheckoutActor(context, automation.checkout),
    });
    return (await buildAutomationViews(context, dependencies, [automation]))[0] as AutomationView;
  },

  async 'automations/rename'(context, { to, ...selector }) {
    const { catalogProvider, engine } = context;
    const automation = await findAutomation(context, selector);
    const name = to.normalize('NFC');
    if (name === automation.name) return { file: automation.path, updated: [] };
    const file = requireUnusedAutomationPath(path.dirname(automation.path), name, automation.path);
    const edits = renameReferences(catalogProvider.cachedCatalog, automation, name);
    const getUpdatedPath = (entry: AutomationFile): string => (entry === automation ? file : entry.path);
    // Rename the files inside the transaction, so that no command sees different names on disk and in the store.
    let isMoved = false;
    try {
      const renameFilesAndHistory = async (session: Session): Promise<void> => {
        await renameHistory(session, automation, name);
        if (!isMoved) renameSync(automation.path, file);
        isMoved = true;
        for (const { entry, text } of edits) writeFileSync(getUpdatedPath(entry), text);
        catalogProvider.invalidateCache();
      };
      await engine.execute(markAutomationRemoved, { automation }, { beforeCommand: renameFilesAndHistory });
    } catch (error) {
      if (isMoved) for (const { entry } of edits) writeFileSync(getUpdatedPath(entry), entry.text);
      if (isMoved) renameSync(file, automation.path);
      throw error;
    }
    // A source that synchronized before the commit may have found no cursor under the new name.
    await dependencies.sources.refresh();
    return { file, updated: edits.map(({ entry }) => getUpdatedPath(entry)) };
  },

  async 'automations/renamed'({ engine, catalogProvider }, { scope, from, to }) {
    const automation = { scope, name: from };
    catalogProvider.invalidateCache();
    if (from !== to)
      await engine.execute(
        markAutomationRemoved,
        { automation },
        { beforeCommand: (session) => renameHistory(session, automation, to) },
      );
    return null;
  },

  async 'automations/delete'(context, { keepFile, ...selector }) {
    const automation = await findAutomation(context, selector);
    await context.engine.execute(markAutomationRemoved, { automation });
    if (!keepFile) rmSync(automation.path, { force: true });
    context.catalogProvider.invalidateCache();
    return { file: automation.path };
  },

  async 'automations/preview'(context, selector) {
    const { engine, catalogProvider } = context;
    const entry = await findAutomation(context, selector);
    const [lastRun] = await engine.database.read((session) =>
      listRuns(session, { automation: entry, limit: 1 }),
    );
    const command = { entry, actor: getCheckoutActor(context, entry.checkout), like: lastRun?.id };
    return {
      page: await buildRunPage(context, dependencies.status.home, (session) =>
        engine.executeQuery(session, previewRun, command),
      ),
      like: lastRun ? toRunRow(catalogProvider.cachedCatalog, lastRun) : null,
    };
  },

  async 'automations/unallowed'(context, { automation, ...location }) {
    const { engine, catalogProvider } = context;
    const entries =
      automation === undefined
        ? (await resolveSearchScopes(context, location)).flatMap(
            ({ checkout }) => catalogProvider.getCatalog().getCheckout(checkout)?.entries ?? [],
          )
        : [await findAutomation(context, { automation, ...location })];
    const trustRequests = await engine.database.read((session) =>
      Promise.all(entries.map((entry) => getAutomationTrustRequest(session, entry))),
    );
    return trustRequests.filter((trustRequest) => trustRequest !== undefined);
  },

  async 'automations/allow'(context, { version, ...selector }) {
    const entry = await findAutomation(context, selector);
    const command = { entry, version, actor: getCheckoutActor(context, entry.checkout) };
    return toRunRows(
      context,
      await context.engine.execute(allowAutomation, command, { origin: getRequestOrigin(context) }),
    );
  },
});
