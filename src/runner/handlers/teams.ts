import { readFileSync } from 'node:fs';
import path from 'node:path';
import { AppError } from '../../core/errors.ts';
import type { PushedAutomation } from '../../core/records.ts';
import { getInvalidFileReason } from '../../core/runs/start-run.ts';
import { pushAutomations } from '../../core/team/projects.ts';
import { type Repository, matchesRepository, normalizeName } from '../../definition/catalog.ts';
import { validateAutomationName } from '../../definition/names.ts';
import type { teamMethods } from '../../protocol/methods/teams.ts';
import type { RunnerStatus } from '../../protocol/views.ts';
import { deleteRuns } from '../../store/archive.ts';
import { readCatalog } from '../../workspace/overview.ts';
import { findMatchingProject } from '../../workspace/team-connections.ts';
import { readArchive } from '../archive/read-archive.ts';
import type { TeamConnections, TeamProject } from '../team-client/team-connections.ts';
import {
  type ImportBatch,
  type ImportDependencies,
  assertExportIsCurrent,
  importBatch,
  splitIntoBatches,
} from '../team-server/history-import.ts';
import { parsePushedAutomation } from '../team-server/project-catalog-provider.ts';
import type { Handlers, RequestContext } from './request-context.ts';

export interface TeamDependencies extends ImportDependencies {
  status: Pick<RunnerStatus, 'home'>;
  teams: Pick<TeamConnections, 'servers' | 'connect' | 'connectTemporarily' | 'disconnect' | 'findProject'>;
  runDueTasks(): Promise<void>;
}

/** Reads the repository at `cwd` and its automations from disk. */
function readProject(
  home: string,
  cwd: string,
): { repository: Repository; readAutomations: () => PushedAutomation[] } {
  const { catalog, clientCheckoutIds: checkoutIds } = readCatalog(home, [cwd]);
  const checkout = catalog.getCheckout(checkoutIds[0] ?? null);
  const repository = catalog.getRepository(checkout?.repository ?? null);
  if (!checkout || !repository) throw new AppError('not-found', `${cwd} is not in a repository.`);
  const readAutomations = (): PushedAutomation[] =>
    checkout.entries.map((entry) => {
      const { name, text, named, definition } = entry;
      if (!definition) throw new AppError('invalid', `Nothing was pushed. ${getInvalidFileReason(entry)}`);
      return {
        name,
        text,
        named,
        instructions:
          definition.bodyPath && readFileSync(path.join(checkout.path, definition.bodyPath), 'utf8'),
      };
    });
  return { repository, readAutomations };
}

function requireTeamProject(project: TeamProject | undefined, { label }: Repository): TeamProject {
  if (!project)
    throw new AppError(
      'not-found',
      `Project ${label} not found on a connected team server. Connect first, or ask an admin to add you.`,
    );
  return project;
}

function requireMember({ client }: RequestContext): string {
  if (client.member === undefined)
    throw new AppError('invalid', 'This method is available only to members of a team server.');
  return client.member;
}

export const createTeamHandlers = (dependencies: TeamDependencies): Handlers<typeof teamMethods> => ({
  'teams/connect': async (_, { url, token }) => (await dependencies.teams.connect(url, token)).view,

  'teams/disconnect'(_, { url }) {
    dependencies.teams.disconnect(url);
    return null;
  },

  'teams/list': () => dependencies.teams.servers.map(({ view }) => view),

  async 'teams/push'(context, { cwd, url, token = '' }) {
    const { teams } = dependencies;
    if (context.client.insideRun !== undefined)
      throw new AppError(
        'forbidden',
        'Cannot push from inside a run, because a push also allows the published versions.',
      );
    const { repository, readAutomations } = readProject(dependencies.status.home, cwd);
    const temporaryConnection = url === undefined ? undefined : await teams.connectTemporarily(url, token);
    try {
      const remoteProject = findMatchingProject(temporaryConnection?.saved.projects ?? [], repository);
      const { server, id } = requireTeamProject(
        temporaryConnection
          ? remoteProject && { ...remoteProject, server: temporaryConnection }
          : teams.findProject(repository),
        repository,
      );
      return await server.call('team/push', { scope: id, automations: readAutomations() }, context.client);
    } finally {
      temporaryConnection?.close();
    }
  },

  async 'teams/import'(context, { cwd, path: file }) {
    const { repository } = readProject(dependencies.status.home, cwd);
    const { server, id, label } = requireTeamProject(dependencies.teams.findProject(repository), repository);
    const archive = await readArchive(dependencies.status.home, file);
    const exportedRepository = archive.known.repositories.find((candidate) =>
      matchesRepository(candidate, label),
    );
    if (!exportedRepository) throw new AppError('not-found', `${file} contains no history for ${label}.`);
    const total = { runs: 0, skipped: 0 };
    const { database } = context.engine;
    const batches = [...splitIntoBatches(archive as unknown as ImportBatch, exportedRepository.id)];
    await database.read((session) =>
      assertExportIsCurrent(
        session,
        batches.flatMap((batch) => batch.runs),
      ),
    );
    for (const batch of batches) {
      const { runs, skipped } = await server.call('team/import', { scope: id, ...batch }, context.client);
      // Delete the local copies, which would otherwise accept answers that never reach the server.
      await database.write((session) =>
        deleteRuns(
          session,
          batch.runs.map((run) => run.id),
        ),
      );
      context.clients.broadcast('runs/changed', { runs: [], chains: [] });
      Object.assign(total, { runs: total.runs + runs, skipped: total.skipped + skipped });
    }
    return total;
  },

  'team/whoami'(context) {
    const member = requireMember(context);
    const { repositories, team } = context.catalogProvider.cachedCatalog;
    const projects = repositories.flatMap(({ id, label }) => {
      const roles = team?.roles.get(id);
      const role = roles?.get(member);
      return roles && role ? { id, label, role, members: [...roles.keys()].toSorted() } : [];
    });
    return { member, projects: projects.toSorted((a, b) => a.label.localeCompare(b.label)) };
  },

  async 'team/push'(context, { scope, automations }) {
    const names = automations.map(({ name }) => name);
    if (new Set(names.map(normalizeName)).size < names.length)
      throw new AppError('invalid', 'Nothing was pushed: two automations have the same name.');
    for (const pushed of automations) {
      const entry = parsePushedAutomation(scope, pushed);
      const problem =
        validateAutomationName(pushed.name) ?? (entry.definition ? undefined : getInvalidFileReason(entry));
      if (problem !== undefined) throw new AppError('invalid', `Nothing was pushed. ${problem}`);
    }
    const removed = await context.engine.execute(pushAutomations, {
      project: scope,
      automations,
      by: requireMember(context),
    });
    await dependencies.runDueTasks();
    return {
      repository: context.catalogProvider.cachedCatalog.getRepository(scope)?.label ?? scope,
      pushed: names,
      removed,
    };
  },

  async 'team/import'(context, { scope, ...batch }) {
    requireMember(context);
    return importBatch(dependencies, scope, batch);
  },
});
