import type { ToolAnnotations } from '@modelcontextprotocol/server';
import * as z from 'zod/mini';
import { STATES } from '../core/run.ts';
import { describeSchema, taskStatus, text } from './params.ts';

export interface ToolCallContext<Params, Result> {
  /** Calls the method that declares the tool. */
  request: (params: Params) => Promise<Result>;
  /** The agent's working directory. `root` is the root of its repository. */
  cwd: string;
  root: string;
  /** The MCP client's title or name. */
  asker: string | undefined;
}

/** An MCP tool that calls one method. */
export interface Tool<
  Params,
  Result,
  Input extends z.core.$ZodShape = z.core.$ZodShape,
  Output extends z.core.$ZodShape = z.core.$ZodShape,
> {
  name: string;
  title: string;
  description: string;
  annotations: ToolAnnotations;
  /** Selected from the method's parameters, and renamed or described where a model needs that. */
  input: Input;
  /** Members of the result that are not listed here are removed. */
  output: Output;
  call(
    input: z.output<z.ZodMiniObject<Input>>,
    context: ToolCallContext<Params, Result>,
  ): Promise<z.input<z.ZodMiniObject<Output>>>;
}

/** Checks `call` against `input` and `output`, then erases their types. */
export const defineTool = <Params, Result, Input extends z.core.$ZodShape, Output extends z.core.$ZodShape>(
  tool: Tool<Params, Result, Input, Output>,
): Tool<Params, Result> => tool;

export const READ_ONLY_ANNOTATIONS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
/** Without `destructiveHint: false`, clients treat a tool as destructive and ask to confirm each call. */
export const ADDITIVE_ANNOTATIONS: ToolAnnotations = {
  readOnlyHint: false,
  destructiveHint: false,
  openWorldHint: false,
};

/** A map of values of any type. */
export const valueMap = z.looseObject({});

export const taskListOutput = z.array(z.object({ id: text, text, status: taskStatus, files: z.array(text) }));

export const runRowOutput = { id: text, automation: text, title: text, by: text, state: z.enum(STATES) };

export const runOutput = {
  ...runRowOutput,
  reason: describeSchema(z.nullable(text), 'Why it failed, was stopped or is held.'),
  summary: text,
  fields: valueMap,
  note: z.nullable(text),
  links: z.array(z.object({ title: text, url: text })),
  files: z.array(text),
  branch: z.nullable(text),
  tasks: taskListOutput,
  createdAt: text,
  endedAt: z.nullable(text),
};
