import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { findDesktopCode } from '../../scripts/lib/programs.mjs';
import { REPOSITORY_ROOT } from '../support/editor-vsix.ts';
import { EDITOR_TIMEOUT_MS, startEditor } from '../support/editor.ts';
import { type TestEnvironment, createTestEnvironment, waitUntil } from '../support/test-environment.ts';

const outputDirectory = path.join(REPOSITORY_ROOT, '.cache', 'host');
const suitePath = path.join(outputDirectory, 'suite.mjs');
const files = {
  '.automations/draft.md': '# Write the draft\n',
  '.automations/publish.md': '---\ntriggers:\n  - finished: draft\n---\n# Publish it\n',
};

async function bundleSuite() {
  rmSync(outputDirectory, { recursive: true, force: true });
  await build({
    absWorkingDir: import.meta.dirname,
    entryPoints: ['suite.ts', '*.test.ts'],
    outdir: outputDirectory,
    bundle: true,
    platform: 'node',
    format: 'esm',
    outExtension: { '.js': '.mjs' },
    packages: 'external',
  });
}

async function runInDesktop(
  testEnv: TestEnvironment,
  workspaceDirectory: string,
  reportPath: string,
  editorOptions: object,
) {
  // If inherited from an integrated terminal, this variable would start VS Code as plain Node.js.
  delete process.env.ELECTRON_RUN_AS_NODE;
  await runTests({
    ...editorOptions,
    extensionDevelopmentPath: REPOSITORY_ROOT,
    extensionTestsPath: suitePath,
    extensionTestsEnv: { YOURTURN_HOME: testEnv.home, HOST_REPORT: reportPath },
    launchArgs: [
      workspaceDirectory,
      '--disable-extensions',
      `--user-data-dir=${path.join(testEnv.root, 'editor')}`,
    ],
  });
}

async function runInCodeServer(testEnv: TestEnvironment, workspaceDirectory: string, reportPath: string) {
  const editor = await startEditor({ home: testEnv.home, env: { HOST_REPORT: reportPath } });
  try {
    const remoteUrl = editor.url.replace('http:', 'vscode-remote:');
    await editor.open(workspaceDirectory, {
      payload: [
        ['extensionDevelopmentPath', remoteUrl + REPOSITORY_ROOT],
        ['extensionTestsPath', remoteUrl + suitePath],
      ],
    });
    await waitUntil(() => JSON.parse(readFileSync(reportPath, 'utf8')), EDITOR_TIMEOUT_MS);
  } finally {
    await editor.close();
  }
}

/** Runs the suite in an extension host, which writes Mocha's JSON report to `reportPath`. */
async function runHostSuite(reportPath: string) {
  await bundleSuite();
  rmSync(reportPath, { force: true });
  const testEnv = createTestEnvironment();
  const workspaceDirectory = testEnv.createRepository('site', { files }).path;
  const version = process.env.VSCODE_TEST_VERSION;
  const vscodeExecutablePath = process.env.CI ? undefined : findDesktopCode();
  try {
    if (version) await runInDesktop(testEnv, workspaceDirectory, reportPath, { version });
    else if (vscodeExecutablePath)
      await runInDesktop(testEnv, workspaceDirectory, reportPath, { vscodeExecutablePath });
    else await runInCodeServer(testEnv, workspaceDirectory, reportPath);
  } finally {
    await testEnv.close();
  }
  const { passes, failures } = JSON.parse(readFileSync(reportPath, 'utf8'));
  for (const { fullTitle } of passes) console.log(`  ✔ ${fullTitle}`);
  for (const { fullTitle, err } of failures) console.log(`  ✘ ${fullTitle}\n${err.stack}`);
  process.exitCode = failures.length > 0 ? 1 : 0;
}

await runHostSuite(path.resolve(process.argv[2] ?? 'test-results/host.json'));
