import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { listMethods } from '../protocol/methods.ts';
import { type ToolContext, registerMethodTool } from './register-tool.ts';

const INSTRUCTIONS =
  "Your Turn puts your questions in a person's inbox, where they stay until answered. " +
  'Use ask_person for a decision, a value or a step that only a person can do, and request_approval before anything risky or hard to undo. ' +
  'Both return an id immediately: pass it to get_answer until the status is no longer "waiting". Never guess an answer, and never ask the same question twice.';

/** Serves MCP on stdio until stdin closes. Connects to the runner only when a tool is called. */
export function startMcpServer(version: string, context: ToolContext): void {
  serveStdio(
    () => {
      const server = new McpServer(
        { name: 'yourturn', title: 'Your Turn', version },
        { instructions: INSTRUCTIONS },
      );
      for (const method of listMethods()) registerMethodTool(server, method, context);
      return server;
    },
    { onerror: (error) => process.stderr.write(`error: ${error.message}\n`) },
  );
}
