import * as z from 'zod/mini';
import { STATES } from '../../core/run.ts';
import { defineMethod } from '../descriptor.ts';
import {
  type Viewer,
  filterByProject,
  filterRows,
  filterRun,
  passAuthorizedTarget,
  redactChainStatus,
} from '../filters.ts';
import { describeSchema, flag, optionalAutomation, optionalText, run, text } from '../params.ts';
import { READ_ONLY_ANNOTATIONS, defineTool, runOutput, runRowOutput } from '../tool.ts';
import type { LogSlice, RunPage, RunRow, RunView } from '../views.ts';

function filterRunPage(page: RunPage, viewer: Viewer): RunPage {
  const chain = filterRows(page.chain, viewer);
  return {
    ...page,
    run: filterRun(page.run, viewer),
    chain,
    started: filterRows(page.started, viewer),
    next: page.next.filter(({ repository }) => viewer.hasProjectLabel(repository)),
    standing:
      chain.length === page.chain.length
        ? { ...page.standing, blocked: filterByProject(page.standing.blocked, viewer) }
        : redactChainStatus(page.standing),
    paths: { root: null, base: null, file: page.paths.file, bodyPath: page.paths.bodyPath },
  };
}

export const runQueryMethods = {
  'runs/get': defineMethod<RunView>()({
    description: 'Returns a run with its input and result.',
    params: run,
    team: { scope: 'run', right: 'read' },
    routing: 'run',
    filter: filterRun,
  }),

  'runs/page': defineMethod<RunPage>()({
    description: "Returns a run with its form, the caller's actions, its chain and its timeline.",
    params: run,
    team: { scope: 'run', right: 'read' },
    routing: 'custom',
    filter: filterRunPage,
    tool: (params) =>
      defineTool({
        name: 'get_run',
        title: 'Read a run',
        description:
          "Read a run's current state and result, and the runs that it started. Does not wait. For your own asks, use get_answer.",
        annotations: READ_ONLY_ANNOTATIONS,
        input: { id: describeSchema(params.id, "A run's id.") },
        output: { ...runOutput, instructions: text, started: z.array(z.object(runRowOutput)) },
        async call(input, { request }) {
          const page = await request(input);
          return { ...page.run, started: page.started };
        },
      }),
  }),

  'runs/wait': defineMethod<RunView>()({
    description: 'Responds when the run ends.',
    params: run,
    team: { scope: 'run', right: 'read' },
    routing: 'run',
    filter: filterRun,
    longPoll: true,
  }),

  'runs/log': defineMethod<LogSlice>()({
    description:
      "Returns process output from byte `offset`. With `wait`, blocks until more output or the run's end.",
    params: {
      ...run,
      offset: z.optional(z.int().check(z.nonnegative())),
      wait: flag,
    },
    team: { scope: 'run', right: 'read' },
    routing: 'run',
    filter: passAuthorizedTarget,
    longPoll: ({ wait }: { wait?: boolean }) => wait !== false,
  }),

  'runs/inbox': defineMethod<RunRow[]>()({
    description: 'Lists the runs in the inbox, oldest first.',
    params: {},
    team: { scope: 'all', right: 'read' },
    routing: 'custom',
    filter: filterRows,
  }),

  'runs/list': defineMethod<RunRow[]>()({
    description:
      "Lists runs older than run `before`, newest first. With `cwd`, only that repository's and personal runs.",
    params: {
      ...optionalAutomation,
      state: z.optional(z.enum(STATES)),
      chain: optionalText,
      search: optionalText,
      before: optionalText,
      limit: z.optional(z.int().check(z.positive())),
    },
    team: { scope: 'project-or-all', right: 'read' },
    routing: 'custom',
    filter: filterRows,
  }),
};
