import { defineMethod } from '../descriptor.ts';
import { rejectLocalResult } from '../filters.ts';
import { flag, run } from '../params.ts';
import type { BranchChanges } from '../views.ts';

export const branchMethods = {
  'runs/changes': defineMethod<BranchChanges | null>()({
    description:
      "Returns the changes on the run's input branch, or else its output branch. Null if it has neither.",
    params: { ...run, sinceLastRound: flag },
    team: 'local-only',
    routing: 'custom',
    filter: rejectLocalResult,
  }),

  'runs/worktree': defineMethod<{ path: string }>()({
    description: "Returns a directory with the run's branch checked out, creating a worktree if necessary.",
    params: run,
    team: 'local-only',
    routing: 'custom',
    filter: rejectLocalResult,
  }),
};
