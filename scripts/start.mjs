import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { buildAll } from '../esbuild.mjs';
import { installExtension, startCodeServer, writeSettings } from './lib/code-server.mjs';
import { preparePlayground } from './lib/playground.mjs';
import { findDesktopCode, getCleanEnv, shutDownRunner } from './lib/programs.mjs';
import { packVsix } from './lib/vsix.mjs';

async function openDesktop(executable, { directory, home, dataDir, extensionsDir }) {
  const profileFlags = ['--user-data-dir', dataDir, '--extensions-dir', extensionsDir];
  const editor = spawn(
    executable,
    [...profileFlags, `--extensionDevelopmentPath=${process.cwd()}`, directory],
    {
      env: { ...getCleanEnv(), YOURTURN_HOME: home },
      stdio: 'ignore',
    },
  );
  await once(editor, 'spawn');
  console.log(`VS Code is opening ${directory}`);
  const exited = once(editor, 'exit');
  return { exited, stop: () => (editor.kill(), exited) };
}

async function openInBrowser(port, { directory, home, dataDir, extensionsDir }) {
  const vsix = path.join(dataDir, 'yourturn.vsix');
  await packVsix(vsix);
  installExtension(vsix, { dataDir, extensionsDir });
  const password = randomBytes(12).toString('hex');
  const env = { YOURTURN_HOME: home, PASSWORD: password };
  const server = await startCodeServer({ dataDir, extensionsDir, env, port, flags: ['--auth', 'password'] });
  console.log(
    `\nAddress:  ${server.url}/?${new URLSearchParams({ folder: directory }).toString()}\nPassword: ${password}\n`,
  );
  return server;
}

async function startPlayground(dataDir) {
  const { values } = parseArgs({
    options: { browser: { type: 'boolean' }, fresh: { type: 'boolean' }, port: { type: 'string' } },
  });
  await buildAll();
  const directories = {
    ...preparePlayground(values),
    dataDir,
    extensionsDir: path.join(dataDir, 'extensions'),
  };
  writeSettings(dataDir, {
    'security.workspace.trust.startupPrompt': 'always',
    'git.openRepositoryInParentFolders': 'never',
  });
  const desktop = values.browser ? undefined : findDesktopCode();
  const editor = await (desktop
    ? openDesktop(desktop, directories)
    : openInBrowser(values.port, directories));
  console.log(
    'Trust the workspace, open Your Turn in the activity bar, and run "Plan the release". Press Ctrl+C to stop.',
  );

  // SIGINT arrives twice, from the terminal and from npm, so the listeners stay registered.
  const interrupted = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
  await Promise.race([editor.exited, interrupted]);
  await editor.stop();
  shutDownRunner(process.cwd(), directories.home);
}

const dataDir = mkdtempSync(path.join(tmpdir(), 'yourturn-editor-'));
try {
  await startPlayground(dataDir);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(dataDir, { recursive: true, force: true, maxRetries: 5 });
}
