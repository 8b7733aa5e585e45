import type { Role } from '../../definition/catalog.ts';
import type { Json } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import type { Member, PushedAutomation } from '../records.ts';
import { markAutomationRemoved } from '../runs/automation-state.ts';

export interface Membership {
  email: string;
  project: string;
  label: string;
}

/** Adds a member, and creates `project` if it does not exist. `token` is a token hash. */
export function addMember(
  work: UnitOfWork,
  { email, project, label, role, token }: Membership & { role: Role; token: string },
): void {
  if (!work.getRecord('project', project))
    work.putRecord('project', project, { label, automations: [], creators: {} });
  const member = work.getRecord('member', email);
  work.putRecord('member', email, {
    roles: { ...member?.roles, [project]: role },
    tokens: [...(member?.tokens ?? []), token],
  });
}

function requireMember(work: UnitOfWork, email: string): Member {
  const member = work.getRecord('member', email);
  if (!member) throw new AppError('not-found', `${email} is not a member.`);
  return member;
}

/** Removes a member from `project`. Removal from the last project also deletes the member's tokens. */
export function removeMember(work: UnitOfWork, { email, project, label }: Membership): void {
  const member = requireMember(work, email);
  const { [project]: role, ...roles } = member.roles;
  if (!role) throw new AppError('not-found', `${email} is not a member of ${label}.`);
  work.putRecord('member', email, Object.keys(roles).length > 0 ? { ...member, roles } : undefined);
}

export function revokeTokens(work: UnitOfWork, { email }: { email: string }): void {
  work.putRecord('member', email, { ...requireMember(work, email), tokens: [] });
}

/** Replaces a project's automations. Returns the names of the removed automations. */
export function pushAutomations(
  work: UnitOfWork,
  { project: scope, automations, by }: { project: string; automations: PushedAutomation[]; by: string },
): string[] {
  const project = work.getRecord('project', scope);
  if (!project) throw new AppError('not-found', `Project "${scope}" not found.`);
  const names = automations.map(({ name }) => name);
  const removedNames = project.automations.map(({ name }) => name).filter((name) => !names.includes(name));
  for (const name of removedNames) markAutomationRemoved(work, { automation: { scope, name } });
  const creators = { ...Object.fromEntries(names.map((name) => [name, by])), ...project.creators };
  work.putRecord('project', scope, { ...project, automations, creators });
  return removedNames;
}

export function storeSecrets(
  work: UnitOfWork,
  { change }: { change: (secrets: Json | undefined) => Json },
): void {
  work.putRecord('secrets', '', change(work.getRecord('secrets', '')));
}
