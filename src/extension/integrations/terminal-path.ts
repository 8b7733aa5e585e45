import path from 'node:path';
import type * as vscode from 'vscode';
import { buildCliShims } from '../../workspace/cli-shims.ts';

/**
 * Writes the shims on every activation to the extension's global storage, whose path is stable across updates. A
 * terminal opened before an update therefore runs the new version.
 */
export async function addCliToPath(context: vscode.ExtensionContext): Promise<void> {
  const binDirectory = path.join(context.globalStorageUri.fsPath, 'bin');
  const variables = context.environmentVariableCollection;
  variables.description = 'Adds the `yourturn` command';
  // A login shell's profile may reset PATH, so shell integration adds it again afterwards.
  variables.prepend('PATH', binDirectory + path.delimiter, {
    applyAtProcessCreation: true,
    applyAtShellIntegration: true,
  });

  const { writeFile } = await import('atomically');
  const scripts = buildCliShims(
    binDirectory,
    process.execPath,
    context.asAbsolutePath('dist/cli.js'),
    process.platform,
  );
  for (const [name, script] of Object.entries(scripts)) {
    await writeFile(path.join(binDirectory, name), script, { mode: 0o755 });
  }
}
