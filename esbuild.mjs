import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build, transform } from 'esbuild';
import { renderNotices } from './scripts/lib/notices.mjs';

const PROGRAMS = {
  cli: 'src/cli/boot.ts',
  'cli-main': 'src/cli/main.ts',
  runner: 'src/runner/boot.ts',
  'runner-main': 'src/runner/main.ts',
  extension: 'src/extension/main.ts',
};
const PAGES = { webview: 'src/webview/main.tsx', charts: 'src/webview/charts.tsx' };

const COMMON_OPTIONS = {
  bundle: true,
  sourcemap: process.argv.includes('--sourcemap'),
  outdir: 'dist',
  metafile: true,
  logLevel: 'warning',
  legalComments: 'none',
};

/**
 * Bundles the programs as ES modules, the only format that esbuild splits into shared chunks, then converts each chunk
 * to CommonJS, the only format whose code cache can include functions that have run (src/workspace/code-cache.ts).
 */
async function bundlePrograms() {
  const options = {
    platform: 'node',
    // The Node of the oldest supported editor.
    target: 'node22.22',
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    sourcemap: COMMON_OPTIONS.sourcemap && 'inline',
  };
  const result = await build({
    ...COMMON_OPTIONS,
    ...options,
    entryPoints: PROGRAMS,
    format: 'esm',
    splitting: true,
    mainFields: ['module', 'main'],
    external: ['vscode'],
    write: false,
  });
  await Promise.all(
    result.outputFiles.map(async ({ path: file, text }) => {
      const { code } = await transform(text, {
        ...options,
        format: 'cjs',
        supported: { 'dynamic-import': false },
        define: { 'import.meta.dirname': '__dirname' },
        banner: '"use strict";',
      });
      // VS Code goes by the manifest's `type` unless the entry point's extension says otherwise.
      writeFileSync(file.replace(/(?<=[\\/]extension)\.js$/, '.cjs'), code);
    }),
  );
  return result;
}

function bundlePages() {
  return build({
    ...COMMON_OPTIONS,
    entryPoints: PAGES,
    format: 'iife',
    target: 'es2022',
    minify: true,
    loader: { '.ttf': 'file' },
    assetNames: '[name]',
  });
}

/** Writes the version, time and hash that a client and a runner compare to find the newer build. */
function writeBuildInfo() {
  const hash = createHash('sha256');
  for (const file of readdirSync('dist').toSorted()) hash.update(readFileSync(path.join('dist', file)));
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  const buildInfo = { version, builtAt: Date.now(), hash: hash.digest('hex').slice(0, 12) };
  writeFileSync('dist/build.json', JSON.stringify(buildInfo));
}

/** Builds everything that ships and is not in git. */
export async function buildAll() {
  rmSync('dist', { recursive: true, force: true });
  mkdirSync('dist');
  const results = await Promise.all([bundlePrograms(), bundlePages()]);
  chmodSync('dist/cli.js', 0o755);
  writeFileSync('dist/package.json', JSON.stringify({ type: 'commonjs' }));
  writeBuildInfo();
  const bundledFiles = results.flatMap((result) => Object.keys(result.metafile.inputs));
  writeFileSync('THIRD-PARTY-NOTICES.md', renderNotices(bundledFiles));
}

if (import.meta.main) await buildAll();
