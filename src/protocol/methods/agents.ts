import * as z from 'zod/mini';
import type { AgentTask } from '../../core/run.ts';
import { defineMethod } from '../descriptor.ts';
import { filterRun, rejectLocalResult } from '../filters.ts';
import { describeSchema, fieldValues, name, optionalText, run, taskStatus, text, webUrl } from '../params.ts';
import { ADDITIVE_ANNOTATIONS, defineTool, taskListOutput } from '../tool.ts';
import type { RunView } from '../views.ts';

const AGENT_RUN_ONLY_NOTICE = 'Works only when Your Turn started you for a run.';

export const agentMethods = {
  'agent/updateTasks': defineMethod<AgentTask[]>()({
    description: "Updates or adds tasks of the caller's `insideRun`, and returns all of its tasks.",
    params: {
      tasks: z.array(
        z.object({
          id: describeSchema(z.optional(name), 'The id of the task to update. Omit it to add a task.'),
          text: describeSchema(z.optional(name), 'Required for a new task.'),
          status: z.optional(taskStatus),
          files: describeSchema(
            z.optional(z.array(name)),
            'Paths of the files that the task created or changed.',
          ),
        }),
      ),
    },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
    tool: (params) =>
      defineTool({
        name: 'update_tasks',
        title: 'Update the task list',
        description:
          "Update or add tasks in your run's task list, which a person can see. Mark a task in-progress when you start it, and done or skipped as soon as that applies. " +
          `Send only the changes. Returns the whole list, including the person's changes; pass an empty list to read it. ${AGENT_RUN_ONLY_NOTICE}`,
        annotations: { ...ADDITIVE_ANNOTATIONS, idempotentHint: true },
        input: params,
        output: { tasks: taskListOutput },
        call: async (input, { request }) => ({ tasks: await request(input) }),
      }),
  }),

  'agent/setResult': defineMethod<{ missing: string[] }>()({
    description:
      "Adds to the result of the caller's `insideRun`. `missing` lists the declared fields that have no value yet.",
    params: {
      summary: optionalText,
      fields: z.optional(fieldValues),
      links: z.optional(z.array(z.object({ title: text, url: webUrl }))),
      files: z.optional(z.array(name)),
    },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
    tool: (params) =>
      defineTool({
        name: 'set_result',
        title: 'Set the result',
        description:
          'Set the result that your run passes to the next step. Set every field that your instructions declare before you finish, or the run fails. ' +
          `Calls are cumulative, and each returns the fields that are still missing. This does not end the run. ${AGENT_RUN_ONLY_NOTICE}`,
        annotations: { ...ADDITIVE_ANNOTATIONS, idempotentHint: true },
        input: {
          fields: describeSchema(params.fields, 'The declared fields, by name.'),
          summary: describeSchema(params.summary, 'Markdown. Default: your final message.'),
          links: params.links,
          files: describeSchema(params.files, 'Paths of files that the next step should see.'),
        },
        output: { missing: z.array(text) },
        call: (input, { request }) => request(input),
      }),
  }),

  'runs/setTask': defineMethod<RunView>()({
    description: "Sets the status of an agent's task on behalf of a person.",
    params: { ...run, task: name, status: taskStatus },
    team: { scope: 'run', right: 'write' },
    routing: 'run',
    filter: filterRun,
  }),
};
