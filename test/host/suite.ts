import { readdirSync } from 'node:fs';
import path from 'node:path';
import Mocha from 'mocha';

/** Entry point called by the extension host. Writes results to `HOST_REPORT`, because its console is not captured. */
export async function run(): Promise<void> {
  const mocha = new Mocha({ timeout: 60_000 }).reporter('json', { output: process.env.HOST_REPORT });
  for (const file of readdirSync(import.meta.dirname)) {
    if (file.endsWith('.test.mjs')) mocha.addFile(path.join(import.meta.dirname, file));
  }
  await mocha.loadFilesAsync();
  await new Promise((resolve) => mocha.run(resolve));
}
