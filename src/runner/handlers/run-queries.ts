import { getRunCapabilities } from '../../core/runs/run-capabilities.ts';
import type { runQueryMethods } from '../../protocol/methods/run-queries.ts';
import type { RunnerStatus } from '../../protocol/views.ts';
import { listInbox, listRuns } from '../../store/lists.ts';
import { type LogDependencies, readLog } from '../execution/read-log.ts';
import { toRunRows, toRunView } from '../views/run-views.ts';
import { findAutomationRef, resolveSearchScopes } from './find-automation.ts';
import { findRun, getRunActor, waitForRunEnd } from './find-run.ts';
import type { Handlers } from './request-context.ts';
import { buildRunPage } from './run-page.ts';

export const DEFAULT_PAGE_SIZE = 50;

export interface RunQueryDependencies extends LogDependencies {
  status: Pick<RunnerStatus, 'home'>;
}

export const createRunQueryHandlers = (
  dependencies: RunQueryDependencies,
): Handlers<typeof runQueryMethods> => ({
  'runs/get': async (context, { id }) => toRunView(context, await findRun(context, id)),

  async 'runs/page'(context, { id }) {
    const actor = await getRunActor(context, id);
    return buildRunPage(context, dependencies.status.home, (session) =>
      context.engine.executeQuery(session, getRunCapabilities, { id, actor }),
    );
  },

  'runs/wait': async (context, { id }) =>
    toRunView(context, await waitForRunEnd(context, dependencies.changedRuns, id)),

  'runs/log': async (context, { id, offset = 0, wait = false }) =>
    readLog(
      dependencies,
      (await findRun(context, id)).id,
      offset,
      wait ? context.client.disconnectSignal : undefined,
    ),

  'runs/inbox': async (context) => toRunRows(context, await context.engine.database.read(listInbox)),

  async 'runs/list'(
    context,
    { automation, cwd, scope, chain, before, state, search, limit = DEFAULT_PAGE_SIZE },
  ) {
    const isNarrowed = automation !== undefined || chain !== undefined || (cwd ?? scope) === undefined;
    const [searchScope] = isNarrowed ? [] : await resolveSearchScopes(context, { cwd, scope });
    const filter = {
      projects: context.client.member === undefined ? undefined : context.client.checkouts,
      automation:
        automation === undefined ? undefined : await findAutomationRef(context, { automation, cwd, scope }),
      repository: searchScope?.checkout || scope !== undefined ? searchScope?.scope : undefined,
      chain: chain === undefined ? undefined : (await findRun(context, chain)).chain,
      before: before === undefined ? undefined : (await findRun(context, before)).seq,
    };
    const runs = await context.engine.database.read((session) =>
      listRuns(session, { ...filter, state, search, limit }),
    );
    return toRunRows(context, runs);
  },
});
