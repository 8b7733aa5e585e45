import * as z from 'zod/mini';
import type { Role } from '../../definition/catalog.ts';
import { defineMethod } from '../descriptor.ts';
import { passAuthorizedTarget, passWithoutProjectData, rejectLocalResult } from '../filters.ts';
import { name, optionalText, text } from '../params.ts';

export interface MemberInfo {
  member: string;
  projects: { id: string; label: string; role: Role; members: string[] }[];
}

export interface TeamView extends MemberInfo {
  url: string;
  /** The connection error while the server is unreachable, else null. */
  offline: string | null;
}

export interface PushResult {
  repository: string;
  pushed: string[];
  removed: string[];
}

/** `teams/*` methods manage a member's connections; they call the `team/*` methods of a server. */
export const teamMethods = {
  'teams/connect': defineMethod<TeamView>()({
    description:
      "Verifies `token` and stores it in an owner-only file. The member's projects then run on that server.",
    params: { url: name, token: name },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'teams/disconnect': defineMethod<null>()({
    description: 'Removes the saved connection to `url`.',
    params: { url: name },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'teams/list': defineMethod<TeamView[]>()({
    description: 'Lists the saved connections.',
    params: {},
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'teams/push': defineMethod<PushResult>()({
    description:
      'Publishes the automations at `cwd`. With `url` and `token`, as in CI, needs no saved connection.',
    params: { cwd: name, url: optionalText, token: optionalText },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'teams/import': defineMethod<{ runs: number; skipped: number }>()({
    description: 'Moves the history of the repository at `cwd` from the export at `path` to its team server.',
    params: { cwd: name, path: name },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'team/whoami': defineMethod<MemberInfo>()({
    description: "Returns the caller's email address, projects and roles.",
    params: {},
    team: { scope: 'all', right: 'read' },
    routing: 'local',
    filter: (info, viewer) => ({
      ...info,
      projects: info.projects.filter(({ id }) => viewer.hasProject(id)),
    }),
  }),

  'team/push': defineMethod<PushResult>()({
    description: "Replaces a project's automations, and allows their versions.",
    params: {
      scope: name,
      automations: z.array(z.object({ name, text, instructions: optionalText, named: z.record(text, text) })),
    },
    team: { scope: 'project', right: 'admin' },
    routing: 'local',
    filter: passAuthorizedTarget,
  }),

  'team/import': defineMethod<{ runs: number; skipped: number }>()({
    description: 'Imports complete chains in the format of `store/export`.',
    params: {
      scope: name,
      runs: z.array(z.unknown()),
      records: z.array(z.unknown()),
    },
    team: { scope: 'project', right: 'admin' },
    routing: 'local',
    filter: passWithoutProjectData,
  }),
};
