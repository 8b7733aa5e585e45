import * as z from 'zod/mini';

/** One parsed line of an agent CLI's output. */
export interface AgentEvent {
  /** A complete message, or a fragment of one if `isPartial` is true. */
  message?: string;
  isPartial?: boolean;
  /** A tool call, formatted as one line. */
  toolCall?: string;
  /** A recoverable error. */
  warning?: string;
  /** The final message, if the CLI reports one. */
  finalMessage?: string;
  failure?: string;
  isEnd?: boolean;
}

/** Returns undefined for an irrelevant or unrecognized `event`. */
export type EventParser = (event: unknown) => AgentEvent | undefined;

const MAX_TOOL_CALL_LENGTH = 300;

const stringSchema = z.string();
const unknownSchema = z.optional(z.unknown());
const errorSchema = z.object({ message: stringSchema });

function createEventParser<Shape extends z.core.$ZodLooseShape>(
  type: string,
  shape: Shape,
  toEvent: (event: z.output<z.ZodMiniObject<Shape>>) => AgentEvent,
): EventParser {
  const [typeSchema, schema] = [z.object({ type: z.literal(type) }), z.object(shape)];
  return (event) => {
    const parsed = z.safeParse(typeSchema, event).success ? z.safeParse(schema, event) : undefined;
    return parsed?.success ? toEvent(parsed.data) : undefined;
  };
}

const combineParsers =
  (...parsers: EventParser[]): EventParser =>
  (event) =>
    parsers.reduce<AgentEvent | undefined>((result, parseEvent) => result ?? parseEvent(event), undefined);

function toToolCallEvent(tool: string, input: unknown): AgentEvent {
  const line = `${tool} ${JSON.stringify(input ?? {})}`;
  return { toolCall: line.length > MAX_TOOL_CALL_LENGTH ? `${line.slice(0, MAX_TOOL_CALL_LENGTH)}…` : line };
}

const parseClaudeBlock = combineParsers(
  createEventParser('text', { text: stringSchema }, (block) => ({ message: block.text })),
  createEventParser('tool_use', { name: stringSchema, input: unknownSchema }, ({ name, input }) =>
    toToolCallEvent(name, input),
  ),
  createEventParser('tool_result', { is_error: z.literal(true), content: stringSchema }, ({ content }) => ({
    warning: content,
  })),
);

const createClaudeMessageParser = (role: string): EventParser =>
  createEventParser(role, { message: z.object({ content: z.array(z.unknown()) }) }, ({ message }) => {
    const blocks = message.content.flatMap((block) => parseClaudeBlock(block) ?? []);
    const joinBlockValues = (key: 'message' | 'toolCall' | 'warning'): string | undefined =>
      blocks.flatMap((block) => block[key] ?? []).join('\n') || undefined;
    return {
      message: role === 'assistant' ? joinBlockValues('message') : undefined,
      toolCall: joinBlockValues('toolCall'),
      warning: joinBlockValues('warning'),
    };
  });

export const parseClaudeEvent = combineParsers(
  createClaudeMessageParser('assistant'),
  createClaudeMessageParser('user'),
  // A failed result can have the subtype "success", so `is_error` must be checked too.
  createEventParser(
    'result',
    {
      is_error: z.boolean(),
      subtype: stringSchema,
      result: z.optional(stringSchema),
      errors: z.optional(z.array(stringSchema)),
    },
    ({ is_error: isError, subtype, result, errors }) =>
      isError || subtype !== 'success'
        ? { failure: result || errors?.join('\n') || subtype }
        : { finalMessage: result, isEnd: true },
  ),
);

const parseCodexStartedItem = combineParsers(
  createEventParser('command_execution', { command: stringSchema }, ({ command }) =>
    toToolCallEvent('shell', command),
  ),
  createEventParser('mcp_tool_call', { tool: stringSchema, arguments: unknownSchema }, (item) =>
    toToolCallEvent(item.tool, item.arguments),
  ),
);

const parseCodexCompletedItem = combineParsers(
  createEventParser('agent_message', { text: stringSchema }, (item) => ({ message: item.text })),
  createEventParser('file_change', { changes: unknownSchema }, ({ changes }) =>
    toToolCallEvent('edit', changes),
  ),
  createEventParser('mcp_tool_call', { error: errorSchema }, ({ error }) => ({ warning: error.message })),
  createEventParser('error', { message: stringSchema }, ({ message }) => ({ warning: message })),
);

export const parseCodexEvent = combineParsers(
  createEventParser('item.started', { item: unknownSchema }, ({ item }) => parseCodexStartedItem(item) ?? {}),
  createEventParser(
    'item.completed',
    { item: unknownSchema },
    ({ item }) => parseCodexCompletedItem(item) ?? {},
  ),
  createEventParser('error', { message: stringSchema }, ({ message }) => ({ warning: message })),
  createEventParser('turn.failed', { error: errorSchema }, ({ error }) => ({ failure: error.message })),
  createEventParser('turn.completed', {}, () => ({ isEnd: true })),
);

export const parseGeminiEvent = combineParsers(
  createEventParser('message', { role: z.literal('assistant'), content: stringSchema }, ({ content }) => ({
    message: content,
    isPartial: true,
  })),
  createEventParser('tool_use', { tool_name: stringSchema, parameters: unknownSchema }, (toolUse) =>
    toToolCallEvent(toolUse.tool_name, toolUse.parameters),
  ),
  createEventParser('tool_result', { error: errorSchema }, ({ error }) => ({ warning: error.message })),
  createEventParser('error', { message: stringSchema }, ({ message }) => ({ warning: message })),
  createEventParser(
    'result',
    { status: stringSchema, error: z.optional(errorSchema) },
    ({ status, error }) => (status === 'success' ? { isEnd: true } : { failure: error?.message ?? status }),
  ),
);

export const parseCopilotEvent = combineParsers(
  createEventParser('assistant.message', { data: z.object({ content: stringSchema }) }, ({ data }) => ({
    message: data.content,
  })),
  createEventParser(
    'tool.execution_start',
    { data: z.object({ toolName: stringSchema, arguments: unknownSchema }) },
    ({ data }) => toToolCallEvent(data.toolName, data.arguments),
  ),
  createEventParser('tool.execution_complete', { data: z.object({ error: errorSchema }) }, ({ data }) => ({
    warning: data.error.message,
  })),
  createEventParser('session.error', { data: errorSchema }, ({ data }) => ({ failure: data.message })),
  createEventParser('result', {}, () => ({ isEnd: true })),
);
