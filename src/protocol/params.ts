import * as z from 'zod/mini';
import { TASK_STATUSES } from '../core/run.ts';
import { isHttpUrl } from '../definition/fields.ts';

export const text = z.string();
export const name = z.string().check(z.minLength(1));
export const optionalText = z.optional(text);
export const flag = z.optional(z.boolean());
export const fieldValues = z.record(text, z.union([text, z.number(), z.boolean(), z.array(text)]));
export const draft = z.object({ response: text, fields: fieldValues, ticks: z.array(text) });

/** A run's id, or any unique prefix of it. */
export const run = { id: name };
/** Identifies an automation by name: in `scope` if given, else in the repository at `cwd`, else personal. */
export const automation = { automation: name, cwd: optionalText, scope: optionalText };
/** Like `automation`, but selects every automation in the scope if `automation` is omitted. */
export const optionalAutomation = { ...automation, automation: z.optional(name) };

export const webUrl = text.check(z.refine(isHttpUrl));
export const taskStatus = z.enum(TASK_STATUSES);

/** Returns a copy of `schema` with `description`, which MCP tools publish. */
export const describeSchema = <Schema extends z.ZodMiniType>(schema: Schema, description: string): Schema =>
  schema.check(z.describe(description));

/** Removes the parameters that are paths on the caller's machine, which mean nothing to a team server. */
export function omitLocalPaths<Params extends object>(params: Params): Params {
  const { cwd: _cwd, folders: _directories, ...remaining } = params as { cwd?: unknown; folders?: unknown };
  return remaining as Params;
}
