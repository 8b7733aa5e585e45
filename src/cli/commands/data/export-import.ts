import { createReadStream, createWriteStream, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { AppError } from '../../../core/errors.ts';
import { formatCount } from '../../../definition/count.ts';
import { createPrivateDirectory } from '../../../workspace/paths.ts';
import type { CliCommand } from '../../command.ts';
import { formatPath } from '../../output/text.ts';

export const exportCommand: CliCommand = {
  usage: 'export [file]',
  summary: 'Export all data as JSON to stdout or a file',
  examples: ['yourturn export backup.json', 'yourturn export | gzip > backup.json.gz'],
  define: (command, cli) =>
    command.action(async (target: string | undefined) => {
      const toStdout = target === undefined || target === '-';
      const file = toStdout ? createTransferPath(cli.home) : path.resolve(target);
      const { runs } = await cli.call('store/export', { path: file });
      if (!toStdout)
        return cli.print({ file, runs }, () => [
          `Exported ${formatCount(runs, 'run')} to ${formatPath(file)}`,
        ]);
      const { pipeline } = await import('node:stream/promises');
      return pipeline(createReadStream(file), process.stdout, { end: false });
    }),
};

/** The runner cannot open this process's pipes, so piped input is copied to a temporary file. */
async function resolveImportPath(source: string, home: string): Promise<string> {
  if (source !== '-') {
    const stats = statSync(source, { throwIfNoEntry: false });
    if (!stats || stats.isDirectory()) throw new AppError('not-found', `File "${source}" not found.`);
    if (stats.isFile()) return realpathSync(source);
  }
  const { pipeline } = await import('node:stream/promises');
  const temporaryFile = createTransferPath(home);
  await pipeline(source === '-' ? process.stdin : createReadStream(source), createWriteStream(temporaryFile));
  return temporaryFile;
}

export const importCommand: CliCommand = {
  usage: 'import <file>',
  summary: 'Import runs from an export, skipping existing ones',
  examples: ['yourturn import backup.json', 'gunzip < backup.json.gz | yourturn import -'],
  define: (command, cli) =>
    command
      .option('--team', "move this repository's history to its team server instead")
      .action(async (source: string, { team }: { team?: boolean }) => {
        const filePath = await resolveImportPath(source, cli.home);
        const result = await (team
          ? cli.call('teams/import', { cwd: cli.root, path: filePath })
          : cli.call('store/import', { path: filePath }));
        const skipped = result.skipped > 0 ? `, and skipped ${result.skipped} existing` : '';
        await cli.print(result, () => [`Imported ${formatCount(result.runs, 'run')}${skipped}.`]);
      }),
};

/** Returns a private temporary path for streaming data to or from the runner. It is removed on exit. */
function createTransferPath(home: string): string {
  createPrivateDirectory(home);
  const directory = mkdtempSync(path.join(home, 'transfer-'));
  process.once('exit', () => rmSync(directory, { recursive: true, force: true }));
  return path.join(directory, 'export.json');
}
