import * as z from 'zod/mini';
import { defineMethod } from '../descriptor.ts';
import { filterByProject, passAuthorizedTarget, rejectLocalResult } from '../filters.ts';
import { automation, flag, name, optionalAutomation, optionalText, text } from '../params.ts';
import { READ_ONLY_ANNOTATIONS, defineTool } from '../tool.ts';
import type { AutomationView, RunPage, RunRow, TrustRequest } from '../views.ts';

export const automationMethods = {
  'automations/list': defineMethod<AutomationView[]>()({
    description:
      "Lists automations in `folders` and personal ones. `all` adds other repositories' and deleted ones. A team server always lists all.",
    params: { folders: z.optional(z.array(text)), all: flag },
    team: { scope: 'all', right: 'read', overrides: { all: true } },
    routing: 'custom',
    // Omits `problems`, whose suggestions may name other projects' automations. `check` reports them in a checkout.
    filter: (views, viewer) => filterByProject(views, viewer).map((view) => ({ ...view, problems: [] })),
    tool: (_params) =>
      defineTool({
        name: 'list_automations',
        title: 'List automations',
        description:
          "List the automations of this repository and the user's personal automations, each with its kind (person, reviewer, command or agent), its triggers, and the inputs that start_automation requires.",
        annotations: READ_ONLY_ANNOTATIONS,
        input: {},
        output: {
          automations: z.array(
            z.object({
              name: text,
              title: text,
              by: text,
              state: text,
              personal: z.boolean(),
              triggers: z.array(text),
              inputs: z.array(z.unknown()),
              openRuns: z.number(),
            }),
          ),
        },
        async call(_, { request, root }) {
          const views = await request({ folders: [root] });
          return { automations: views.map((view) => ({ ...view, personal: view.scope === 'personal' })) };
        },
      }),
  }),

  'automations/pause': defineMethod<AutomationView>()({
    description: "Pauses or resumes an automation's triggers.",
    params: { ...automation, paused: z.boolean() },
    team: { scope: 'project', right: 'write' },
    routing: 'project',
    filter: passAuthorizedTarget,
  }),

  'automations/rename': defineMethod<{ file: string; updated: string[] }>()({
    description: 'Renames the file, rewrites the files that refer to it, and keeps the history.',
    params: { ...automation, to: name },
    team: 'local-only',
    routing: 'local-project',
    filter: rejectLocalResult,
  }),

  'automations/renamed': defineMethod<null>()({
    description: 'Moves the history to the new name after an editor has renamed the file.',
    params: { scope: name, from: name, to: name },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'automations/delete': defineMethod<{ file: string }>()({
    description:
      'Deletes the file, unless `keepFile` leaves that to the caller. Open runs can still be answered.',
    params: { ...automation, keepFile: flag },
    team: 'local-only',
    routing: 'local-project',
    filter: rejectLocalResult,
  }),

  'automations/preview': defineMethod<{ page: RunPage; like: RunRow | null }>()({
    description:
      'Previews the run page of the current file with the input of the last run, `like`. Stores nothing.',
    params: automation,
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'automations/unallowed': defineMethod<TrustRequest[]>()({
    description:
      'Describes the current version of `automation`, or of all at `cwd`, if it is not yet allowed.',
    params: optionalAutomation,
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'automations/allow': defineMethod<RunRow[]>()({
    description:
      'Allows the current version to run. Fails if `version` is not the current version. Returns the released runs.',
    params: { ...automation, version: optionalText },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),
};
