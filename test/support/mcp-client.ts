import assert from 'node:assert/strict';
import path from 'node:path';
import { Client, type ClientOptions } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { DIST_DIRECTORY, type TestEnvironment } from './test-environment.ts';

/** Connects the official MCP client to a new `yourturn mcp` process. The caller must close it. */
export async function connectMcp(
  testEnv: TestEnvironment,
  workingDirectory: { path: string },
  {
    args = [],
    env = {},
    options,
  }: { args?: string[]; env?: NodeJS.ProcessEnv; options?: ClientOptions } = {},
) {
  const client = new Client({ name: 'release-agent', version: '1.0.0' }, options);
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [path.join(DIST_DIRECTORY, 'cli.js'), 'mcp', ...args],
      cwd: workingDirectory.path,
      env: { ...testEnv.env, ...env } as Record<string, string>,
    }),
  );
  async function callTool(name: string, toolArguments: Record<string, unknown>, expectError: boolean) {
    const result = await client.callTool({ name, arguments: toolArguments });
    const text = result.content.map((block) => (block.type === 'text' ? block.text : '')).join('');
    assert.equal(result.isError ?? false, expectError, text);
    if (!expectError) assert.deepEqual(JSON.parse(text), result.structuredContent);
    return text;
  }
  return {
    client,
    /** Calls a tool, asserts success and returns the result. */
    call: async (name: string, toolArguments = {}) => JSON.parse(await callTool(name, toolArguments, false)),
    /** Calls a tool, asserts a tool error and returns its message. */
    expectToolError: (name: string, toolArguments = {}) => callTool(name, toolArguments, true),
  };
}
