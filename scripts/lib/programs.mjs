import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';

/** Shared by all checkouts of this user, so that each tool is downloaded once. */
const getToolCacheDirectory = () =>
  path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'yourturn');

/** Returns the first of `names` that is on PATH or is an existing absolute path. */
export function findProgram(...names) {
  const directories = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  return names
    .flatMap((name) =>
      path.isAbsolute(name) ? [name] : directories.map((directory) => path.join(directory, name)),
    )
    .find((file) => existsSync(file));
}

export const prependToPath = (directory) => `${directory}${path.delimiter}${process.env.PATH}`;

/**
 * Returns the cache directory for `name`, calling `download` on first use. Undefined if it is not cached and
 * `download` is undefined.
 */
export function getCachedTool(name, download) {
  const prefix = path.join(getToolCacheDirectory(), name);
  const markerFile = path.join(prefix, '.complete');
  if (existsSync(markerFile)) return prefix;
  if (!download) return undefined;
  console.error(`Fetching ${name} into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  mkdirSync(getToolCacheDirectory(), { recursive: true });
  download(prefix);
  writeFileSync(markerFile, '');
  return prefix;
}

const ERRORS_ONLY = { stdio: ['ignore', 'ignore', 'inherit'] };

/**
 * Returns the `bin` directory of a conda-forge package, downloaded on first use. Undefined if it is not cached and no
 * conda client is installed.
 */
export function getCondaBinDirectory(name, version) {
  const conda = findProgram('micromamba', 'mamba', 'conda');
  const args = ['create', '-y', '-q', '--override-channels', '-c', 'conda-forge', `${name}=${version}`];
  const prefix = getCachedTool(
    `${name}-${version}`,
    conda && ((targetDirectory) => execFileSync(conda, [...args, '-p', targetDirectory], ERRORS_ONLY)),
  );
  return prefix && path.join(prefix, 'bin');
}

/** Returns the `.bin` directory of an npm package, downloaded on first use. */
export function getNpmBinDirectory(name, version) {
  const prefix = getCachedTool(`${path.basename(name)}-${version}`, (targetDirectory) =>
    runNpm(
      [
        'install',
        '--prefix',
        targetDirectory,
        '--no-audit',
        '--no-fund',
        '--loglevel=error',
        `${name}@${version}`,
      ],
      ERRORS_ONLY,
    ),
  );
  return path.join(prefix, 'node_modules', '.bin');
}

/** Returns the executable path of desktop VS Code, if it is installed and a display is available. */
export function findDesktopCode() {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return undefined;
  const launcher = findProgram(
    '/snap/code/current/usr/share/code/bin/code',
    process.platform === 'win32' ? 'code.cmd' : 'code',
    '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code',
  );
  if (!launcher) return undefined;
  // In a remote terminal, the `code` launcher has no application next to it.
  const bin = path.dirname(realpathSync(launcher));
  const candidates = ['../code', '../Code.exe', '../../../MacOS/Code', '../../../MacOS/Electron'];
  return findProgram(...candidates.map((candidate) => path.resolve(bin, candidate)));
}

export function findChromium() {
  const browser =
    process.env.CHROME_BIN ||
    findProgram(
      'chromium',
      'chromium-browser',
      'google-chrome',
      '/Applications/Chromium.app/Contents/MacOS/Chromium',
      '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    );
  if (browser) return browser;
  throw new Error(
    'The editor tests need Chromium or Chrome. Install one (`apt install chromium`), or set CHROME_BIN.',
  );
}

/** On Windows npm is a batch file, so this uses `npm_execpath` when npm has set it. */
export function runNpm(args, options) {
  const cli = process.env.npm_execpath;
  return cli ? execFileSync(process.execPath, [cli, ...args], options) : execFileSync('npm', args, options);
}

/** Returns `process.env` without the variables set by npm or a parent editor. */
export function getCleanEnv() {
  const excludedPattern = /^(VSCODE_|CODE_SERVER_|ELECTRON_|npm_|(HASHED_)?PASSWORD$|PORT$)/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !excludedPattern.test(name)));
}

/** Stops the runner for `home`, if one is running. */
export function shutDownRunner(checkout, home) {
  const env = { ...process.env, YOURTURN_HOME: home };
  spawnSync(process.execPath, [path.join(checkout, 'dist', 'cli.js'), 'shutdown'], { cwd: tmpdir(), env });
}
