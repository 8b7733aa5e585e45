import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { buildCliShims } from '../../workspace/cli-shims.ts';
import type { Environment } from '../../workspace/environment.ts';
import { createPrivateDirectory } from '../../workspace/paths.ts';

/** All bundles of a build share one directory, so this CLI has the same version as the runner. */
const getCliPath = (): string => path.join(import.meta.dirname, 'cli.js');

export interface McpServerConfig {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/**
 * Returns the command that starts the Your Turn MCP server. `env` is explicit because MCP clients pass few variables
 * to a server.
 */
export function buildMcpServerConfig(home: string, runId: string): McpServerConfig {
  return {
    command: process.execPath,
    args: [getCliPath(), 'mcp'],
    env: { ELECTRON_RUN_AS_NODE: '1', YOURTURN_HOME: home, YOURTURN_RUN: runId },
  };
}

/** Writes a `yourturn` shim under `directory`, and returns `environment` with the shim on its PATH. */
export function addCliToPath(environment: Environment, directory: string): Environment {
  const binDirectory = path.join(directory, 'bin');
  createPrivateDirectory(binDirectory);
  for (const [name, script] of Object.entries(
    buildCliShims(binDirectory, process.execPath, getCliPath(), process.platform),
  ))
    writeFileSync(path.join(binDirectory, name), script, { mode: 0o700 });
  const { PATH, Path, ...otherVariables } = environment;
  return {
    ...otherVariables,
    PATH: [binDirectory, PATH ?? Path ?? process.env.PATH].filter(Boolean).join(path.delimiter),
  };
}
