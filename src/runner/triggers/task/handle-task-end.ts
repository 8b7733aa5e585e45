import type { Run } from '../../../core/run.ts';
import { normalizeName } from '../../../definition/catalog.ts';
import type { Params } from '../../../protocol/methods.ts';
import type { RunnerStatus } from '../../../protocol/views.ts';
import { findProjectRoot } from '../../../workspace/paths.ts';
import type { CatalogProvider } from '../../catalog-provider.ts';
import type { SourceRegistry } from '../source-registry.ts';
import { getEventLocation, listSubscriptions } from '../subscriptions.ts';

export interface TaskTriggerDependencies {
  status: Pick<RunnerStatus, 'home'>;
  catalogProvider: Pick<CatalogProvider, 'getCatalog'>;
  sources: Pick<SourceRegistry, 'ingestEvents'>;
}

/** Starts the automations whose `task` trigger matches a VS Code task that has ended. */
export async function handleTaskEnd(
  { status, catalogProvider, sources }: TaskTriggerDependencies,
  { cwd, labels, exitCode }: Params<'events/task'>,
): Promise<Run[]> {
  const catalog = catalogProvider.getCatalog();
  const root = findProjectRoot(cwd);
  const taskNames = labels.map(normalizeName);
  const exitDescription = exitCode === null ? 'was terminated' : `exited with ${exitCode}`;
  const runs: Run[] = [];
  for (const { entry, checkout, triggers: allTriggers } of listSubscriptions('task', catalog, status.home)) {
    const triggers = allTriggers.filter(({ task }) => taskNames.includes(normalizeName(task)));
    const task = triggers[0]?.task;
    if (checkout.path !== root || task === undefined) continue;
    const title = `Task ${task} ${exitDescription}`;
    const event = { task, exitCode, title, ...getEventLocation(catalog, checkout) };
    const results = await sources.ingestEvents({
      entry,
      checkout: checkout.id,
      events: [{ triggers, event, detail: title }],
    });
    runs.push(...results.flatMap((result) => ('run' in result ? result.run : [])));
  }
  return runs;
}
