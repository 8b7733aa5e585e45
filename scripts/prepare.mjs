import { existsSync } from 'node:fs';
import { runNpm } from './lib/programs.mjs';

// `npm install -g git+…` passes its global flag to the clone's install, which then omits the build tools.
if (!existsSync('node_modules/esbuild')) {
  const localFlags = ['--global=false', '--location=project', '--prefix', process.cwd()];
  runNpm(['ci', ...localFlags, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], {
    stdio: 'inherit',
  });
}

const { buildAll } = await import('../esbuild.mjs');
await buildAll();
