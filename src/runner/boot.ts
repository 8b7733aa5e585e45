import path from 'node:path';
import { runWithCodeCache } from '../workspace/code-cache.ts';

/** Long enough for the cache to include the functions of the first request. */
const CACHE_WRITE_DELAY_MS = 300;

const writeCaches = runWithCodeCache(
  import.meta.dirname,
  'runner-main.js',
  path.dirname(import.meta.dirname),
);
setTimeout(writeCaches, CACHE_WRITE_DELAY_MS).unref();
