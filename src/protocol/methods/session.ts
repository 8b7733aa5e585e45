import * as z from 'zod/mini';
import { defineMethod } from '../descriptor.ts';
import { passWithoutProjectData, rejectLocalResult } from '../filters.ts';
import { flag, optionalText, text } from '../params.ts';
import type { Preferences, RunnerStatus } from '../views.ts';

export const sessionMethods = {
  'session/hello': defineMethod<RunnerStatus>()({
    description: 'Optional. Identifies the client and registers `folders` as checkouts.',
    params: {
      via: z.enum(['editor', 'cli', 'mcp', 'socket']),
      folders: z.optional(z.array(text)),
      /** Environment for the commands that this client starts in those checkouts. Kept in memory only. */
      environment: z.optional(z.record(text, text)),
      /** Id of the run whose process started the client. */
      insideRun: optionalText,
    },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
    updatesSession: true,
  }),

  'session/watch': defineMethod<null>()({
    description: 'Subscribes to notifications. Each `alert` goes to the most recently focused window.',
    params: { window: flag, focused: flag },
    team: { scope: 'all', right: 'read' },
    routing: 'local',
    filter: passWithoutProjectData,
    updatesSession: true,
  }),

  'runner/status': defineMethod<RunnerStatus>()({
    description: "Returns the runner's build, process id and paths.",
    params: {},
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
    skipsDueTasks: true,
  }),

  'runner/shutdown': defineMethod<{ leaving: boolean }>()({
    description:
      'Stops the runner. With `whenFree`, a runner under `serve` keeps running, and any other finishes its commands first.',
    params: { whenFree: flag },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
    skipsDueTasks: true,
  }),

  'preferences/get': defineMethod<Preferences>()({
    description: "Returns the user's preferences.",
    params: {},
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'preferences/set': defineMethod<Preferences>()({
    description: 'Updates the given preferences.',
    params: { muted: flag },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),
};
