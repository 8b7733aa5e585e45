import type { Routing } from '../../protocol/descriptor.ts';
import { type Method, type MethodRoutedBy, type Reply, getDescriptor } from '../../protocol/methods.ts';
import { CUSTOM_ROUTES, type Route } from './custom-routes.ts';
import { answerTeamRun } from './drafts.ts';
import { type RoutedRequest, refuseTeamProject, routeByProject, routeByRun } from './forward.ts';

/** The implementation of each `routing` option, typed against the methods that declare it. */
const ROUTES: { [Option in Routing]: Route<MethodRoutedBy<Option>> } = {
  local: ({ handleLocally, params }) => handleLocally(params),
  run: (request) => routeByRun(request, request.params.id),
  answer: (request) => routeByRun(request, request.params.id, () => answerTeamRun(request)),
  project: (request) => routeByProject(request, request.params),
  'local-project': (request) => refuseTeamProject(request, request.params),
  custom: <M extends MethodRoutedBy<'custom'>>(request: RoutedRequest<M>) =>
    CUSTOM_ROUTES[request.method](request),
};

/** Forwards a request to the team server that owns its target, or else handles it locally. Transparent to clients. */
export function routeRequest<M extends Method>(request: RoutedRequest<M>): Promise<Reply<M>> {
  // The compiler cannot tell that `M` is among the methods that its own descriptor's route accepts.
  const route = ROUTES[getDescriptor(request.method).routing] as unknown as Route<M>;
  return route(request);
}
