import * as z from 'zod/mini';
import { defineMethod } from '../descriptor.ts';
import { rejectLocalResult } from '../filters.ts';
import { optionalText, text } from '../params.ts';
import type { RepositoryView } from '../views.ts';

export const repositoryMethods = {
  'repositories/list': defineMethod<RepositoryView[]>()({
    description: 'Lists the repositories, or the projects of a member.',
    params: { folders: z.optional(z.array(text)) },
    team: { scope: 'all', right: 'read' },
    routing: 'custom',
    filter: (repositories, viewer) =>
      repositories
        .filter(({ id }) => viewer.hasProject(id))
        .map((repository) => ({ ...repository, path: null })),
  }),

  'repositories/forget': defineMethod<{ forgotten: string[] }>()({
    description:
      "Disables a checkout's triggers and keeps its history. `repository` selects all checkouts of that id.",
    params: {
      cwd: optionalText,
      repository: optionalText,
    },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),
};
