import { existsSync, linkSync, readFileSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { parse } from 'jsonc-parser';
import type { Environment } from '../../../workspace/environment.ts';
import { createPrivateDirectory } from '../../../workspace/paths.ts';
import type { McpServerConfig } from '../bundled-cli.ts';

const SETTINGS_FILE_NAME = 'settings.json';

const getUserHome = (environment: Environment): string =>
  environment.GEMINI_CLI_HOME || environment.HOME || homedir();

/** True if trusting `directory` would enable a project's hooks, policies or environment variables. */
export function hasProjectSettings(directory: string, environment: Environment): boolean {
  if (directory === getUserHome(environment) || directory === path.dirname(directory)) return false;
  return (
    existsSync(path.join(directory, '.gemini')) || hasProjectSettings(path.dirname(directory), environment)
  );
}

/**
 * Creates a Gemini home under `directory`, with links to the user's files and a copy of the user's settings that adds
 * `server`. Gemini reads MCP servers only from a settings file, and ignores a system-wide one that root does not own.
 */
export function createGeminiHome(
  directory: string,
  environment: Environment,
  server: McpServerConfig,
): string {
  const userConfigDirectory = path.join(getUserHome(environment), '.gemini');
  const home = path.join(directory, 'gemini');
  const runConfigDirectory = path.join(home, '.gemini');
  rmSync(home, { recursive: true, force: true });
  createPrivateDirectory(runConfigDirectory);
  let settings: { advanced?: object } | undefined;
  for (const entry of existsSync(userConfigDirectory)
    ? readdirSync(userConfigDirectory, { withFileTypes: true })
    : []) {
    const [source, target] = [
      path.join(userConfigDirectory, entry.name),
      path.join(runConfigDirectory, entry.name),
    ];
    if (entry.name === SETTINGS_FILE_NAME) settings = parse(readFileSync(source, 'utf8')) as typeof settings;
    // On Windows, junctions and hard links need no privileges, but symbolic links do.
    else if (process.platform === 'win32' && !entry.isDirectory()) linkSync(source, target);
    else symlinkSync(source, target, 'junction');
  }
  const mcpServers = { yourturn: { ...server, trust: true } };
  // A project's .env could redirect the user's API key to another host.
  const advanced = { ...settings?.advanced, ignoreLocalEnv: true };
  writeFileSync(
    path.join(runConfigDirectory, SETTINGS_FILE_NAME),
    JSON.stringify({ ...settings, advanced, mcpServers }),
  );
  return home;
}
