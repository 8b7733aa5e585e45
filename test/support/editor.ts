import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { selectBuiltinExtensions, startCodeServer, writeSettings } from '../../scripts/lib/code-server.mjs';
import { findChromium, shutDownRunner } from '../../scripts/lib/programs.mjs';
import { REPOSITORY_ROOT, getExtensionsDirectory } from './editor-vsix.ts';
import { ACTION_TIMEOUT_MS, EditorWindow, KEYBINDINGS } from './editor-window.ts';
import { waitUntil } from './wait-until.ts';

export type { EditorWindow };
export type Editor = Awaited<ReturnType<typeof startEditor>>;

/** A mocha timeout long enough to package the extension and start an editor on a loaded machine. */
export const EDITOR_TIMEOUT_MS = 240_000;

type Environment = Record<string, string | undefined>;

interface EditorOptions {
  /** YOURTURN_HOME, whose runner is shut down on `close`. Defaults to a temporary directory. */
  home?: string;
  env?: Environment;
  /** The built-in extensions to load. Defaults to all. */
  builtinExtensions?: string[];
}

/** Both options require `supportsWindowPayload()`. */
interface WindowOptions {
  /** Added to the environment of the window's extension host and terminals. */
  env?: Environment;
  /** Added to the window's URL. */
  payload?: [name: string, value: string][];
}

const DETERMINISTIC_SETTINGS = {
  'workbench.reduceMotion': 'on',
  'workbench.tips.enabled': false,
  'workbench.colorTheme': 'Dark Modern',
  'workbench.commandPalette.history': 0,
  'security.workspace.trust.startupPrompt': 'never',
  'extensions.ignoreRecommendations': true,
  'git.openRepositoryInParentFolders': 'never',
  // Without the GPU renderer a terminal's text is in the DOM.
  'terminal.integrated.gpuAcceleration': 'off',
  'terminal.integrated.localEchoEnabled': 'off',
  'terminal.integrated.enablePersistentSessions': false,
  'security.workspace.trust.enabled': false,
  // A webview takes the focus when it finishes loading, which would close a prompt that opened in the meantime.
  'workbench.quickOpen.closeOnFocusLost': false,
  // At the default position, a toast covers the buttons of a run page.
  'workbench.notifications.position': 'bottom-left',
  'task.autoDetect': 'off',
  // A hover under the resting pointer would cover the next click's target.
  'workbench.hover.delay': 600_000,
  // The browser renders in software, so every repaint competes with the test for a core.
  'editor.cursorBlinking': 'solid',
  'editor.minimap.enabled': false,
};

/** Returns the command lines of the processes that descend from `ancestorPid`. */
function listDescendantCommands(ancestorPid: number): string[] {
  const rows = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
  const listCommands = (parentPid?: string): string[] =>
    rows
      .filter((row) => row[1] === parentPid)
      .flatMap(([pid, , ...args]) => [args.join(' '), ...listCommands(pid)]);
  return listCommands(String(ancestorPid));
}

/** Starts code-server with the packaged extension installed, and a browser for its windows. */
export async function startEditor({ home, env, builtinExtensions }: EditorOptions) {
  const executablePath = findChromium();
  const extensionsDir = getExtensionsDirectory();
  const dataDir = mkdtempSync(path.join(tmpdir(), 'yourturn-editor-'));
  writeSettings(dataDir, DETERMINISTIC_SETTINGS);
  writeFileSync(path.join(dataDir, 'User', 'keybindings.json'), JSON.stringify(KEYBINDINGS));

  const runnerHome = home ?? path.join(dataDir, 'home');

  const [server, context] = await Promise.all([
    startCodeServer({
      dataDir,
      extensionsDir,
      env: {
        ...env,
        YOURTURN_HOME: runnerHome,
        HISTFILE: path.join(dataDir, 'shell-history'),
        // Seconds for which the extension host of a closed window waits for a reconnection.
        CODE_SERVER_RECONNECTION_GRACE_TIME: '5',
      },
      flags: [
        '--auth',
        'none',
        ...(builtinExtensions
          ? selectBuiltinExtensions(builtinExtensions, path.join(dataDir, 'builtin'))
          : []),
      ],
    }),
    // Only a profile on disk caches the workbench script and its compiled code between windows.
    chromium.launchPersistentContext(path.join(dataDir, 'browser'), {
      executablePath,
      args: ['--disable-gpu', '--disable-quic'],
      viewport: { width: 1400, height: 900 },
      permissions: ['clipboard-read', 'clipboard-write'],
    }),
  ]);
  context.setDefaultTimeout(ACTION_TIMEOUT_MS);
  const devTools = await context.newCDPSession(context.pages()[0]!);
  const windows = new Set<EditorWindow>();

  /** Counts the editor's processes whose command line matches `pattern`. */
  const countProcesses = (pattern: RegExp) =>
    listDescendantCommands(server.pid!).filter((command) => pattern.test(command)).length;

  /** Also waits for the extension hosts to exit, because a remaining one would restart a stopped runner. */
  async function closeWindows(): Promise<void> {
    for (const window of windows) await window.close();
    await waitUntil(() => countProcesses(/--type=extensionHost/) === 0, ACTION_TIMEOUT_MS);
  }

  return {
    url: server.url,
    dataDir,
    countProcesses,
    closeWindows,

    /** Opens a directory or a `.code-workspace` file in a new window. */
    async open(workspacePath: string, options: WindowOptions = {}): Promise<EditorWindow> {
      const window = new EditorWindow(await context.newPage());
      windows.add(window);
      window.page.once('close', () => windows.delete(window));
      const kind = workspacePath.endsWith('.code-workspace') ? 'workspace' : 'folder';
      const payload = [
        ['extensionEnvironment', JSON.stringify(options.env ?? {})],
        ...(options.payload ?? []),
      ];
      const query = new URLSearchParams({ [kind]: workspacePath, payload: JSON.stringify(payload) });
      await window.page.goto(`${server.url}/?${query.toString()}`);
      await window.waitUntilReady();
      return window;
    },

    /** Restores the default settings, overridden by `settings`, and deletes the workbench state. Keeps the caches. */
    async resetProfile(settings: Record<string, unknown>): Promise<void> {
      writeSettings(dataDir, { ...DETERMINISTIC_SETTINGS, ...settings });
      await devTools.send('Storage.clearDataForOrigin', {
        origin: server.url,
        storageTypes: 'indexeddb,local_storage',
      });
    },

    /** For `afterEach`: saves a screenshot of every open window if `test` failed. */
    async screenshotIfFailed(test: { state?: string; title: string } | undefined): Promise<void> {
      if (test?.state !== 'failed') return;
      for (const [index, window] of [...windows].entries())
        await window.saveScreenshot(`failed ${test.title} ${new URL(server.url).port} ${index + 1}`);
    },

    async close(): Promise<void> {
      await context.close();
      await server.stop();
      shutDownRunner(REPOSITORY_ROOT, runnerHome);
      rmSync(dataDir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
