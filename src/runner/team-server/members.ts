import { randomBytes } from 'node:crypto';
import { AppError } from '../../core/errors.ts';
import { type Membership, addMember, removeMember, revokeTokens } from '../../core/team/projects.ts';
import { Catalog, type Role } from '../../definition/catalog.ts';
import { migrateDatabase } from '../../store/migrations.ts';
import { PostgresDatabase } from '../../store/postgres.ts';
import { listRecords } from '../../store/records.ts';
import { getOriginLabel, normalizeRemoteUrl } from '../../workspace/git.ts';
import { Engine } from '../engine/engine.ts';
import { getProjectId, hashToken } from './project-catalog-provider.ts';

export interface MemberView {
  email: string;
  repository: string;
  role: Role;
}

function parseRepositoryLabel(repository: string): string {
  const label =
    getOriginLabel(normalizeRemoteUrl(repository.trim(), '/')) ?? repository.trim().replace(/\.git$/, '');
  if (!/^[^\s/*?{}[\]!]+(\/[^\s/*?{}[\]!]+)?$/.test(label))
    throw new AppError('invalid', `Invalid repository "${repository}". Use the format owner/name.`);
  return label;
}

function parseMembership(email: string, repository: string): Membership {
  if (!/^[^\s@<>,]+@[^\s@<>,]+$/.test(email.trim()))
    throw new AppError('invalid', `"${email}" is not an email address.`);
  const label = parseRepositoryLabel(repository);
  return { email: email.trim().toLowerCase(), project: getProjectId(label), label };
}

/**
 * Manages members directly in the database, so database access is the only authorization. Replicas are notified
 * immediately.
 */
export class MemberAdmin {
  private readonly engine: Engine;

  private constructor(database: PostgresDatabase) {
    this.engine = new Engine(database, () => new Catalog([], [], []));
  }

  static async withDatabase<T>(url: string, task: (members: MemberAdmin) => Promise<T>): Promise<T> {
    const database = new PostgresDatabase(url);
    try {
      await migrateDatabase(database);
      return await task(new MemberAdmin(database));
    } finally {
      await database.close();
    }
  }

  /** Adds a member and returns a new token. Only its hash is stored, so it cannot be retrieved later. */
  async add(email: string, repository: string, role: Role): Promise<MemberView & { token: string }> {
    const newMembership = parseMembership(email, repository);
    const token = `yt_${randomBytes(32).toString('base64url')}`;
    await this.engine.execute(addMember, { ...newMembership, role, token: hashToken(token) });
    return { email: newMembership.email, repository: newMembership.label, role, token };
  }

  remove(email: string, repository: string): Promise<void> {
    return this.engine.execute(removeMember, parseMembership(email, repository));
  }

  revokeTokens(email: string): Promise<void> {
    return this.engine.execute(revokeTokens, { email: email.trim().toLowerCase() });
  }

  async list(repository?: string): Promise<MemberView[]> {
    const [projects, members] = await this.engine.database.read((session) =>
      Promise.all([listRecords(session, 'project'), listRecords(session, 'member')]),
    );
    const selectedProjects = projects.filter(
      ({ owner }) => repository === undefined || owner === getProjectId(parseRepositoryLabel(repository)),
    );
    const views = selectedProjects.flatMap(({ owner: id, value: { label } }) =>
      members.flatMap(({ owner: email, value: { roles } }) =>
        roles[id] ? { email, repository: label, role: roles[id] } : [],
      ),
    );
    return views.toSorted((a, b) => `${a.repository} ${a.email}`.localeCompare(`${b.repository} ${b.email}`));
  }
}
