import {
  CLIENT_INFO_META_KEY,
  type CallToolResult,
  type McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import type { Connection } from '../client/connection.ts';
import { getErrorMessage } from '../core/errors.ts';
import { type Method, type Params, getDescriptor } from '../protocol/methods.ts';
import { toToolSchema } from './tool-schema.ts';

export interface ToolContext {
  /** The agent's working directory. `root` is the root of its repository. */
  cwd: string;
  root: string;
  connect: () => Connection;
}

const envelopeSchema = z.object({
  [CLIENT_INFO_META_KEY]: z.object({ name: z.string(), title: z.string().optional() }),
});

/** Newer clients send their client info with each request, older clients only at initialization. */
function getClientName({ server }: McpServer, { mcpReq }: ServerContext): string | undefined {
  const clientInfo =
    envelopeSchema.safeParse(mcpReq.envelope).data?.[CLIENT_INFO_META_KEY] ?? server.getClientVersion();
  return clientInfo?.title || clientInfo?.name || undefined;
}

/** Registers the tool that the descriptor of `method` declares, if any. */
export function registerMethodTool<M extends Method>(
  server: McpServer,
  method: M,
  { connect, ...directories }: ToolContext,
): void {
  const tool = getDescriptor(method).tool?.();
  if (!tool) return;
  const { name, title, description, annotations } = tool;
  const inputSchema = toToolSchema(tool.input, 'input');
  const outputSchema = toToolSchema(tool.output, 'output');
  server.registerTool(
    name,
    { title, description, annotations, inputSchema, outputSchema },
    async (input, context): Promise<CallToolResult> => {
      // One connection per call, so that the runner detects a cancelled wait and does not mark its answer as
      // delivered.
      const connection = connect();
      context.mcpReq.signal.addEventListener('abort', () => connection.close());
      try {
        const asker = getClientName(server, context);
        const request = (params: Params<M>) => connection.call(method, params);
        const result = outputSchema.parse(await tool.call(input, { ...directories, request, asker }));
        return { content: [{ type: 'text', text: JSON.stringify(result) }], structuredContent: result };
      } catch (error) {
        return { content: [{ type: 'text', text: getErrorMessage(error) }], isError: true };
      } finally {
        connection.close();
      }
    },
  );
}
