import type { Actor } from '../core/run.ts';

interface AssignedRun {
  assignees: string[];
  holder: string | null;
  team?: { whose?: string };
}

/** Formats the assignees of a waiting team run for the current member. */
export function formatAssignees({ team, holder, assignees }: AssignedRun): string {
  const users = holder === null ? assignees : [holder];
  if (users.length === 0) return 'anyone';
  if (team?.whose !== 'yours') return users.join(', ');
  return users.length === 1 ? 'you' : `you and ${users.length - 1} more`;
}

/** Formats who a waiting team run is assigned to or claimed by, in sentence case. */
export function formatAssignment(run: AssignedRun): string {
  if (run.holder !== null) return `Claimed by ${formatAssignees(run)}`;
  return run.assignees.length === 0 ? 'Unassigned' : `Assigned to ${formatAssignees(run)}`;
}

export const formatActor = ({ name, via }: Actor): string => (via ? `${name} (${via})` : name);
