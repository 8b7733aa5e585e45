import path from 'node:path';
import { selectCheckout } from '../../definition/graph/chain-graph.ts';
import type { ChainView, RunPage } from '../../protocol/views.ts';
import { AUTOMATIONS_DIRECTORY } from '../../workspace/paths.ts';
import type { RoutingContext } from './forward.ts';

/** Returns the user's local checkout of `project`, if any. */
export function findProjectCheckout(
  { catalogProvider, teams, client }: RoutingContext,
  project: string | undefined,
  preferredCheckouts = client.checkouts,
) {
  const repository = catalogProvider.cachedCatalog.repositories.find(
    (candidate) =>
      project !== undefined &&
      teams.findProject(candidate)?.id === project &&
      catalogProvider.cachedCatalog.getPrimaryCheckout(candidate.id),
  );
  return (
    repository &&
    catalogProvider.cachedCatalog.getCheckout(
      selectCheckout(catalogProvider.cachedCatalog, repository.id, preferredCheckouts),
    )
  );
}

export function resolveCheckoutPath(
  root: string | undefined,
  file: string | null | undefined,
): string | null {
  const localPath = root !== undefined && file ? path.join(root, file) : null;
  // `file` comes from the server, so reject paths outside `root`.
  return localPath?.startsWith(root + path.sep) ? localPath : null;
}

/** Replaces the server's relative file paths in `view` with paths in the member's checkouts. */
export const resolveChainPaths = (context: RoutingContext, view: ChainView): ChainView => ({
  ...view,
  steps: view.steps.map((step) => ({
    ...step,
    file: resolveCheckoutPath(findProjectCheckout(context, step.scope)?.path, step.file),
  })),
});

/** Returns the paths of a team run's page in the member's checkout. */
export function resolvePagePaths(context: RoutingContext, { run, paths }: RunPage): RunPage['paths'] {
  const root = findProjectCheckout(context, run.team?.projects[0])?.path;
  const body = resolveCheckoutPath(root, paths.bodyPath);
  return {
    root: root ?? null,
    base: body ? path.dirname(body) : resolveCheckoutPath(root, AUTOMATIONS_DIRECTORY),
    file: resolveCheckoutPath(root, paths.file),
  };
}
