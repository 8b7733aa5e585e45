import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Script } from 'node:vm';

type ModuleWrapper = (require: (id: string) => unknown, module: object, directory: string) => void;

/**
 * Runs the bundle `entry` of `dist`, loading each chunk with V8's code cache from `cacheDirectory`. Returns a function
 * that writes the missing caches. Unlike Node's compile cache, which is made before a module runs, these include the
 * functions that have been called by then, and compiling those is a third of the start-up time.
 */
export function runWithCodeCache(dist: string, entry: string, cacheDirectory: string): () => void {
  const requireBuiltin = createRequire(path.join(dist, entry));
  const modules = new Map<string, { exports: unknown }>();
  const uncachedScripts = new Map<string, Script>();

  function requireChunk(id: string): unknown {
    if (!id.startsWith('./')) return requireBuiltin(id);
    let module = modules.get(id);
    if (!module) {
      modules.set(id, (module = { exports: {} }));
      const filename = path.join(dist, id);
      const cacheFile = path.join(
        cacheDirectory,
        `${entry}.${id.slice(2)}.${process.arch}-${process.versions.v8}`,
      );
      const cachedData = readCache(cacheFile);
      const source = `(function (require, module, __dirname) {${readFileSync(filename, 'utf8')}\n})`;
      const script = new Script(source, { filename, cachedData });
      if (!cachedData || script.cachedDataRejected) uncachedScripts.set(cacheFile, script);
      (script.runInThisContext() as ModuleWrapper)(requireChunk, module, dist);
    }
    return module.exports;
  }

  requireChunk(`./${entry}`);
  return () => {
    try {
      for (const [cacheFile, script] of uncachedScripts) writeCache(cacheFile, script);
    } catch {
      // Without a cache the next start is only slower.
    }
  };
}

function readCache(cacheFile: string): Buffer | undefined {
  try {
    return readFileSync(cacheFile);
  } catch {
    return undefined;
  }
}

function writeCache(cacheFile: string, script: Script): void {
  // V8 does not validate the data, so a partly written file must never have the final name.
  const temporaryFile = `${cacheFile}.${process.pid}`;
  writeFileSync(temporaryFile, script.createCachedData(), { flush: true });
  renameSync(temporaryFile, cacheFile);
}
