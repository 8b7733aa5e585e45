import * as z from 'zod/mini';
import { defineMethod } from '../descriptor.ts';
import { type Viewer, filterByProject, filterRows, redactChainStatus } from '../filters.ts';
import { name, optionalAutomation } from '../params.ts';
import type { ChainView, Insight } from '../views.ts';

function filterChain(view: ChainView, viewer: Viewer): ChainView {
  const steps = filterByProject(view.steps, viewer).map((step) => ({
    ...step,
    runs: filterRows(step.runs, viewer),
  }));
  const keys = new Set(steps.map(({ key }) => key));
  return {
    ...view,
    standing:
      view.standing && steps.length < view.steps.length ? redactChainStatus(view.standing) : view.standing,
    steps,
    edges: view.edges.filter(({ from, to }) => keys.has(from) && keys.has(to)),
  };
}

export const chainMethods = {
  'chains/get': defineMethod<ChainView>()({
    description:
      'Returns the chain of run `id`, else the steps connected to `automation`, else all steps at `cwd`.',
    params: {
      ...optionalAutomation,
      id: z.optional(name),
    },
    team: { scope: 'run-or-project', right: 'read' },
    routing: 'custom',
    filter: filterChain,
  }),

  'insights/get': defineMethod<Insight[]>()({
    description:
      'Returns run statistics by automation. Covers the repository at `cwd` or `scope` and personal automations; with neither, all repositories.',
    params: {
      ...optionalAutomation,
      days: z.optional(z.number().check(z.positive())),
    },
    team: { scope: 'project-or-all', right: 'read' },
    routing: 'custom',
    filter: filterByProject,
  }),
};
