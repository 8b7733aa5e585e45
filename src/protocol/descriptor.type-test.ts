// Type tests, run by `npm run types`: each `@ts-expect-error` fails the build if its descriptor starts to compile.
// Nothing imports this file.
import * as z from 'zod/mini';
import { defineMethod } from './descriptor.ts';
import { filterRows, filterRun } from './filters.ts';
import { run } from './params.ts';
import type { RunView } from './views.ts';

const defineRunMethod = defineMethod<RunView>();
const unfiltered = {
  description: 'Returns a run.',
  params: run,
  team: { scope: 'run', right: 'read' },
  routing: 'run',
} as const;
const valid = { ...unfiltered, filter: filterRun };

defineRunMethod(valid);

// @ts-expect-error The response filter is mandatory.
defineRunMethod(unfiltered);

// @ts-expect-error A local-only method needs one too.
defineRunMethod({ ...unfiltered, team: 'local-only' });

// @ts-expect-error The filter must accept the result's type.
defineRunMethod({ ...valid, filter: filterRows });

// @ts-expect-error The `project` scope needs a `scope` parameter.
defineRunMethod({ ...valid, team: { scope: 'project', right: 'read' } });

// @ts-expect-error The `all` scope names no project in which to check a stronger right.
defineRunMethod({ ...valid, team: { scope: 'all', right: 'admin' } });

// @ts-expect-error Routing by project needs a `scope` parameter.
defineRunMethod({ ...valid, routing: 'project' });

// @ts-expect-error Access control reads `id` as a string.
defineRunMethod({ ...valid, params: { id: z.number() } });
