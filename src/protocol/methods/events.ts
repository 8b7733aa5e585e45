import * as z from 'zod/mini';
import { defineMethod } from '../descriptor.ts';
import { rejectLocalResult } from '../filters.ts';
import { name, optionalText } from '../params.ts';
import type { RunRow } from '../views.ts';

/** Events that only an editor can report to the runner. */
export const eventMethods = {
  'events/task': defineMethod<RunRow[]>()({
    description:
      'Reports that a VS Code task ended in `cwd`. `labels` are its names, such as "npm: build" and "build".',
    params: {
      cwd: name,
      labels: z.array(name),
      exitCode: z.nullable(z.int()),
    },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'github/signIn': defineMethod<null>()({
    description: "Sets the window's GitHub token, which is kept in memory only. Omit `token` to sign out.",
    params: { token: optionalText },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),
};
