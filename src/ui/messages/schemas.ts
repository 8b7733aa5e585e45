import * as z from 'zod/mini';
import type { Draft } from '../../core/run.ts';

export const text = z.string();
export const optionalText = z.optional(text);
export const noParams = z.object({});
export const fieldErrors = z.record(text, text);
export const draftSchema: z.ZodMiniType<Draft> = z.object({
  response: text,
  fields: z.record(text, z.union([text, z.number(), z.boolean(), z.array(text)])),
  ticks: z.array(text),
});

/** Checks only for `requiredKey`, because views are large and come from the runner, not from user input. */
export const createViewSchema = <View>(requiredKey: keyof View & string) =>
  z.custom<View>((value) => typeof value === 'object' && value !== null && requiredKey in value);

/** Defines a request whose reply has a result. */
export const defineQuery = <Params extends z.ZodMiniType, Result extends z.ZodMiniType>(
  params: Params,
  result: Result,
) => ({ params, result });

/** Defines a request whose reply only reports success or an error. */
export const defineCommand = <Params extends z.ZodMiniType>(params: Params) => defineQuery(params, z.void());
