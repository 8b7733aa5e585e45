import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { findProgram, getCachedTool, getCleanEnv, getCondaBinDirectory, prependToPath } from './programs.mjs';

/** The oldest supported editor, and the default. */
const OLDEST_VERSION = '4.114.0';
/** Selected by `TEST_EDITOR=current`. Only npm has it, and its native modules are compiled on first use. */
const CURRENT_VERSION = '4.139.1';

function getCondaPrefix(name, version) {
  const bin = getCondaBinDirectory(name, version);
  if (!bin) throw new Error(`TEST_EDITOR=current needs micromamba, mamba or conda to install ${name}.`);
  return path.dirname(bin);
}

function installCurrentCodeServer(targetDirectory, nodePrefix) {
  const kerberosPrefix = getCondaPrefix('krb5', '1');
  const manifest = {
    dependencies: { 'code-server': CURRENT_VERSION },
    allowScripts: { 'code-server': true, argon2: true },
  };
  mkdirSync(targetDirectory);
  writeFileSync(path.join(targetDirectory, 'package.json'), JSON.stringify(manifest));
  execFileSync('npm', ['install', '--no-audit', '--no-fund', '--loglevel=error'], {
    cwd: targetDirectory,
    stdio: ['ignore', 'ignore', 'inherit'],
    env: {
      ...process.env,
      PATH: prependToPath(path.join(nodePrefix, 'bin')),
      CPATH: [nodePrefix, kerberosPrefix].map((prefix) => path.join(prefix, 'include')).join(path.delimiter),
      LIBRARY_PATH: path.join(kerberosPrefix, 'lib'),
      npm_config_nodedir: nodePrefix,
      npm_config_build_from_source: 'true',
      // code-server's install script reads the Node version from this variable, which a parent npm has set.
      npm_config_user_agent: undefined,
    },
  });
}

function findCurrentCodeServer() {
  const nodePrefix = getCondaPrefix('nodejs', '24');
  const prefix = getCachedTool(`code-server-${CURRENT_VERSION}`, (targetDirectory) =>
    installCurrentCodeServer(targetDirectory, nodePrefix),
  );
  return {
    root: path.join(prefix, 'node_modules', 'code-server'),
    program: path.join(prefix, 'node_modules', '.bin', 'code-server'),
    PATH: prependToPath(path.join(nodePrefix, 'bin')),
  };
}

function findCodeServer() {
  if (process.env.TEST_EDITOR === 'current') return findCurrentCodeServer();
  const bin = getCondaBinDirectory('code-server', OLDEST_VERSION);
  // code-server requires the Node version that was installed with it.
  if (bin) {
    const root = path.join(bin, '..', 'share', 'code-server');
    return { root, program: path.join(bin, 'code-server'), PATH: prependToPath(bin), isOldest: true };
  }
  const program = findProgram('code-server');
  if (program) return { program, PATH: process.env.PATH };
  throw new Error(
    `code-server not found. Install it (\`brew install code-server\`, or \`npm install -g code-server@${OLDEST_VERSION}\` on Node 22), ` +
      'or install micromamba, mamba or conda to download it automatically.',
  );
}

/** Newer editors ignore the `payload` of a window's URL, except in a test mode that has no toasts or dialogs. */
export const supportsWindowPayload = () => Boolean(findCodeServer().isOldest);

/** Isolates code-server from the user's configuration, the network and any parent editor process. */
function buildInvocation({ dataDir, extensionsDir, env = {} }) {
  const { program, PATH } = findCodeServer();
  const config = path.join(dataDir, 'config.yaml');
  mkdirSync(dataDir, { recursive: true });
  writeFileSync(config, 'cert: false\n');
  return {
    program,
    args: ['--config', config, '--user-data-dir', dataDir, '--extensions-dir', extensionsDir],
    env: { ...getCleanEnv(), PATH, EXTENSIONS_GALLERY: '{}', ...env },
  };
}

export function installExtension(vsix, directories) {
  const { program, args, env } = buildInvocation(directories);
  execFileSync(program, [...args, '--install-extension', vsix], { env, stdio: 'pipe' });
}

/**
 * Returns the flags that load only the built-in extensions `names`, which it links into `directory`. Returns no flags
 * for a code-server on PATH, whose layout is unknown.
 */
export function selectBuiltinExtensions(names, directory) {
  const { root } = findCodeServer();
  if (!root) return [];
  mkdirSync(directory, { recursive: true });
  for (const name of names)
    symlinkSync(path.join(root, 'lib', 'vscode', 'extensions', name), path.join(directory, name));
  return ['--builtin-extensions-dir', directory];
}

/** Writes user settings for a new code-server or desktop VS Code profile. */
export function writeSettings(dataDir, settings) {
  mkdirSync(path.join(dataDir, 'User'), { recursive: true });
  const defaultSettings = {
    'workbench.startupEditor': 'none',
    'workbench.secondarySideBar.defaultVisibility': 'hidden',
    'chat.disableAIFeatures': true,
    'telemetry.telemetryLevel': 'off',
  };
  writeFileSync(
    path.join(dataDir, 'User', 'settings.json'),
    JSON.stringify({ ...defaultSettings, ...settings }, null, 2),
  );
}

/** Starts code-server on loopback. The default `port` of 0 selects a free port. */
export async function startCodeServer({ flags, port = 0, ...options }) {
  const { program, args, env } = buildInvocation(options);
  const offlineFlags = ['--disable-telemetry', '--disable-update-check', '--disable-proxy'];
  // A separate process group lets `stop` also kill the extension hosts and terminals.
  const server = spawn(program, [...args, ...offlineFlags, '--bind-addr', `127.0.0.1:${port}`, ...flags], {
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exited = once(server, 'exit');
  const killProcessGroup = () => {
    try {
      process.kill(-Number(server.pid), 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  };
  process.once('exit', killProcessGroup);

  let log = '';
  const url = await new Promise((resolve, reject) => {
    const handleOutput = (chunk) => {
      log += chunk;
      const address = /listening on (http:\/\/[\d.:]+)\//.exec(log)?.[1];
      if (address) resolve(address);
    };
    server.stdout.on('data', handleOutput);
    server.stderr.on('data', handleOutput);
    exited.then(() => reject(new Error(`code-server did not start:\n${log}`)), reject);
  });

  return {
    url,
    pid: server.pid,
    exited,
    async stop() {
      process.off('exit', killProcessGroup);
      killProcessGroup();
      await exited;
    },
  };
}
