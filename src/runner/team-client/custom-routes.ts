import type { Method, MethodRoutedBy, Reply } from '../../protocol/methods.ts';
import { getTeamRunChanges, openTeamRunWorktree } from './branches.ts';
import { resolveChainPaths, resolvePagePaths } from './checkouts.ts';
import { readDraft, saveTeamDraft } from './drafts.ts';
import {
  type RoutedRequest,
  isNotFoundError,
  routeByProject,
  routeByRun,
  sendToProject,
  sendToRunServer,
} from './forward.ts';
import { mergeInsights, mergeRuns } from './merge-history.ts';
import { mergeAutomations, mergeInboxes, mergeRepositories } from './merge-lists.ts';

export type Route<M extends Method> = (request: RoutedRequest<M>) => Promise<Reply<M>>;

/** The route of each method whose descriptor has `routing: 'custom'`. */
export const CUSTOM_ROUTES: { [M in MethodRoutedBy<'custom'>]: Route<M> } = {
  'runs/inbox': mergeInboxes,
  'runs/list': mergeRuns,
  'insights/get': mergeInsights,
  'repositories/list': mergeRepositories,
  'automations/list': mergeAutomations,

  'runs/page': (request) =>
    routeByRun(request, request.params.id, async () => {
      const page = await sendToRunServer(request, request.method, request.params);
      const draft = (await readDraft(request, page.run.id)) ?? null;
      return { ...page, paths: resolvePagePaths(request, page), draft };
    }),

  'chains/get'(request) {
    const { method, params } = request;
    return params.id === undefined
      ? routeByProject(request, params, async (project) =>
          resolveChainPaths(request, await sendToProject(request, project)),
        )
      : routeByRun(request, params.id, async () =>
          resolveChainPaths(request, await sendToRunServer(request, method, params)),
        );
  },

  'attachments/get': (request) =>
    request
      .handleLocally(request.params)
      .catch((error: unknown) =>
        isNotFoundError(error)
          ? sendToRunServer(request, request.method, request.params)
          : Promise.reject(error),
      ),

  // These act on the member's machine, and use the server at most to read the run.
  'drafts/save': (request) => routeByRun(request, request.params.id, () => saveTeamDraft(request)),
  'runs/worktree': (request) =>
    routeByRun(request, request.params.id, () => openTeamRunWorktree(request, request.params.id)),
  'runs/changes'(request) {
    const { id, sinceLastRound = false } = request.params;
    return routeByRun(request, id, () => getTeamRunChanges(request, id, sinceLastRound));
  },
};
