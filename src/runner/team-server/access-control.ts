import type { UnitOfWork } from '../../core/engine/unit-of-work.ts';
import { AppError } from '../../core/errors.ts';
import { canRerun } from '../../core/runs/rerun-step.ts';
import { canManage, getAnswerDenialReason, getRole } from '../../core/team/permissions.ts';
import { isSameUser } from '../../definition/assignees.ts';
import { type Catalog, type Role, normalizeName } from '../../definition/catalog.ts';
import { isReviewStep } from '../../definition/step-kinds.ts';
import type { Right, TargetParams, TeamAccess } from '../../protocol/descriptor.ts';
import type { ResponseFilter, Viewer } from '../../protocol/filters.ts';
import { type Method, type Params, getDescriptor } from '../../protocol/methods.ts';
import { omitLocalPaths } from '../../protocol/params.ts';
import type { RunRow } from '../../protocol/views.ts';
import { findRun } from '../handlers/find-run.ts';
import type { RequestContext } from '../handlers/request-context.ts';

/** The rights of each role. A method's descriptor names the right that it requires. */
const ROLE_RIGHTS: Record<Role, Right[]> = {
  member: ['read', 'write'],
  admin: ['read', 'write', 'admin'],
};

/**
 * Permissions that cannot be derived from a `RunRow`: they depend on `self-approval` and on the runs that a failure
 * started.
 */
const PERMISSION_CHECKS = {
  mayAnswer(unitOfWork, { id, name }) {
    const run = unitOfWork.getRun(id);
    const definition = unitOfWork.getDefinition(run);
    return (
      definition !== undefined && getAnswerDenialReason(unitOfWork, run, definition, { name }) === undefined
    );
  },
  mayRerun: (unitOfWork, { id, name }) => canRerun(unitOfWork, unitOfWork.getRun(id), { name }),
} satisfies Record<string, (unitOfWork: UnitOfWork, query: { id: string; name: string }) => boolean>;

type Permission = keyof typeof PERMISSION_CHECKS;

/** Authorizes one member's requests to a team server and filters the responses. */
export class MemberAccess implements Viewer {
  private readonly catalog: Catalog;
  private readonly member: string;
  private readonly projects: string[];
  /** Permission checks queued by `addPermissions` and resolved by `filterResponse`. */
  private readonly pendingChecks: {
    id: string;
    team: Record<Permission, boolean>;
    permission: Permission;
  }[] = [];

  constructor(catalog: Catalog, member: string) {
    this.catalog = catalog;
    this.member = member;
    this.projects = catalog.repositories.map(({ id }) => id).filter((id) => this.hasRight(id, 'read'));
  }

  /** Restricts `params` to the member's projects as the descriptor of `method` says, or throws. */
  async authorizeRequest<M extends Method>(
    context: RequestContext,
    method: M,
    params: Params<M>,
  ): Promise<Params<M>> {
    const { team } = getDescriptor(method);
    if (team === 'local-only')
      throw new AppError('forbidden', `Method ${method} is not available on a team server.`);
    context.client.checkouts = this.projects;
    const target = await this.authorizeTarget(context, method, team, params as TargetParams);
    return Object.assign(omitLocalPaths(params), team.overrides, target);
  }

  /** Applies `filter` to `result`, then resolves the permissions that need a query. */
  async filterResponse<Result>(
    { engine }: RequestContext,
    filter: ResponseFilter<Result>,
    result: Result,
  ): Promise<Result> {
    const filtered = filter(result, this);
    await Promise.all(
      this.pendingChecks.map(async ({ id, team, permission }) => {
        const query = { id, name: this.member };
        team[permission] = await engine.database.read((session) =>
          engine.executeQuery(session, PERMISSION_CHECKS[permission], query),
        );
      }),
    );
    return filtered;
  }

  hasProject(id: string): boolean {
    return this.projects.includes(id);
  }

  hasProjectLabel(label: string | null): boolean {
    return this.projects.some((id) => this.catalog.getRepository(id)?.label === label);
  }

  canRead({ team }: RunRow): boolean {
    return team?.projects.every((id) => this.projects.includes(id)) === true;
  }

  getAssignment({ holder, assignees }: RunRow): 'yours' | 'anyones' | 'others' {
    if (holder === null && assignees.length === 0) return 'anyones';
    return this.includesMember(holder === null ? assignees : [holder]) ? 'yours' : 'others';
  }

  addPermissions<Row extends RunRow>(row: Row): Row {
    const { id, scope, automation: name, assignees } = row;
    const projects = row.team?.projects ?? [];
    const step = { scope, name, repository: projects[0] };
    const mayStop = canManage({ catalog: this.catalog }, step, { name: this.member });
    const mayAnswer = row.state === 'waiting' && (assignees.length === 0 || this.includesMember(assignees));
    const team = { projects, whose: this.getAssignment(row), mayStop, mayAnswer, mayRerun: mayStop };
    if (mayAnswer && isReviewStep(row)) this.pendingChecks.push({ id, team, permission: 'mayAnswer' });
    if (!mayStop && row.state === 'failed') this.pendingChecks.push({ id, team, permission: 'mayRerun' });
    return { ...row, team };
  }

  /** Returns the parameters that identify the authorized run or project by its full id. */
  private async authorizeTarget(
    context: RequestContext,
    method: Method,
    { scope, right }: TeamAccess,
    params: TargetParams,
  ): Promise<TargetParams> {
    switch (scope) {
      case 'all':
        return {};
      case 'run':
        return this.authorizeRun(context, method, right, params);
      case 'project':
        return this.authorizeProject(method, right, params);
      case 'run-or-project':
        return params.id === undefined
          ? this.authorizeProject(method, right, params)
          : this.authorizeRun(context, method, right, params);
      case 'project-or-all':
        return (params.scope ?? params.automation) === undefined
          ? {}
          : this.authorizeProject(method, right, params);
    }
  }

  private async authorizeRun(
    context: RequestContext,
    method: Method,
    right: Right,
    { id }: TargetParams,
  ): Promise<TargetParams> {
    if (id === undefined) throw new AppError('invalid', `${method}: id is required on a team server.`);
    context.run = await findRun(context, id);
    this.requireRight(method, right, context.run.repository);
    return { id: context.run.id, scope: undefined, automation: undefined };
  }

  private authorizeProject(method: Method, right: Right, { scope }: TargetParams): TargetParams {
    if (scope === undefined)
      throw new AppError(
        'invalid',
        `${method}: scope is required and must name a project, such as "acme/api".`,
      );
    const project = this.projects.find(
      (id) =>
        id === scope || normalizeName(this.catalog.getRepository(id)?.label ?? '') === normalizeName(scope),
    );
    if (project === undefined)
      throw new AppError('not-found', `Project "${scope}" not found among your projects.`);
    this.requireRight(method, right, project);
    return { scope: project };
  }

  private hasRight(project: string | null, right: Right): boolean {
    const role = getRole(this.catalog, project, this.member);
    return role !== undefined && ROLE_RIGHTS[role].includes(right);
  }

  private requireRight(method: Method, right: Right, project: string | null): void {
    if (this.hasRight(project, right)) return;
    const roles = Object.entries(ROLE_RIGHTS).flatMap(([role, rights]) =>
      rights.includes(right) ? role : [],
    );
    const label = this.catalog.getRepository(project)?.label;
    throw new AppError(
      'forbidden',
      `${method} requires the ${roles.join(' or ')} role in project "${label}".`,
    );
  }

  private includesMember(names: string[]): boolean {
    return names.some((name) => isSameUser(name, this.member));
  }
}
