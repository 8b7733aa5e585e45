import type { Definition } from './types.ts';

export const isSameUser = (a: string | null | undefined, b: string): boolean =>
  a?.toLowerCase() === b.toLowerCase();

export const isAssigned = ({ assignees }: Definition, user: string): boolean =>
  assignees.length === 0 || assignees.some((assignee) => isSameUser(assignee, user));
