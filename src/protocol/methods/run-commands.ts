import * as z from 'zod/mini';
import { defineMethod } from '../descriptor.ts';
import { filterRows, filterRun } from '../filters.ts';
import { automation, describeSchema, fieldValues, flag, name, optionalText, run } from '../params.ts';
import { defineTool, runOutput } from '../tool.ts';
import type { RunRow, RunView } from '../views.ts';

export const runCommandMethods = {
  'runs/start': defineMethod<RunView>()({
    description: 'Starts a run of `automation`.',
    params: {
      ...automation,
      context: optionalText,
      inputs: z.optional(fieldValues),
    },
    team: { scope: 'project', right: 'write' },
    routing: 'project',
    filter: filterRun,
    tool: (params) =>
      defineTool({
        name: 'start_automation',
        title: 'Start an automation',
        description:
          'Start a new run of an automation from list_automations. Returns the run immediately; poll it with get_run. Each call starts another run. ' +
          'A run that is "waiting" or "held" needs a person, and you cannot answer or allow it.',
        // The started automation can run any command that the user has allowed.
        annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
        input: {
          name: params.automation,
          context: describeSchema(params.context, 'A note for the person or agent that performs the step.'),
          inputs: describeSchema(params.inputs, "The automation's inputs, by name."),
          personal: describeSchema(
            flag,
            'Select the personal automation when the repository has one with the same name.',
          ),
        },
        output: runOutput,
        call: ({ name: automationName, personal, ...input }, { request, root }) =>
          request({
            ...input,
            automation: automationName,
            ...(personal ? { scope: 'personal' } : { cwd: root }),
          }),
      }),
  }),

  'runs/stop': defineMethod<RunView>()({
    description: "Stops a run. `all` stops the automation's other open runs too.",
    params: { ...run, reason: optionalText, all: flag, pause: flag },
    team: { scope: 'run', right: 'write' },
    routing: 'run',
    filter: filterRun,
  }),

  'runs/rerun': defineMethod<RunView>()({
    description: 'Starts a new run that supersedes this one.',
    params: run,
    team: { scope: 'run', right: 'write' },
    routing: 'run',
    filter: filterRun,
  }),

  'runs/previewRerun': defineMethod<RunRow[]>()({
    description: 'Lists the later runs that a rerun would supersede. Fails if the rerun would fail.',
    params: run,
    team: { scope: 'run', right: 'read' },
    routing: 'run',
    filter: filterRows,
  }),

  'runs/snooze': defineMethod<RunView>()({
    description: 'Snoozes a run for `forMs`. Omit `forMs` to end the snooze.',
    params: { ...run, forMs: z.optional(z.number().check(z.positive())) },
    team: { scope: 'run', right: 'write' },
    routing: 'run',
    filter: filterRun,
  }),

  'runs/allow': defineMethod<RunView>()({
    description: "Allows the run's version, which releases the held run or its held notifications.",
    params: run,
    team: { scope: 'run', right: 'write' },
    routing: 'run',
    filter: filterRun,
  }),

  'runs/dismiss': defineMethod<RunView>()({
    description: 'Removes a failed run from the inbox.',
    params: run,
    team: { scope: 'run', right: 'write' },
    routing: 'run',
    filter: filterRun,
  }),

  'runs/claim': defineMethod<RunView>()({
    description: 'Claims a run for the caller. With `release`, releases the claim instead.',
    params: { ...run, release: flag },
    team: { scope: 'run', right: 'write' },
    routing: 'run',
    filter: filterRun,
  }),

  'runs/handOver': defineMethod<RunView>()({
    description: 'Hands a run over to member `to`.',
    params: { ...run, to: name, note: optionalText },
    team: { scope: 'run', right: 'write' },
    routing: 'run',
    filter: filterRun,
  }),
};
